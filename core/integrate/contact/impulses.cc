#include "core/integrate/contact/impulses.h"

#include <algorithm>
#include <utility>

#include "core/base/execution.h"
#include "core/base/numbers.h"

namespace hooke {
namespace {

// Four corners on a plane are one too many to determine their loads. This share of each one's own
// response makes them share evenly, and its bias dies out over the passes.
constexpr double kSoftening = 1e-6;
constexpr int kMostFrictionPasses = 300;
constexpr int kMostPivots = 200;
constexpr double kSettledShare = 1e-14;
// Below this share, a change that has stopped shrinking is rounding.
constexpr double kNoisyShare = 1e-9;

// The linear complementarity problem of the normal impulses, by Murty's least-index pivoting.
class NormalSolver {
 public:
  explicit NormalSolver(const std::vector<Constraint>& constraints)
      : n_(constraints.size()), matrix_(n_ * n_), loaded_(n_, true), change_(n_) {
    for (size_t j = 0; j < n_; ++j) {
      const Motion response = constraints[j].ResponseTo(constraints[j].push);
      for (size_t i = 0; i < n_; ++i)
        matrix_[i * n_ + j] = Dot(constraints[i].normal, response.At(constraints[i].arm)).value;
      if (n_ > 1) matrix_[j * n_ + j] *= 1 + kSoftening;
    }
  }

  // Returns the change of the motion.
  Motion Pass(std::vector<Constraint>& constraints, const Motion& motion) {
    excess_.clear();
    for (const Constraint& each : constraints) excess_.push_back(each.Leaving(motion) - each.least);
    for (int pivot = 0; pivot < kMostPivots; ++pivot) {
      Eliminate(constraints);
      const size_t wrong = FirstWrong(constraints);
      if (wrong == n_) break;
      loaded_[wrong] = !loaded_[wrong];
    }
    Motion change;
    for (size_t i = 0; i < n_; ++i) {
      constraints[i].normal_impulse = constraints[i].normal_impulse + change_[i];
      change = change + constraints[i].ResponseTo(change_[i] * constraints[i].push);
    }
    return change;
  }

 private:
  // The changes that leave no excess speed at the loaded points, and no load at the others.
  void Eliminate(const std::vector<Constraint>& constraints) {
    work_ = matrix_;
    for (size_t i = 0; i < n_; ++i) {
      change_[i] = loaded_[i] ? -excess_[i] : -constraints[i].normal_impulse;
      for (size_t j = 0; j < n_ && !loaded_[i]; ++j) work_[i * n_ + j] = i == j ? 1 : 0;
    }
    for (size_t k = 0; k < n_; ++k) {
      PollInterruption();
      for (size_t i = 0; i < n_; ++i) {
        if (i == k) continue;
        const double factor = work_[i * n_ + k] / work_[k * n_ + k];
        for (size_t j = k; j < n_; ++j) work_[i * n_ + j] -= factor * work_[k * n_ + j];
        change_[i] = change_[i] - factor * change_[k];
      }
    }
    for (size_t i = 0; i < n_; ++i) change_[i] = change_[i] / work_[i * n_ + i];
  }

  size_t FirstWrong(const std::vector<Constraint>& constraints) const {
    for (size_t i = 0; i < n_; ++i) {
      double excess = excess_[i].value;
      double terms = std::abs(excess);
      for (size_t j = 0; j < n_; ++j) {
        excess += matrix_[i * n_ + j] * change_[j].value;
        terms += std::abs(matrix_[i * n_ + j] * change_[j].value);
      }
      const bool pulls =
          (constraints[i].normal_impulse + change_[i]).value < 0 && !constraints[i].held;
      if (loaded_[i] ? pulls : excess < -4 * kEpsilon * terms) return i;
    }
    return n_;
  }

  size_t n_;
  std::vector<double> matrix_, work_;
  std::vector<bool> loaded_;
  std::vector<Dual> excess_, change_;
};

Arrow Across(const Arrow& direction, const Arrow& a) { return a - Dot(direction, a) * direction; }

// The most slip that a unit impulse along the surface causes.
double InverseEffectiveMass(const Constraint& point) {
  Arrow first =
      Across(point.push, std::abs(point.push[0].value) < 0.5 ? Arrow{{1, 0, 0}} : Arrow{{0, 1, 0}});
  first = Dual(1 / LengthOf(first)) * first;
  const Arrow second = Cross(point.push, first);
  const Arrow a = point.ResponseTo(first).At(point.arm);
  const double along = Dot(first, a).value;
  const double across = Dot(second, point.ResponseTo(second).At(point.arm)).value;
  return (along + across) / 2 + std::hypot((along - across) / 2, Dot(second, a).value);
}

Motion Rub(Constraint& point, double inverse_effective_mass, const Motion& motion) {
  const Arrow slip = Across(point.push, point.Passing(motion) + point.slip_before);
  Arrow wanted = point.friction_impulse - Dual(1 / inverse_effective_mass) * slip;
  const Dual most = point.normal_impulse.value > 0 ? point.friction * point.normal_impulse : 0;
  const Dual size = Sqrt(Dot(wanted, wanted));
  point.slips = size.value > most.value;
  if (point.slips) wanted = (most / size) * wanted;
  return point.ResponseTo(wanted - std::exchange(point.friction_impulse, wanted));
}

Motion SlopesOf(const Motion& motion) {
  Motion slopes;
  for (int axis = 0; axis < 3; ++axis) {
    slopes.linear[axis] = motion.linear[axis].slope;
    slopes.angular[axis] = motion.angular[axis].slope;
  }
  return slopes;
}

}  // namespace

Motion Constraint::ResponseTo(const Arrow& impulse) const {
  return {inverse_mass * impulse,
          impulse[0] * turns[0] + impulse[1] * turns[1] + impulse[2] * turns[2]};
}

Motion SolveImpulses(std::vector<Constraint>& constraints, const Motion& free) {
  NormalSolver normals(constraints);
  std::vector<double> inverse_effective_mass;
  inverse_effective_mass.reserve(constraints.size());
  double reach = 0;
  Motion motion = free;
  for (const Constraint& point : constraints) {
    const bool rough = point.friction.value != 0 || point.friction.slope != 0;
    inverse_effective_mass.push_back(rough ? InverseEffectiveMass(point) : 0);
    reach = std::max(reach, LengthOf(point.arm));
    motion = motion + point.ResponseTo(point.Impulse());
  }
  double last = kInfinity;
  for (int pass = 0; pass < kMostFrictionPasses && !constraints.empty(); ++pass) {
    std::array<double, 2> moved = {};
    const auto add = [&](const Motion& change) {
      motion = motion + change;
      moved[0] += change.Size(reach);
      moved[1] += SlopesOf(change).Size(reach);
    };
    for (size_t k = 0; k < constraints.size() && pass > 0; ++k) {
      if (inverse_effective_mass[k] > 0)
        add(Rub(constraints[k], inverse_effective_mass[k], motion));
    }
    add(normals.Pass(constraints, motion));
    const auto share = [&](double change, const Motion& before, const Motion& after) {
      return change == 0 ? 0 : change / (before.Size(reach) + after.Size(reach));
    };
    const double change =
        std::max(share(moved[0], free, motion), share(moved[1], SlopesOf(free), SlopesOf(motion)));
    if (pass > 0 && (!(change > kSettledShare) || (change < kNoisyShare && change >= last))) break;
    last = change;
  }
  return motion;
}

}  // namespace hooke
