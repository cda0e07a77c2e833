#include "core/integrate/switches/locator.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/expr/passes/derivative.h"
#include "core/expr/passes/interval.h"

namespace hooke {
namespace {

constexpr int kMostEnclosures = 600;
// With that many spent, the rest of a search looks only at the ends of this many stretches.
constexpr double kFewestStretches = 16;
constexpr int kMostProbes = 100;
// A search ends this share of its span past a pole, so that rounding cannot leave the state short
// of it.
constexpr double kPastPole = 1e-10;

// What the kernels write, each for every switch. A probe writes the first two, at the middle.
enum Result : uint8_t { kValue, kSlope, kLow, kHigh, kSlopeLow, kSlopeHigh, kResultCount };

// Takes (origin, scale, middle, radius), the coefficients, the parameters and the modes.
Function TraceLocator(const System& system, const Function& watch, int degree, bool enclose) {
  const int64_t n = system->states;
  const int64_t count = ResultSize(watch);
  Builder out(*system->graph);
  const View where = out.Argument(4);
  const View coefficients = out.Argument((degree + 1) * n);
  const View parameters = out.Argument(watch.arguments[kParameters]);
  const View modes = out.Argument(watch.arguments[kModes]);
  const View results = out.Argument(kResultCount * count);
  const auto result = [&](Result which) { return results.Part(which * count, count); };

  // The derivative of this order at the middle, moved by `side` times the most that it can change.
  const auto state = [&](int order, double side) -> View {
    return out.Map(n, [&](Expr i) {
      std::vector<Expr> taylor(std::max(degree, order) + 1);
      for (int k = 0; k <= degree; ++k) taylor[k] = coefficients[i + k * n];
      for (int done = 0; done < degree; ++done) {
        for (int k = degree - 1; k >= done; --k) taylor[k] += where[2] * taylor[k + 1];
      }
      Expr reach = 0;
      for (int k = degree; k > order; --k)
        reach = (reach + (order == 0 ? 1 : k) * Abs(taylor[k])) * where[3];
      return taylor[order] + side * reach;
    });
  };
  const auto clock = [&](double side) {
    return out.Vector(
        std::array<Expr, 2>{where[0] + where[2] * where[1] + side * Abs(where[3] * where[1]), 0});
  };
  const View pace = out.Vector(std::array<Expr, 2>{where[1], 0});
  const Function along = System::Tuned(Tangent(watch, std::array<int, 3>{kClock, kState, kResult}));
  out.Call(along, {clock(0), state(0, 0), parameters, modes, result(kValue), pace, state(1, 0),
                   result(kSlope)});
  if (enclose) {
    out.Call(
        Bounds(along, std::array<int, 5>{kClock, kState, kResult, kResult + 2, kResult + 3}),
        {clock(-1), state(0, -1), parameters, modes, result(kLow), pace, state(1, -1),
         result(kSlopeLow), clock(1), state(0, 1), result(kHigh), state(1, 1), result(kSlopeHigh)});
  }
  return out.Finish();
}

}  // namespace

class Locator::Search {
 public:
  Search(Locator& locator, Kernels& kernels, const Path& path, std::span<const int64_t> switches,
         const Ranges& ranges)
      : kernels_(kernels),
        path_(path),
        switches_(switches),
        ranges_(ranges),
        count_(ResultSize(locator.watch_)),
        results_(locator.results_) {}

  Crossing Run(double from, double to) {
    coarse_ = (to - from) / kFewestStretches;
    first_stretch_end_ = from + coarse_;
    return Within(from, to).value_or(Crossing{.x = to});
  }

  // Whether a switch of `crossing` is out of range but heading back, from a pole within `reach`.
  bool AtPole(const Crossing& crossing, double reach) {
    if (crossing.switches.empty()) return false;
    Evaluate(kernels_.probe, crossing.x, 0);
    return std::ranges::any_of(crossing.switches, [&](int64_t k) {
      const double excess = At(kValue, k) - std::clamp(At(kValue, k), Least(k), Most(k));
      return excess * At(kSlope, k) < 0 && std::abs(excess) < reach * std::abs(At(kSlope, k));
    });
  }

  double SlopeAt(double x, int64_t k) {
    Evaluate(kernels_.probe, x, 0);
    return At(kSlope, k);
  }

 private:
  double At(Result which, int64_t k) const { return results_[which * count_ + k]; }
  double Least(int64_t k) const { return ranges_.bounds[2 * k] - ranges_.slack[2 * k]; }
  double Most(int64_t k) const { return ranges_.bounds[2 * k + 1] + ranges_.slack[2 * k + 1]; }

  // A switch whose surface was not a number has bounds that are not, and holds while that lasts.
  bool Holds(int64_t k, double low, double high) const {
    return std::isnan(Least(k)) ? std::isnan(At(kValue, k)) : Least(k) <= low && high <= Most(k);
  }

  void Evaluate(LazyMachine& machine, double middle, double radius) {
    const std::array<double, 4> where = {path_.origin, path_.scale, middle, radius};
    machine->Run({where.data(), path_.coefficients, ranges_.at.parameters, ranges_.at.modes,
                  results_.data()});
  }

  std::vector<int64_t> OutsideAt(double x) {
    Evaluate(kernels_.probe, x, 0);
    std::vector<int64_t> outside;
    for (const int64_t k : switches_) {
      if (!Holds(k, At(kValue, k), At(kValue, k))) outside.push_back(k);
    }
    return outside;
  }

  // Every switch holds at `a`.
  std::optional<Crossing> Within(double a, double b) {
    const double radius = (b - a) / 2;
    const double middle = a + radius;
    bool clear = true;
    bool monotonic = true;  // Whether the ends tell all about each switch that is not clear.
    Evaluate(kernels_.enclose, middle, radius);
    for (const int64_t k : switches_) {
      // The mean value theorem gives the tighter bounds on a short stretch.
      const double reach =
          radius * std::max(std::abs(At(kSlopeLow, k)), std::abs(At(kSlopeHigh, k)));
      if (Holds(k, std::fmax(At(kLow, k), At(kValue, k) - reach),
                std::fmin(At(kHigh, k), At(kValue, k) + reach)))
        continue;
      clear = false;
      const bool bounded = std::isfinite(At(kLow, k)) && std::isfinite(At(kHigh, k));
      monotonic &= bounded && (At(kSlopeLow, k) >= 0 || At(kSlopeHigh, k) <= 0);
    }
    const bool spent = ++enclosures_ > kMostEnclosures;
    if (!clear && !monotonic) {
      if (spent && a >= first_stretch_end_ && !sampling_) return Crossing{.x = a};
      sampling_ |= spent;
      const double finest = std::max(4 * kEpsilon * std::abs(b), kEpsilon * kEpsilon * coarse_);
      if (b - a > (spent ? coarse_ : finest)) {
        std::optional<Crossing> first = Within(a, middle);
        return first ? first : Within(middle, b);
      }
    }
    if (!clear) {
      if (std::vector<int64_t> outside = OutsideAt(b); !outside.empty())
        return Root(a, b, std::move(outside));
    }
    DropSlack();
    return std::nullopt;
  }

  void DropSlack() {
    for (const int64_t k : switches_) {
      if (At(kValue, k) > ranges_.bounds[2 * k] + 8 * ranges_.slack[2 * k])
        ranges_.slack[2 * k] = 0;
      if (At(kValue, k) < ranges_.bounds[2 * k + 1] - 8 * ranges_.slack[2 * k + 1])
        ranges_.slack[2 * k + 1] = 0;
    }
  }

  // Newton's method within the bracket. The last probe was at `b`, where `outside` are out of
  // range.
  Crossing Root(double a, double b, std::vector<int64_t> outside) {
    std::vector<double> targets;
    const auto aim = [&] {
      targets.clear();
      for (const int64_t k : outside)
        targets.push_back(At(kValue, k) < Least(k) ? Least(k) : Most(k));
    };
    aim();
    double x = b;
    double nudge = 0;
    double last_move = 2 * (b - a);
    for (int probe = 0; probe < kMostProbes && b - a > 2 * kEpsilon * std::abs(b); ++probe) {
      double guess = kInfinity;
      for (size_t j = 0; j < outside.size(); ++j) {
        const double gap = targets[j] - At(kValue, outside[j]);
        if (gap == 0 && At(kSlope, outside[j]) != 0) return {x, {outside[j]}};
        guess = std::fmin(guess, x + gap / At(kSlope, outside[j]));
      }
      // Newton's method closes in from one side, so its last steps are stretched to cross over.
      if (const double least = std::max(2 * nudge, kEpsilon * std::abs(x));
          std::abs(guess - x) < least) {
        nudge = least;
        guess = x == a ? x + nudge : x - nudge;
      } else if (std::abs(guess - x) > last_move / 2) {
        guess = a;
      }
      if (!(a < guess && guess < b)) guess = a + (b - a) / 2;
      last_move = std::abs(guess - x);
      x = guess;
      if (std::vector<int64_t> now = OutsideAt(x); now.empty()) {
        a = x;
      } else {
        b = x;
        outside = std::move(now);
        aim();
      }
    }
    return {b, std::move(outside)};
  }

  Kernels& kernels_;
  const Path& path_;
  std::span<const int64_t> switches_;
  const Ranges& ranges_;
  const int64_t count_;
  std::vector<double>& results_;
  int enclosures_ = 0;
  bool sampling_ = false;
  double coarse_ = 0;
  double first_stretch_end_ = 0;
};

Locator::Kernels& Locator::KernelsFor(const Path& path) {
  auto found = kernels_.find(path.degree);
  if (found == kernels_.end()) {
    const auto machine = [this, degree = path.degree](bool enclose) {
      return LazyMachine(system_, absl::StrCat(enclose ? "enclose " : "probe ", key_, " ", degree),
                         [&system = system_, &watch = watch_, degree, enclose] {
                           return TraceLocator(system, watch, degree, enclose);
                         });
    };
    found = kernels_.emplace(path.degree, Kernels{machine(false), machine(true)}).first;
    results_.resize(kResultCount * ResultSize(watch_));
  }
  return found->second;
}

Crossing Locator::Find(const Path& path, double from, double to, std::span<const int64_t> switches,
                       const Ranges& ranges) {
  Search search(*this, KernelsFor(path), path, switches, ranges);
  Crossing crossing = search.Run(from, to);
  const double reach = kPastPole * (to - from);
  if (search.AtPole(crossing, reach)) crossing.x = std::min(crossing.x + reach, to);
  return crossing;
}

double Locator::SlopeAt(const Path& path, double x, int64_t k, const Point& at) {
  return Search(*this, KernelsFor(path), path, {}, {.at = at}).SlopeAt(x, k);
}

}  // namespace hooke
