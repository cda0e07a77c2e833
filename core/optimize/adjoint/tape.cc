#include "core/optimize/adjoint/tape.h"

#include <algorithm>
#include <cstring>

namespace hooke {
namespace {

using Kind = Tape::Entry::Kind;

// An instant that moves but has no number: the start, or a point of the grid.
constexpr int64_t kUnnamedInstant = -3;
// However large the state, a tape has room for these.
constexpr int64_t kFewestSteps = 4;

bool SameBits(const double* a, const double* b, int64_t count) {
  return count == 0 || std::memcmp(a, b, count * sizeof(double)) == 0;
}

}  // namespace

ActiveTimes::ActiveTimes(const Definition& system, const ActivityAnalysis& activity)
    : causes{activity.Results(system.settings), activity.Results(system.schedule),
             activity.Results(system.surfaces)},
      step_size(system.step_size && activity.Results(*system.step_size)[0]),
      grid(step_size || Moves({Cause::Kind::kSetting, kStart})) {}

bool ActiveTimes::Moves(const Cause& cause) const {
  const std::vector<bool>& moves = causes[static_cast<size_t>(cause.kind)];
  return moves[cause.entry] || (cause.ticks != 0 && moves[cause.entry + 1]);
}

bool ActiveTimes::Any() const {
  return grid || std::ranges::any_of(causes, [](const std::vector<bool>& each) {
           return std::find(each.begin(), each.end(), true) != each.end();
         });
}

Tape::Tape(const System& plain, const Reversal& reversal, const ActiveTimes& active_times,
           size_t bytes)
    : plain_(plain), reversal_(reversal), active_times_(active_times), bytes_(bytes) {}

void Tape::Attach(const Run& run) {
  run_ = &run;
  rates_.emplace(RatesEvaluator(run));
  width_ = run.system->directions + 1;
  per_step_ = size_ = run.method.adaptive ? plain_->states : std::ssize(run.state().z);
  entries_.reserve(64);
}

void Tape::Started() {
  const Cause start{Cause::Kind::kSetting, kStart};
  Entry& entry = entries_.emplace_back(Here(Kind::kInitial));
  if (!active_times_.Moves(start)) return;
  entry.cause = start;
  instant_ = kUnnamedInstant;
}

void Tape::Clear() {
  entries_.clear();
  used_ = 0;
  z_ = modes_ = -1;
  first_step_ = run_->state().accepted;
  instant_ = kUnnamedInstant;
  open_step_.reset();
  slope_.reset();
  anchor_ = run_->state().anchor;
  h_ = run_->state().h;
  Snapshot();
}

// In steps.
int64_t Tape::Space() const {
  const auto left =
      static_cast<int64_t>(bytes_ - entries_.size() * sizeof(Entry)) / int64_t{sizeof(double)} -
      used_;
  return std::max(left / (per_step_ + 1), first_step_ + kFewestSteps - run_->state().accepted);
}

int64_t Tape::Room() const {
  return broken_ ? 0 : std::min(Space(), stop_at_ - run_->state().accepted);
}

int64_t Tape::Allocate(int64_t count) {
  if (used_ + count > capacity_) {
    // Pages that are never written cost nothing, so the room for all fixed steps is taken at once.
    const double steps = run_->state().h == 0 || run_->method.adaptive
                             ? 0
                             : run_->settings.span / std::abs(run_->state().h);
    const double expected =
        std::min(1.25 * steps * static_cast<double>(per_step_), static_cast<double>(bytes_) / 7);
    capacity_ = std::max({2 * (used_ + count), static_cast<int64_t>(expected), int64_t{256}});
    auto larger =
        std::make_unique_for_overwrite<double[]>(capacity_);  // NOLINT(modernize-avoid-c-arrays)
    std::copy_n(numbers_.get(), used_, larger.get());
    numbers_ = std::move(larger);
  }
  return std::exchange(used_, used_ + count);
}

int64_t Tape::Keep(const double* values, int64_t count) {
  const int64_t position = Allocate(count);
  double* kept = At(position);
  if (width_ == 1) std::copy_n(values, count, kept);
  for (int64_t i = 0; width_ > 1 && i < count; ++i) kept[i] = values[i * width_];
  return position;
}

int64_t Tape::KeepModes(const double* modes) {
  const int64_t count = 2 * plain_->switches;
  if (modes_ < 0 || !SameBits(At(modes_), modes, count)) {
    modes_ = Allocate(count);
    std::copy_n(modes, count, At(modes_));
  }
  return modes_;
}

int64_t Tape::Snapshot() {
  const double* z = run_->state().z.data();
  const bool excused = std::exchange(excused_, false);
  if (z_ >= 0 && width_ == 1 && SameBits(At(z_), z, size_)) return z_;
  const int64_t kept = Keep(z, size_);
  if (z_ >= 0 && SameBits(At(z_), At(kept), size_)) {
    used_ = kept;
    return z_;
  }
  broken_ |= z_ >= 0 && !excused && !SameBits(At(z_), At(kept), plain_->states);
  return z_ = kept;
}

Tape::Entry Tape::Here(Kind kind) {
  return {.kind = kind,
          .sliding = run_->sliding,
          .t = run_->state().now,
          .z = Snapshot(),
          .modes = KeepModes(run_->state().modes.data())};
}

int64_t Tape::Velocity() {
  return slope_ ? *slope_ : Keep((*rates_)(run_->Here()).data(), plain_->states);
}

StepPullback* Tape::PullbackOf(const Scheme* scheme) {
  if (scheme == nullptr || (!scheme->step && !scheme->residual)) {
    broken_ = true;
    return nullptr;
  }
  std::list<StepPullback>& known = pullbacks_[run_->sliding ? 1 : 0];
  for (StepPullback& pullback : known) {
    if (&pullback.scheme() == scheme) return &pullback;
  }

  // Longer records would have stretches run again, which costs more than they save.
  const double longest_record = static_cast<double>(bytes_) / sizeof(double) *
                                std::abs(run_->state().h) / run_->settings.span;
  return &known.emplace_back(run_->sliding ? plain_.Sliding() : plain_, reversal_, *scheme,
                             active_times_.Any() && !run_->method.adaptive, longest_record - 1);
}

void Tape::Leaving() {
  Follow(run_->method.adaptive ? kFixedInstant : kPresentInstant);
  restarts_ = !run_->memory_valid();
}

// The step that is pending, up to `time` if that is before its end.
Tape::Entry Tape::StepTo(PendingStep& pending, std::optional<double> time) {
  const Step& step = pending.step;
  const int64_t n = plain_->states;
  Entry entry{.sliding = run_->sliding,
              .t = time.value_or(step.end),
              .z = Snapshot(),
              .modes = KeepModes(step.modes),
              .step = {step.t, step.h, step.end}};
  const auto keep_at = [&](double t) { return Keep(pending.StateAt(t).data(), n); };
  if (run_->method.adaptive) {
    entry.pullback = PullbackOf(&StandInScheme(run_->method, pending.implicit));
    if (time) entry.step = {step.t, *time - step.t, *time};
    const bool at_end = !time || *time == pending.end;
    entry.data = entry.solved = at_end ? Keep(pending.next.data(), n) : keep_at(*time);
    for (size_t j = 0; pending.implicit && j < kStageNodes.size(); ++j)
      keep_at(step.t + kStageNodes[j] * entry.step[1]);
    return entry;
  }
  entry.pullback = PullbackOf(pending.stepper().SchemeFor(step.h, run_->state().z.data()));
  entry.cut = time.has_value();
  entry.data = entry.solved =
      time && *time != pending.end ? keep_at(*time) : Keep(pending.next.data(), size_);
  if (time) entry.solved = keep_at(step.t + step.h);
  if (!pending.shortened) entry.grid = run_->state().grid + 1;
  return entry;
}

void Tape::Stepped(PendingStep& pending) {
  const RunState& state = run_->state();
  Entry& entry = entries_.emplace_back(
      StepTo(pending, pending.truncated ? std::optional(pending.end) : std::nullopt));
  z_ = entry.data;
  instant_ = kFixedInstant;
  if (run_->method.adaptive) return;
  entry.restarts = restarts_ || pending.step.modes != state.modes.data();
  entry.anchors = state.anchor != anchor_ || state.h != h_;
  anchor_ = state.anchor;
  h_ = state.h;
  if (pending.truncated) {
    const Interpolant& polynomial = pending.interpolant();
    const double fraction = (pending.end - pending.step.t) / pending.step.h;
    const int64_t n = plain_->states;
    crossed_.reset();
    if (!pending.crossed.empty() && !run_->sliding) crossed_ = pending.crossed[0];
    slope_ = Allocate(n);
    for (int64_t i = 0; i < n; ++i) {
      double slope = 0;
      for (int k = polynomial.degree; k > 0; --k)
        slope = slope * fraction + k * polynomial.coefficients[k * n + i];
      At(*slope_)[i] = slope / pending.step.h;
    }
  } else if (pending.shortened) {
    open_step_ = entries_.size() - 1;
  } else if (active_times_.grid) {
    instant_ = kUnnamedInstant;
  }
}

bool Tape::TakeBatch(Stepper& stepper, const StepRange& range, const Step& first, double* z) {
  const Scheme* scheme = stepper.SchemeFor(range.h, z);
  if (active_times_.grid || scheme == nullptr || !scheme->step) return false;
  StepPullback* pullback = PullbackOf(scheme);
  // The driver may have asked for room before it was known how much these steps take.
  const auto steps = static_cast<int64_t>(range.last - range.first + 1);
  per_step_ = std::max(size_, pullback->RecordSize());
  if (steps > Space()) return false;
  batch_ = Here(Kind::kBatch);
  batch_.pullback = pullback;
  batch_.count = steps;
  batch_.data = Allocate(sizeof(range) / sizeof(double));
  std::memcpy(At(batch_.data), &range, sizeof(range));
  batch_.path = Allocate(steps * pullback->RecordSize());
  pullback->Record(stepper, range, first, z, At(batch_.path));
  batch_.solved = Keep(z, size_);
  return true;
}

void Tape::CommitBatch() {
  entries_.push_back(batch_);
  z_ = batch_.solved;
  instant_ = kFixedInstant;
}

int64_t Tape::InstantOf(const Cause& cause) {
  if (z_ < 0 || !active_times_.Moves(cause)) return kFixedInstant;
  const bool reads_state =
      cause.kind == Cause::Kind::kSurface &&
      std::ranges::any_of(plain_->switch_blocks, [&](const SwitchBlock& block) {
        return block.reads_state && cause.entry >= block.first &&
               cause.entry < block.first + block.count;
      });
  Entry entry = Here(Kind::kInstant);
  entry.number = instants_++;
  if (open_step_ && !reads_state) {
    entries_[*std::exchange(open_step_, std::nullopt)].cause = cause;
    instant_ = entry.number;
  } else {
    entry.cause = cause;
    entry.data = reads_state ? Velocity() : -1;
  }
  return entries_.emplace_back(entry).number;
}

void Tape::Follow(int64_t instant) {
  // A crossing has decided where the last step was cut, even if the modes make nothing of it.
  if (instant == kPresentInstant && slope_ && crossed_)
    instant = InstantOf({Cause::Kind::kSurface, *crossed_});
  if (z_ >= 0 && instant != instant_ && instant != kPresentInstant) {
    entries_.push_back({.kind = Kind::kMove, .data = Velocity(), .number = instant});
    instant_ = instant;
  }
  open_step_.reset();
  slope_.reset();
}

void Tape::Firing(size_t event, int64_t row) {
  firing_ = entries_.size();
  Entry& entry = entries_.emplace_back(Here(Kind::kEvent));
  entry.number = static_cast<int64_t>(event);
  entry.row = row;
  const std::vector<double>& parameters = run_->state().parameters;
  parameters_.resize(plain_->parameters.size());
  if (!plain_->dependent_parameters.body.empty())
    std::copy_n(parameters.begin(), parameters_.size(), parameters_.begin());
  for (const auto [region, offset] : plain_->events[event].targets) {
    if (region == Region::kParameter) parameters_[offset] = parameters[offset];
  }
}

void Tape::Fired() {
  Entry& entry = entries_[firing_];
  entry.data = used_;
  const auto keep_if_changed = [&](int64_t offset) {
    if (SameBits(&parameters_[offset], &run_->state().parameters[offset], 1)) return;
    double* pair = At(Allocate(2));
    pair[0] = static_cast<double>(offset);
    pair[1] = parameters_[offset];
    ++entry.count;
  };
  if (plain_->dependent_parameters.body.empty()) {
    for (const auto [region, offset] : plain_->events[entry.number].targets) {
      if (region == Region::kParameter) keep_if_changed(offset);
    }
  } else {
    for (int64_t offset = 0; offset < std::ssize(parameters_); ++offset) keep_if_changed(offset);
  }
  excused_ = true;
  Snapshot();
}

void Tape::Normalizing() {
  excused_ = true;
  entries_.push_back(Here(Kind::kNormalize));
  excused_ = true;
}

void Tape::Peak(int64_t k) { entries_.emplace_back(Here(Kind::kPeak)).number = k; }

void Tape::PeakWithin(int64_t k, PendingStep& pending, double time) {
  Entry& entry = entries_.emplace_back(StepTo(pending, time));
  entry.kind = Kind::kPeakWithin;
  entry.number = k;
}

}  // namespace hooke
