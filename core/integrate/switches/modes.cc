#include "core/integrate/switches/modes.h"

#include <algorithm>
#include <cmath>

namespace hooke {
namespace {

// Switches inside switches settle a level a pass, and coupled sliding ones in a few.
constexpr int kMostPasses = 50;
// Switches that read only time are looked for this many steps ahead, in at most this many scans.
constexpr double kStepsScanned = 1024;
constexpr int kMostScans = 1000;
// Two spellings of a threshold, such as 20 and 293.15 - 273.15, differ by this much at most.
constexpr double kTwinRoundings = 1e4;

bool IsTwoSided(SwitchKind kind) {
  return kind != SwitchKind::kFloor && kind != SwitchKind::kSegment;
}

Function SurfaceRates(const System& system) {
  return TraceLike(system->surfaces, system->switches,
                   [&](Builder& out, const std::vector<View>& arguments) {
                     std::vector<View> for_rates = arguments;
                     for_rates[kResult] = out.Temporary(system->states);
                     out.Call(system->rates, for_rates);
                     TraceRateOf(out, system->surfaces, arguments, for_rates[kResult]);
                   });
}

}  // namespace

MovingEvaluator SurfaceRatesEvaluator(const Run& run) {
  return {run, "rates of surfaces", SurfaceRates};
}

Evaluator SurfaceRoundingEvaluator(const Run& run) {
  return {run.system, "rounding scale of surfaces",
          std::function<Function()>([&run] { return RoundingScaleOf(run.system->surfaces); })};
}

ModeKeeper::ModeKeeper(Run& run, bool locate)
    : run_(run),
      locate_(locate),
      count_(run.system->switches),
      bounds_(2 * count_),
      slack_(2 * count_),
      values_(count_),
      noise_(count_),
      speeds_(count_),
      residuals_(count_),
      jumped_to_(count_, kNan),
      came_from_(count_, kNan),
      surfaces_(run, "surfaces", [](const System& system) { return system->surfaces; }),
      rounding_scale_(SurfaceRoundingEvaluator(run)),
      rates_(SurfaceRatesEvaluator(run)) {
  for (const SwitchBlock& block : run.system->switch_blocks)
    blocks_.resize(block.first + block.count, &block);
  for (int64_t k = 0; k < count_; ++k) {
    if (!HasMode(k)) continue;
    (BlockOf(k).only_observed ? observed_ : (BlockOf(k).reads_state ? moving_ : timed_))
        .push_back(k);
  }
  std::vector<double> modes(count_, kNan);
  modes.resize(2 * count_);
  Replace(std::move(modes));
}

void ModeKeeper::Persist(Archive& archive) {
  archive(suspended_, bounds_, slack_, lookahead_);
  if (archive.restoring() && std::ssize(run_.state().modes) == 2 * count_) Refresh();
}

void ModeKeeper::Replace(std::vector<double> modes) {
  run_.Discontinuity().modes = std::move(modes);
  Refresh();
}

void ModeKeeper::LookAhead(Locator& locator, double target, double limit) {
  const Timeline& timeline = run_.settings.timeline;
  const double direction = timeline.direction;
  const Path path{.scale = direction, .coefficients = run_.state().z.data()};
  auto& [clear_until, next] = lookahead_;
  for (int scan = 0; scan < kMostScans && next < 0 && !timeline.Before(target, clear_until);
       ++scan) {
    const double horizon = timeline.Earlier(clear_until + kStepsScanned * run_.state().h, limit);
    if (!timeline.Before(clear_until, horizon)) return;
    const Crossing crossing =
        locator.Find(path, direction * clear_until, direction * horizon, timed_, ranges());
    clear_until = direction * crossing.x;
    if (!crossing.switches.empty()) next = crossing.switches[0];
  }
}

bool ModeKeeper::HasMode(int64_t k) const {
  const SwitchBlock& block = BlockOf(k);
  if (block.kind == SwitchKind::kPole) return false;
  if (block.in_condition || (locate_ && !block.reads_state)) return true;
  // A kink costs a method of order two or less nothing.
  const bool harmless = block.kind == SwitchKind::kKink && !block.gives_impulse &&
                        !run_.method.adaptive && run_.method.order <= 2;
  return locate_ && !harmless && !suspended_;
}

void ModeKeeper::Refresh() {
  run_.literal_modes = run_.state().modes;
  sliding_ = 0;
  for (int64_t k = 0; k < count_; ++k) {
    sliding_ += Slides(k) ? 1 : 0;
    if (!Slides(k)) run_.literal_modes[k] = kNan;
  }
  run_.sliding = sliding_ > 0;
}

ModeKeeper::Threshold ModeKeeper::Nearest(int64_t k, double surface) const {
  const SwitchBlock& block = BlockOf(k);
  if (IsTwoSided(block.kind)) return {0, -1, 1};
  if (block.kind == SwitchKind::kFloor)
    return {std::round(surface), std::round(surface) - 1, std::round(surface)};
  const std::vector<double>& knots = block.knots->values;
  auto knot = std::min(std::lower_bound(knots.begin(), knots.end(), surface), knots.end() - 1);
  if (knot != knots.begin() && surface - knot[-1] < *knot - surface) --knot;
  const auto [first, last] = std::equal_range(knots.begin(), knots.end(), *knot);
  return {*knot, static_cast<double>(first - knots.begin()),
          static_cast<double>(last - knots.begin())};
}

double ModeKeeper::ModeAt(int64_t k, double surface) const {
  if (!HasMode(k) || std::isnan(surface) || (surface == 0 && IsTwoSided(BlockOf(k).kind)))
    return kNan;
  const Threshold threshold = Nearest(k, surface);
  return surface < threshold.value ? threshold.below : threshold.above;
}

bool ModeKeeper::SetMode(int64_t k, double mode, double flag) {
  const bool slides = flag != 0;
  const bool changed = !SameMode(run_.state().modes[k], mode);
  if (!changed && flag == run_.state().modes[count_ + k]) return false;
  std::vector<double>& modes =
      (BlockOf(k).only_observed ? run_.Continuation() : run_.Discontinuity()).modes;
  sliding_ += (slides ? 1 : 0) - (Slides(k) ? 1 : 0);
  run_.sliding = sliding_ > 0;
  modes[k] = mode;
  modes[count_ + k] = flag;
  run_.literal_modes[k] = slides ? mode : kNan;
  run_.literal_modes[count_ + k] = modes[count_ + k];
  return changed;
}

const std::vector<double>& ModeKeeper::Rates(int64_t held) {
  Point here = run_.Here();
  const std::vector<double>& frozen = rates_(here);
  if (AllFinite(frozen)) return frozen;
  std::vector<double> modes = run_.literal_modes;
  if (held >= 0) modes[held] = run_.state().modes[held];
  here.modes = modes.data();
  return rates_(here);
}

void ModeKeeper::BeginInstant(std::span<const int64_t> crossed) {
  if (count_ == 0) return;
  const std::vector<double>& values = surfaces_(run_.Here());
  const auto distance = [&](int64_t k) {
    return std::abs(values[k] - Nearest(k, values[k]).value);
  };
  for (int64_t k = 0; k < count_; ++k) {
    residuals_[k] = Slides(k) ? distance(k) : std::max(slack_[2 * k], slack_[2 * k + 1]);
  }
  std::fill(jumped_to_.begin(), jumped_to_.end(), kNan);
  std::fill(came_from_.begin(), came_from_.end(), kNan);
  for (const int64_t k : crossed) {
    if (Slides(k) || !std::isfinite(values[k]) || std::isnan(bounds_[2 * k])) continue;
    // A surface that is out of range but heading back has jumped there, as at a pole.
    const double rate = run_.settings.timeline.direction * Rates()[k];
    if (rate != 0 && BlockOf(k).kind == SwitchKind::kSign) came_from_[k] = run_.state().modes[k];
    const bool jumped =
        rate < 0 ? values[k] > bounds_[2 * k + 1] : rate > 0 && values[k] < bounds_[2 * k];
    if (jumped && distance(k) > 2 * residuals_[k]) {
      jumped_to_[k] = values[k];
    } else if (distance(k) <= 2 * residuals_[k] + 1e-6 * run_.settings.span * std::abs(rate)) {
      residuals_[k] = distance(k);
    }
  }
}

bool ModeKeeper::OnSurface(int64_t k) const {
  return HasMode(k) && std::abs(values_[k] - Nearest(k, values_[k]).value) <= noise_[k];
}

// Settles the switches that are off their surfaces.
bool ModeKeeper::FollowValues() {
  values_ = surfaces_(run_.Here());
  const std::vector<double>& rounding_scale = rounding_scale_(run_.Here());
  scales_ = rounding_scale;
  speeds_ = Rates();
  const double time_rounding = 4 * run_.settings.timeline.Rounding(run_.state().now);
  bool changed = false;
  for (int64_t k = 0; k < count_; ++k) {
    const double drift = std::isfinite(speeds_[k]) ? time_rounding * std::abs(speeds_[k]) : 0;
    noise_[k] = residuals_[k] +
                (values_[k] == jumped_to_[k] ? 0 : 4 * kEpsilon * rounding_scale[k] + drift);
    if (!OnSurface(k)) changed |= SetMode(k, ModeAt(k, values_[k]));
  }
  return changed;
}

bool ModeKeeper::FollowMotion(int64_t k) {
  const double before = run_.state().modes[k];
  const SwitchBlock& block = BlockOf(k);
  const Threshold threshold = Nearest(k, values_[k]);
  const double direction = run_.settings.timeline.direction;
  double from_below = direction * speeds_[k];
  double from_above = from_below;
  const bool can_slide = block.kind == SwitchKind::kSign || block.kind == SwitchKind::kFloor;
  // The two sides of a wrap can be compared only once the switches that read the angle follow it.
  if (block.in_rates && block.reads_state && Jumps(block.kind) && block.kind != SwitchKind::kWrap) {
    SetMode(k, threshold.below);
    from_below = direction * Rates(k)[k];
    SetMode(k, threshold.above);
    from_above = direction * Rates(k)[k];
  }
  if (from_below > 0 && from_above < 0 && can_slide) {
    SetMode(k, (threshold.below + threshold.above) / 2, 1);
  } else if (from_below + from_above != 0 && from_below * from_above >= 0) {
    SetMode(k, from_below + from_above > 0 ? threshold.above : threshold.below);
  } else if (from_below == 0 && !block.in_rates && !block.holds_on_boundary &&
             !std::isnan(came_from_[k])) {
    // An event has stopped the state on the surface, so a strict condition is not met after all.
    SetMode(k, came_from_[k]);
  } else {
    SetMode(k, ModeAt(k, values_[k]));
  }
  return !SameMode(before, run_.state().modes[k]);
}

std::vector<std::vector<Twin>> ModeKeeper::FindTwins() {
  std::vector<int64_t> near;
  for (const int64_t k : moving_) {
    const double reach =
        kTwinRoundings * kEpsilon * (scales_[k] + run_.settings.span * std::abs(speeds_[k]));
    if (BlockOf(k).kind == SwitchKind::kSign && BlockOf(k).in_rates &&
        (OnSurface(k) || std::abs(values_[k]) <= reach))
      near.push_back(k);
  }
  std::vector<std::vector<Twin>> groups = TwinsAmong(run_, near);
  std::erase_if(groups, [&](const std::vector<Twin>& twins) {
    return std::ranges::none_of(twins, [&](const Twin& twin) { return OnSurface(twin.index); });
  });
  for (const std::vector<Twin>& twins : groups) {
    for (const auto [k, sign] : twins) {
      const double more = std::max(0.0, std::abs(values_[k]) - residuals_[k]);
      residuals_[k] += more;
      noise_[k] += more;
    }
  }
  return groups;
}

// Twins take the same side. If they slide, one whose mode moves the surface leads, and the others
// copy it.
bool ModeKeeper::FollowMotion(std::vector<Twin>& twins) {
  const std::vector<double> before = run_.state().modes;
  const int64_t first = twins[0].index;
  const auto rate = [&] { return run_.settings.timeline.direction * Rates(first)[first]; };
  for (const auto [k, sign] : twins) SetMode(k, -sign);
  const double from_below = rate();
  double from_above = from_below;
  Twin leader = twins[0];
  double strongest = 0;
  for (const Twin& twin : twins) {
    SetMode(twin.index, twin.sign);
    const double last = std::exchange(from_above, rate());
    if (!(std::abs(from_above - last) > strongest)) continue;
    strongest = std::abs(from_above - last);
    leader = twin;
  }
  const bool slides = from_below > 0 && from_above < 0;
  const bool crosses = from_below + from_above != 0 && from_below * from_above >= 0;
  bool changed = false;
  for (const auto [k, sign] : twins) {
    if (slides) {
      SetMode(k, 0,
              k == leader.index ? 1 : sign * leader.sign * static_cast<double>(2 + leader.index));
    } else {
      SetMode(k, sign * (crosses ? std::copysign(1.0, from_below + from_above)
                                 : ModeAt(first, values_[first])));
    }
    changed |= !SameMode(before[k], run_.state().modes[k]);
  }
  return changed;
}

void ModeKeeper::StepBack() {
  BeginInstant({});
  Choose();
  const std::vector<double> chosen = run_.state().modes;
  for (const int64_t k : timed_) {
    if (!OnSurface(k) || !BlockOf(k).in_rates || BlockOf(k).in_condition || speeds_[k] == 0)
      continue;
    const Threshold threshold = Nearest(k, values_[k]);
    SetMode(k, chosen[k] == threshold.above ? threshold.below : threshold.above);
  }
  // Before the start, the model may have no value.
  if (!AllFinite(RatesEvaluator(run_)(run_.Here()))) Replace(chosen);
}

bool ModeKeeper::Choose() {
  if (count_ == 0) return false;
  const std::vector<double> before = run_.state().modes;
  const bool memory_valid = run_.memory_valid();
  for (int pass = 0; pass < kMostPasses; ++pass) {
    if (FollowValues()) continue;
    bool changed = false;
    std::vector<bool> decided(count_);
    for (std::vector<Twin>& twins : FindTwins()) {
      changed |= FollowMotion(twins);
      for (const Twin& twin : twins) decided[twin.index] = true;
    }
    for (int64_t k = 0; k < count_; ++k) {
      if (OnSurface(k) && !decided[k]) changed |= FollowMotion(k);
    }
    if (!changed) break;
  }
  SetBounds();
  lookahead_ = {.clear_until = run_.state().now};
  const bool changed = !std::ranges::equal(before, run_.state().modes, SameMode);
  // Trying a mode and taking it back is no discontinuity.
  if (memory_valid && !changed) run_.MarkMemoryValid();
  return changed;
}

void ModeKeeper::SetBounds() {
  const RunState& state = run_.state();
  for (int64_t k = 0; k < count_; ++k) {
    const SwitchBlock& block = BlockOf(k);
    const double mode = state.modes[k];
    const double half_width = IsTwoSided(block.kind) ? 1 : 0.5;
    Range range = {mode, mode + 1};
    if (std::isnan(values_[k])) {
      range = {kNan, kNan};
    } else if (!HasMode(k) || std::isinf(mode)) {
      range = {-kInfinity, kInfinity};
    } else if (Slides(k)) {
      range = {mode - half_width, mode + half_width};
    } else if (IsTwoSided(block.kind)) {
      range = {mode < 0 ? -kInfinity : 0, mode > 0 ? kInfinity : 0};
    } else if (block.kind == SwitchKind::kSegment) {
      const std::vector<double>& knots = block.knots->values;
      const auto passed = static_cast<size_t>(mode);
      range = {passed == 0 ? -kInfinity : knots[passed - 1],
               passed == knots.size() ? kInfinity : knots[passed]};
    }
    const auto slack = [&](double margin) {
      if (Slides(k)) return 8 * kEpsilon * std::max(1.0, std::abs(mode));
      return margin < noise_[k] ? noise_[k] - residuals_[k] + std::max(0.0, -margin) : 0;
    };
    bounds_[2 * k] = range.low;
    bounds_[2 * k + 1] = range.high;
    slack_[2 * k] = slack(values_[k] - range.low);
    slack_[2 * k + 1] = slack(range.high - values_[k]);
  }
}

}  // namespace hooke
