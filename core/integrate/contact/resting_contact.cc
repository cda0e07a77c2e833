#include "core/integrate/contact/resting_contact.h"

#include <algorithm>

namespace hooke {
namespace {

// The error of steps over which a force changes by this many times the root of rtol is about rtol.
constexpr double kForceChange = 3;
// An adaptive step this short is taken whatever contact did in it, which was then a blow.
constexpr double kBlowShare = 1e-13;
// A step much shorter than the usual one says little about the forces to hold during the next.
constexpr double kShortShare = 0.1;
// Of the speed that contact gives in a step.
constexpr double kRestingShare = 1e-11;

// `end`, with the impulse acting as a steady force does while the pair moves on from `start`.
Constraint OverAStep(const Constraint& start, Constraint end) {
  const Arrow sum = start.normal + end.normal;
  if (Dot(sum, sum).value > 1) end.push = (1 / Sqrt(Dot(sum, sum))) * sum;
  end.inverse_mass = 0.5 * (start.inverse_mass + end.inverse_mass);
  end.friction = 0.5 * (start.friction + end.friction);
  for (int axis = 0; axis < 3; ++axis)
    end.turns[axis] = Dual(0.5) * (start.turns[axis] + end.turns[axis]);
  return end;
}

}  // namespace

RestingContact::RestingContact(Run& run, std::vector<ContactBody> bodies)
    : run_(run),
      bodies_(std::move(bodies)),
      geometry_(run.system, "geometry", run.system->contact->geometry),
      locator_(run.system, run.system->contact->gaps, "gaps"),
      bounds_(2 * run.system->contact->pairs, kInfinity),
      slack_(bounds_.size()) {
  contacts_.touching.resize(run.system->contact->pairs);
  contacts_.forces.resize(3 * run.system->contact->pairs);
}

void RestingContact::Begin() {
  start_geometry_ = geometry_(run_.Here());
  supported_.clear();
  apart_.clear();
  for (const ContactBody& body : bodies_) {
    const double slop = body.Slop({run_.state().z.data(), start_geometry_.data()});
    bool supported = false;
    for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair) {
      supported |= contacts_.touching[pair] != kApart;
      if (contacts_.touching[pair] != kApart) continue;
      apart_.push_back(pair);
      bounds_[2 * pair] = std::min(body.Gap(start_geometry_.data(), pair).value, 0.0) - slop / 16;
    }
    if (supported) supported_.push_back(body);
  }
}

double RestingContact::Solve(const Step& step, const double* next) {
  states_.clear();
  held_.clear();
  touching_.clear();
  forces_.clear();
  still_.clear();
  if (supported_.empty()) return 0;
  const Snapshot end{next, geometry_({step.end, next, step.parameters, step.modes}).data()};
  double worst = 0;
  for (const ContactBody& each : supported_) {
    for (const ContactBody& body : each.Directions())
      worst = std::max(worst, SolveFor(body, step, end));
  }
  const double blow =
      std::max(kBlowShare * run_.settings.span, 1000 * run_.settings.timeline.Rounding(step.t));
  return step.h <= blow ? 0 : worst * worst;
}

double RestingContact::SolveFor(const ContactBody& body, const Step& step, const Snapshot& end) {
  const Snapshot start{run_.state().z.data(), start_geometry_.data()};
  const Pose before = body.PoseIn(start.state);
  Pose after = body.PoseIn(end.state);
  std::vector<Constraint> points;
  std::vector<int64_t> pairs;
  std::vector<Arrow> slips;
  for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair) {
    if (contacts_.touching[pair] == kApart) continue;
    const Constraint first = body.ConstraintOf(start, pair);
    points.push_back(OverAStep(first, body.ConstraintOf(end, pair)));
    RecallForce(contacts_, pair, step.h, points.back());
    pairs.push_back(pair);
    slips.push_back(first.Passing(before.Moving()));
  }
  const Motion held = body.HeldIn(run_.state().parameters);
  const Motion free = after.Moving() - Dual(step.h) * held;
  Motion motion = SolveImpulses(points, free);
  // Where a slip goes on, friction opposes its mean over the step.
  bool goes_on = false;
  for (size_t k = 0; k < points.size(); ++k) {
    if (!points[k].slips || !(Dot(slips[k], points[k].Passing(motion)).value > 0)) continue;
    points[k].slip_before = slips[k];
    goes_on = true;
  }
  if (goes_on) motion = SolveImpulses(points, free);

  bool loaded = false;
  for (size_t k = 0; k < points.size(); ++k) {
    loaded |= points[k].normal_impulse.value > 0;
    KeepForce(pairs[k], step.h, points[k], forces_);
    touching_.emplace_back(pairs[k], points[k].normal_impulse.value > 0 ? kPressing : kTouching);
  }
  const Motion change = motion - after.Moving();
  const double usual = std::max(step.h, kShortShare * run_.state().h);
  body.Hold(loaded ? held + Dual(1 / usual) * change : Motion(), held_);
  const double reach = body.LongestArm(end.geometry);
  const double given = std::max((motion - free).Size(reach), step.h * held.Size(reach));
  after.Displace(Dual(step.h / 2) * change);
  after.SetMotion(motion);
  if (loaded) SnapToRest(body, before, after, step.h, kRestingShare * given, reach);
  body.Write(after, states_);
  const double size = change.Size(reach);
  if (size == 0) return 0;
  const double of_speed =
      step.rtol * motion.Size(reach) + kForceChange * std::sqrt(step.rtol) * given;
  // A force that ends late in a long step changes its mean little, but the position much.
  double of_place = step.rtol * (LengthOf(after.position) + reach);
  // Close to the origin, that alone would be less than the rounding of the force.
  of_place += kRestingShare * given * step.h;
  return std::max(size / (step.atol + of_speed), size * step.h / 2 / (step.atol + of_place));
}

void RestingContact::SnapToRest(const ContactBody& body, Pose before, Pose& after, double h,
                                double noise, double reach) {
  const auto stays_still = [&](int entry, double lever) {
    if (!(std::abs(after[entry].value) * lever <= noise)) return false;
    after[entry].value = 0;
    if (before[entry].value != 0 || body.IndexOf(entry) < 0) return false;
    still_.push_back(body.IndexOf(entry));
    return true;
  };
  for (int axis = 0; axis < 3; ++axis) {
    if (!stays_still(Pose::kVelocity + axis, 1)) continue;
    after.position[axis] =
        before.position[axis] + h / 2 * (before.velocity[axis] + after.velocity[axis]);
    still_.push_back(body.IndexOf(axis));
  }
  int axes = 0;
  for (int axis = 0; axis < 3 && reach > 0; ++axis)
    axes += stays_still(Pose::kSpin + axis, reach) ? 1 : 0;
  for (int k = 0; k < 4 && axes == 3; ++k) {
    after.orientation[k].value = before.orientation[k].value;
    still_.push_back(body.IndexOf(Pose::kQuaternion + k));
  }
}

void RestingContact::Amend(double* next, Interpolant& interpolant) const {
  const Definition& system = *run_.system;
  const int64_t n = system.states;
  for (const auto& [index, value] : states_) {
    const bool velocity = index >= system.positions &&
                          (index < 2 * system.positions ||
                           index >= system.rotations->first + 4 * system.rotations->count);
    interpolant.coefficients[(velocity ? 1 : 2) * n + index] += value - next[index];
    next[index] = value;
  }
  for (const int64_t index : still_) {
    for (int power = 1; power <= interpolant.degree; ++power)
      interpolant.coefficients[power * n + index] = 0;
  }
}

std::optional<double> RestingContact::FirstImpact(const Path& path, double to) {
  if (apart_.empty()) return std::nullopt;
  const Crossing crossing = locator_.Find(path, 0, to, apart_, {run_.Here(), bounds_, slack_});
  return crossing.x < to ? std::optional(crossing.x) : std::nullopt;
}

void RestingContact::Commit() {
  if (!supported_.empty()) Apply(std::exchange(held_, {}), run_.Discontinuity().parameters.data());
  Apply(std::exchange(touching_, {}), contacts_.touching.data());
  Apply(std::exchange(forces_, {}), contacts_.forces.data());
}

}  // namespace hooke
