#include "core/optimize/adjoint/reverse_sweep.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace hooke {
namespace {

// How far a step may be from what its scheme makes of it, as a share of the largest state.
constexpr double kExplicitMismatch = 1e-9;
constexpr double kImplicitMismatch = 1e-6;
constexpr double kSingleMismatch = 1e-4;
constexpr double kTolerancesOfMismatch = 1000;

constexpr int64_t kStepsAllChecked = 32;
constexpr int64_t kStepsPerCheck = 7;
constexpr int64_t kStepsPerWatch = 8;
constexpr int64_t kStatesPerLook = 1000;

}  // namespace

ReverseSweep::ReverseSweep(const System& plain, const Reversal& reversal,
                           const ActiveTimes& active_times)
    : plain_(plain),
      reversal_(reversal),
      active_times_(active_times),
      parameters_(plain->parameters.size()) {}

void ReverseSweep::Load(Tape& tape, const Run& run, double cost) {
  const bool last = tape_ == nullptr;
  const int64_t z = tape.Snapshot();
  tape_ = &tape;
  run_ = &run;
  left_ = tape.entries().size();
  values_.assign(run.state().parameters.begin(),
                 run.state().parameters.begin() + std::ssize(parameters_));
  if (!last) return;
  state_.resize(tape.size());
  result_.resize(tape.size());
  end_ = run.state().now;
  usual_ = std::abs(cost);
  weights_ = {1};
  now_ = Pull(*plain_->cost, "cost", {end_, tape.At(z), values_.data(), run.state().modes.data()});
}

Point ReverseSweep::PointOf(const Entry& entry) {
  return {entry.t, tape_->At(entry.z), values_.data(), tape_->At(entry.modes)};
}

Step ReverseSweep::StepOf(const Entry& entry) {
  return {.t = entry.step[0],
          .h = entry.step[1],
          .end = entry.step[2],
          .parameters = values_.data(),
          .modes = tape_->At(entry.modes)};
}

double ReverseSweep::Pull(const Function& function, const char* name, const Point& at, bool sliding,
                          int64_t number, double second_clock) {
  auto found = pullbacks_.find({&function, sliding});
  if (found == pullbacks_.end()) {
    found = pullbacks_
                .try_emplace({&function, sliding}, sliding ? plain_.Sliding() : plain_, reversal_,
                             absl::StrCat(name, number), function)
                .first;
  }
  std::array<double, 2> clock = {};
  found->second(at, second_clock, weights_.data(),
                {clock.data(), state_.data(), parameters_.data()});
  return clock[0];
}

void ReverseSweep::Weigh(const Function& function, int64_t entry, double weight) {
  weights_.assign(ResultSize(function), 0);
  weights_[entry] = weight;
}

// Passes `weight`, the adjoint of an instant's time, on to its cause. Returns the part that goes to
// the present time.
double ReverseSweep::PullBackEventTime(const Cause& cause, const Entry& entry,
                                       const double* velocity, double weight) {
  if (weight == 0) return 0;
  const Point at = PointOf(entry);
  if (cause.kind != Cause::Kind::kSurface) {
    const bool setting = cause.kind == Cause::Kind::kSetting;
    const Function& times = setting ? plain_->settings : plain_->schedule;
    Weigh(times, cause.entry, weight);
    if (cause.ticks != 0) weights_[cause.entry + 1] = weight * cause.ticks;
    return Pull(times, setting ? "settings" : "schedule", at);
  }
  // The time of a crossing solves g(t, z(t), p) = 0, so by the implicit function theorem
  //
  //   dt = -(g_z dz + g_p dp) / (g_t + g_z z').
  //
  // The first pullback finds the denominator, and its other results are discarded.
  const Function& surfaces = (entry.sliding ? plain_.Sliding() : plain_)->surfaces;
  std::vector<double> slopes(state_.size());
  discarded_.resize(parameters_.size());
  state_.swap(slopes);
  parameters_.swap(discarded_);
  Weigh(surfaces, cause.entry, 1);
  double rate = Pull(surfaces, "surfaces", at, entry.sliding);
  state_.swap(slopes);
  parameters_.swap(discarded_);
  for (int64_t i = 0; velocity != nullptr && i < plain_->states; ++i)
    rate += slopes[i] == 0 ? 0 : slopes[i] * velocity[i];
  Weigh(surfaces, cause.entry, -weight / rate);
  return weight + Pull(surfaces, "surfaces", at, entry.sliding);
}

// Marks the sweep as broken unless the step that was just recomputed is the one that was taken.
void ReverseSweep::Check(const Entry& entry) {
  const double* z = tape_->At(entry.z);
  const double* taken = tape_->At(entry.data);
  double largest = 0;
  double mismatch = 0;
  for (int64_t i = 0; i < plain_->states; ++i) {
    largest = std::max({largest, std::abs(z[i]), std::abs(taken[i])});
    mismatch = std::max(mismatch, std::abs(result_[i] - taken[i]));
  }
  double share = entry.pullback->scheme().step ? kExplicitMismatch : kImplicitMismatch;
  if (plain_->single_precision) share = kSingleMismatch;
  const RunSettings& settings = run_->settings;
  const double tolerance = run_->method.adaptive ? settings.rtol * largest + settings.atol : 0;
  broken_ |= mismatch > share * largest + kTolerancesOfMismatch * tolerance;
}

// Adds the pullback of `weights_` through a step, at whose end the time has the adjoint `end`.
void ReverseSweep::PullThroughStep(const Entry& entry, double end) {
  const Step step = StepOf(entry);
  std::array<double, sizeof(Step) / sizeof(double)> times = {};
  const Adjoints sums{times.data(), state_.data(), parameters_.data()};
  const double* z = tape_->At(entry.z);
  const double* solved = tape_->At(entry.solved);
  if (entry.cut) {
    entry.pullback->Within(step, entry.t, z, solved, result_.data(), weights_.data(), sums);
  } else {
    entry.pullback->Whole(step, z, solved, result_.data(), weights_.data(), sums);
  }

  if (entry.cut || steps_ < kStepsAllChecked || steps_ % kStepsPerCheck == 0) Check(entry);
  if (run_->method.adaptive) return;

  // The step's length is the difference of its two times.
  now_ += times[0] - times[1];
  end += times[2] + times[1];
  if (entry.cause) PullBackEventTime(*entry.cause, entry, nullptr, end);
  if (entry.grid != 0 && active_times_.grid) {
    anchor_ += end;
    h_ += entry.grid * end;
  }
}

void ReverseSweep::ReverseStep(const Entry& entry) {
  const double end = std::exchange(now_, 0);
  weights_.assign(state_.size(), 0);
  weights_.swap(state_);
  PullThroughStep(entry, entry.cut ? 0 : end);
  unstarted_ = &entry;
}

// Reverses what set a step up: the method's memory, and the grid. This comes after the maxima
// within the step, which lie before the step on the tape.
void ReverseSweep::ReverseStepStart(const Entry& entry) {
  if (entry.restarts) {
    std::array<double, sizeof(Step) / sizeof(double)> times = {};
    Step step = StepOf(entry);
    step.h = 0;
    step.end = step.t;
    entry.pullback->Start(step, tape_->At(entry.z),
                          {times.data(), state_.data(), parameters_.data()});
    now_ += times[0] + times[2];
  }
  if (!entry.anchors) return;
  now_ += std::exchange(anchor_, 0);
  const double h = std::exchange(h_, 0);
  const RunSettings& settings = run_->settings;
  if (!active_times_.step_size || std::abs(entry.step[1]) == settings.max_dt) return;
  Point at = PointOf(entry);
  at.t = entry.step[0];
  weights_ = {settings.timeline.direction * settings.step_scale * h};
  now_ += Pull(*plain_->step_size, "step size", at);
}

void ReverseSweep::ReverseEvent(const Entry& entry) {
  const EventRule& rule = plain_->events[entry.number];
  const Point at = PointOf(entry);
  if (!plain_->dependent_parameters.body.empty())
    Pull(plain_->dependent_parameters, "dependent parameters", at);
  for (const double* pair = tape_->At(entry.data); pair < tape_->At(entry.data + 2 * entry.count);
       pair += 2)
    values_[static_cast<size_t>(pair[0])] = pair[1];
  if (rule.targets.empty()) return;
  weights_.resize(rule.targets.size());
  for (size_t j = rule.targets.size(); j-- > 0;) {
    const auto [region, offset] = rule.targets[j];
    weights_[j] = std::exchange((region == Region::kState ? state_ : parameters_)[offset], 0);
  }
  now_ += Pull(rule.action, "action", at, false, entry.number, static_cast<double>(entry.row));
}

void ReverseSweep::ReverseMaximum(const Entry& entry) {
  const double weight = std::exchange(parameters_[plain_->maximum_slots[entry.number]], 0);
  if (weight == 0) return;
  const Function& maxima = *(entry.sliding ? plain_.Sliding() : plain_)->running_maxima;
  Weigh(maxima, entry.number, weight);
  Point at = PointOf(entry);
  if (entry.kind == Entry::Kind::kPeak) {
    now_ += Pull(maxima, "running maxima", at, entry.sliding);
    return;
  }
  at.state = tape_->At(entry.data);
  std::vector<double> within(state_.size());
  state_.swap(within);
  Pull(maxima, "running maxima", at, entry.sliding);
  state_.swap(within);
  weights_ = std::move(within);
  PullThroughStep(entry, 0);
}

void ReverseSweep::ReverseInitial(const Entry& entry) {
  const Point at = PointOf(entry);
  weights_ = state_;
  now_ += Pull(plain_->initial, "initial", at);
  if (entry.cause) PullBackEventTime(*entry.cause, entry, nullptr, now_);
  if (!plain_->dependent_parameters.body.empty())
    Pull(plain_->dependent_parameters, "dependent parameters", at);
  if (plain_->set_up.body.empty()) return;
  Pull(plain_->set_up, "set up", at);
  if (!plain_->dependent_parameters.body.empty())
    Pull(plain_->dependent_parameters, "dependent parameters", at);
}

void ReverseSweep::Reverse(const Entry& entry) {
  const auto take_instant = [&] {
    const auto node = instants_.extract(entry.number);
    return node ? node.mapped() : 0;
  };
  switch (entry.kind) {
    case Entry::Kind::kInitial:
      return ReverseInitial(entry);
    case Entry::Kind::kStep:
      return ReverseStep(entry);
    case Entry::Kind::kBatch: {
      const double* numbers = tape_->At(entry.data);
      const StepRange range{numbers[0], numbers[1], numbers[2], numbers[3]};
      const Step first{.h = range.h, .parameters = values_.data(), .modes = tape_->At(entry.modes)};
      now_ = 0;
      return entry.pullback->Batch(range, first, tape_->At(entry.path),
                                   {nullptr, state_.data(), parameters_.data()});
    }
    case Entry::Kind::kInstant: {
      const double weight = take_instant();
      now_ += entry.cause
                  ? PullBackEventTime(*entry.cause, entry,
                                      entry.data < 0 ? nullptr : tape_->At(entry.data), weight)
                  : weight;
      return;
    }
    case Entry::Kind::kMove: {
      double along = 0;
      for (int64_t i = 0; i < plain_->states; ++i)
        along += state_[i] == 0 ? 0 : state_[i] * tape_->At(entry.data)[i];
      if (entry.number != kFixedInstant) instants_[entry.number] += now_ + along;
      now_ = -along;
      return;
    }
    case Entry::Kind::kEvent:
      return ReverseEvent(entry);
    case Entry::Kind::kNormalize: {
      const auto first = state_.begin() + plain_->rotations->first;
      weights_.assign(first, first + ResultSize(plain_->rotations->unit));
      std::fill_n(first, weights_.size(), 0);
      Pull(plain_->rotations->unit, "unit", PointOf(entry));
      return;
    }
    case Entry::Kind::kPeak:
    case Entry::Kind::kPeakWithin:
      return ReverseMaximum(entry);
  }
}

void ReverseSweep::Watch(const Entry& entry) {
  const double* z = tape_->At(entry.z);
  double size = 0;
  for (int64_t i = 0; i < plain_->states; ++i) size += std::abs(state_[i] * z[i]);
  if (!std::exchange(watching_, watching_ || size > 0)) usual_ = std::max(usual_, size);
  chaos_.Note(std::abs(entry.t - end_), size / usual_);
}

bool ReverseSweep::Advance(const Slice& slice) {
  const std::vector<Entry>& entries = tape_->entries();
  for (int64_t work = 0; left_ > 0 && !broken_;) {
    const Entry& entry = entries[--left_];
    const bool batch = entry.kind == Entry::Kind::kBatch;
    if (entry.kind == Entry::Kind::kStep && !watching_) Watch(entry);
    Reverse(entry);
    if (unstarted_ != nullptr &&
        (left_ == 0 || entries[left_ - 1].kind != Entry::Kind::kPeakWithin))
      ReverseStepStart(*std::exchange(unstarted_, nullptr));
    if (batch || (entry.kind == Entry::Kind::kStep && ++steps_ % kStepsPerWatch == 0)) Watch(entry);
    work += (batch ? entry.count : 1) * std::ssize(state_);
    if (work < kStatesPerLook) continue;
    work = 0;
    if (slice.Expired()) break;
  }
  return left_ == 0 || broken_;
}

}  // namespace hooke
