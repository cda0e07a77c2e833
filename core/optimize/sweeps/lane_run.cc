#include "core/optimize/sweeps/lane_run.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "core/integrate/checks/stability.h"
#include "core/integrate/run/settings.h"
#include "core/integrate/schemes/scheme.h"

namespace hooke {
namespace {

// The loops of a larger system fill the vectors by themselves.
constexpr int64_t kMostStatesInLanes = 256;
constexpr size_t kMostParametersInLanes = 10'000;
// Steps of up to this many instructions wait on their own results, unless several vectors take
// turns.
constexpr double kShortStepWork = 150;
constexpr double kMostLaneSteps = 0x1p52;

// The largest sum of the sizes of a row of the Jacobian, which no eigenvalue exceeds.
Function FastestRate(const System& system) {
  const Jacobian& jacobian = system.RatesJacobian();
  return TraceLike(system->rates, system->states, [&](Builder& out, std::vector<View> arguments) {
    const View sums = std::exchange(arguments[kResult], View());
    const View values = arguments.emplace_back(out.Temporary(jacobian.pattern->entries()));
    out.Call(jacobian.function, arguments);
    const std::vector<int32_t> rows = jacobian.pattern->Rows();
    const Array row_of = out.graph().NewConstant({rows.begin(), rows.end()});
    const Expr k = out.graph().Index(0);
    out.Fill(sums, 0);
    out.Add({.loops = {{0, 0, values.size - 1}},
             .stores = {{sums.array, Load(row_of, k), Abs(values[k]), /*add=*/true}}});
  });
}

}  // namespace

struct LaneRun::Kernels {
  using Shared = std::shared_ptr<const Kernel>;

  int32_t count = 0;
  int64_t memory_size = 0;
  std::vector<double> modes;
  std::vector<int64_t> poles;
  Shared dependent_parameters, set_up, settings, step_size, initial, outputs, surfaces, conserved;
  Shared start, step, repeat;  // Only `step` is always there.
  Shared unit, energy;         // Null unless the system has them.
  Shared fastest_rate;         // Null if it does not fit the lanes.
};

std::optional<LaneRun::Kernels> LaneRun::KernelsFor(const RunRequest& request) {
  const System& system = *request.system;
  if (!request.method.traced || request.method.adaptive || request.method.implicit ||
      system->step_size_reads_state || !system->events.empty() || !system->requirements.empty() ||
      system->contact || system->substeps.count > 1 || system->states == 0 ||
      system->states > kMostStatesInLanes || system->parameters.size() > kMostParametersInLanes) {
    return std::nullopt;
  }
  Run run(system, request.method);
  const ModeKeeper modes(run, request.locate_switches);
  if (!modes.moving().empty() || !modes.timed().empty()) return std::nullopt;
  const std::unique_ptr<Stepper> owner = request.method.make(system, 0);
  const SchemeStepper stepper(system, *owner->SchemeFor(0, nullptr));
  const auto [start, step, repeat] = stepper.Functions();

  const bool short_step = Kernel(step, system->engine).work() <= kShortStepWork;
  Kernels kernels{.count = NativeLanes() * (short_step ? 8 : 1),
                  .memory_size = stepper.memory_size(),
                  .modes = run.literal_modes};
  for (int64_t k = 0; k < system->switches; ++k) {
    if (modes.BlockOf(k).kind == SwitchKind::kPole) kernels.poles.push_back(k);
  }
  bool fits = true;
  const auto widen = [&](const Function& function, int modes_argument = kModes) -> Kernels::Shared {
    const Function tuned = System::Tuned(function);
    const Lanes lanes{kernels.count, {0, modes_argument}};
    if (Kernel::FitsLanes(tuned, lanes))
      return std::make_shared<Kernel>(tuned, system->engine, lanes);
    fits = false;
    return nullptr;
  };
  kernels.dependent_parameters = widen(system->dependent_parameters);
  kernels.set_up = widen(system->set_up);
  kernels.settings = widen(system->settings);
  kernels.step_size = widen(*system->step_size);
  kernels.initial = widen(system->initial);
  kernels.outputs = widen(system->outputs);
  kernels.surfaces = widen(system->surfaces);
  kernels.conserved = widen(system->conserved);
  if (system->rotations) kernels.unit = widen(system->rotations->unit);
  if (system->energy) kernels.energy = widen(system->energy->values);
  constexpr int kModesOfStep = 2;
  kernels.step = widen(step, kModesOfStep);
  if (start) kernels.start = widen(*start, kModesOfStep);
  if (repeat && repeat->body[0].carried) kernels.repeat = widen(*repeat, kModesOfStep);
  if (!fits) return std::nullopt;
  kernels.fastest_rate = widen(FastestRate(system));
  return kernels;
}

std::unique_ptr<LaneRun> LaneRun::Create(const RunRequest& request) {
  const auto& kernels = request.system->Cached<std::optional<Kernels>>(
      absl::StrCat("lanes of ", request.method.name), [&] { return KernelsFor(request); });
  return kernels ? std::unique_ptr<LaneRun>(new LaneRun(request, *kernels)) : nullptr;
}

LaneRun::Wide LaneRun::Widened(std::shared_ptr<const Kernel> kernel) const {
  const int64_t size = kernel->sizes().size() > kResult ? kernel->sizes()[kResult] : 0;
  return {Machine(std::move(kernel)), std::vector<double>(size * count_)};
}

LaneRun::LaneRun(const RunRequest& request, const Kernels& kernels)
    : request_(request),
      kernels_(kernels),
      count_(kernels.count),
      z_(((*request.system)->states + kernels.memory_size) * count_),
      next_(z_.size()),
      stages_(kernels.step->sizes()[5] * count_),
      dependent_parameters_(Widened(kernels.dependent_parameters)),
      set_up_(Widened(kernels.set_up)),
      settings_(Widened(kernels.settings)),
      step_size_(Widened(kernels.step_size)),
      initial_(Widened(kernels.initial)),
      outputs_(Widened(kernels.outputs)),
      surfaces_(Widened(kernels.surfaces)),
      conserved_(Widened(kernels.conserved)),
      step_(kernels.step),
      doubts_(count_),
      sizes_(count_),
      usual_sizes_(count_) {
  for (const double value : (*request.system)->parameters)
    parameters_.resize(parameters_.size() + count_, value);
  if (kernels.fastest_rate) fastest_rate_ = Widened(kernels.fastest_rate);
  if (kernels.unit) unit_ = Widened(kernels.unit);
  if (kernels.energy) energy_ = Widened(kernels.energy);
  if (kernels.start) start_.emplace(kernels.start);
  if (kernels.repeat) repeat_.emplace(kernels.repeat);
}

std::vector<double>& LaneRun::Evaluate(Wide& function, double time) {
  const std::array<double, 2> clock = {time, 0};
  function.machine.Run(
      {clock.data(), z_.data(), parameters_.data(), kernels_.modes.data(), function.result.data()});
  return function.result;
}

void LaneRun::DoubtUnlessFinite(const std::vector<double>& wide) {
  for (size_t row = 0; row < wide.size(); row += count_) {
    for (int32_t lane = 0; lane < count_; ++lane) doubts_[lane] += 0 * wide[row + lane];
  }
}

void LaneRun::DoubtUnlessLikeFirst(const std::vector<double>& wide) {
  for (size_t row = 0; row < wide.size(); row += count_) {
    for (int32_t lane = 1; lane < count_; ++lane) {
      if (std::bit_cast<uint64_t>(wide[row + lane]) != std::bit_cast<uint64_t>(wide[row]))
        doubts_[lane] = 1;
    }
  }
}

// The steps are those of the first lane. Returns whether they are ordinary ones.
bool LaneRun::PlanSteps() {
  const System& system = *request_.system;
  Run run(system, request_.method);
  RunState& state = run.Discontinuity();
  state.z.resize(system->states);
  for (size_t k = 0; k < parameters_.size(); k += count_)
    state.parameters.push_back(parameters_[k]);
  state.modes = kernels_.modes;
  const absl::StatusOr<RunSettings> settings = ReadSettings(run);
  if (!settings.ok() || !settings->until) return false;
  timeline_ = settings->timeline;
  until_ = *settings->until;
  first_ = {
      .t = timeline_.start, .end = timeline_.start, .rtol = settings->rtol, .atol = settings->atol};
  Evaluate(set_up_, timeline_.start);
  Evaluate(dependent_parameters_, timeline_.start);
  DoubtUnlessLikeFirst(Evaluate(step_size_, timeline_.start));
  const double dt = std::min(step_size_.result[0], settings->max_dt);
  h_ = timeline_.direction * dt;
  const double steps = (until_ - timeline_.start) / h_;
  if (!(dt > 4 * timeline_.Rounding(until_) && steps > 0 && steps < kMostLaneSteps)) return false;
  steps_ = std::max<int64_t>(static_cast<int64_t>(steps) - 2, 0);
  while (timeline_.Before(GridTime(steps_), until_)) ++steps_;
  return steps_ > 0 && !(system->single_precision && steps_ >= Watchdog::kMostFloatSteps);
}

void LaneRun::Start() {
  std::ranges::fill(doubts_, 0);
  std::ranges::fill(z_, 0);
  taken_ = 0;
  Evaluate(dependent_parameters_, 0);
  DoubtUnlessLikeFirst(Evaluate(settings_, 0));
  if (!PlanSteps()) {
    std::ranges::fill(doubts_, 1);
    steps_ = 0;
    return;
  }
  DoubtUnlessFinite(parameters_);
  std::ranges::copy(Evaluate(initial_, timeline_.start), z_.begin());
  if (unit_)
    std::ranges::copy(Evaluate(*unit_, timeline_.start),
                      &z_[(*request_.system)->rotations->first * count_]);
  DoubtUnlessFinite(z_);
  if (energy_) {
    first_energy_ = Evaluate(*energy_, timeline_.start);
    energy_scales_.assign(count_, 0);
  }
  MeasureSizes(usual_sizes_);
  first_conserved_ = Evaluate(conserved_, timeline_.start);
  if (!kernels_.poles.empty()) last_surfaces_ = Evaluate(surfaces_, timeline_.start);
  if (start_) start_->Run({&first_.t, parameters_.data(), kernels_.modes.data(), z_.data()});
}

void LaneRun::TakeStep() {
  Step step = first_;
  step.t = GridTime(taken_++);
  step.end = taken_ == steps_ ? until_ : GridTime(taken_);
  step.h = timeline_.Before(until_, GridTime(taken_)) ? until_ - step.t : h_;
  step_.Run({&step.t, parameters_.data(), kernels_.modes.data(), z_.data(), next_.data(),
             stages_.data(), nullptr});
  z_.swap(next_);
  CheckPoles(step.end);
}

// A driver looks at the divisors at each inspection, and before and after the last step.
void LaneRun::TakeSteps(int64_t end) {
  const int64_t repeated = end == steps_ ? end - 1 : end;
  if (repeat_ && repeated > taken_) {
    const StepRange range{timeline_.start, h_, static_cast<double>(taken_),
                          static_cast<double>(repeated - 1)};
    repeat_->Run({&range.anchor, parameters_.data(), kernels_.modes.data(), z_.data()},
                 static_cast<double>(repeated - taken_));
    taken_ = repeated;
    CheckPoles(GridTime(taken_));
  }
  while (taken_ < end) TakeStep();
}

void LaneRun::CheckPoles(double time) {
  if (kernels_.poles.empty()) return;
  const std::vector<double>& surfaces = Evaluate(surfaces_, time);
  for (const int64_t pole : kernels_.poles) {
    for (int64_t k = pole * count_; k < (pole + 1) * count_; ++k) {
      if (surfaces[k] * last_surfaces_[k] < 0) doubts_[k - pole * count_] = 1;
    }
  }
  last_surfaces_ = surfaces;
}

void LaneRun::CheckDrift(double time) {
  if (first_conserved_.empty()) return;
  const std::vector<double>& values = Evaluate(conserved_, time);
  for (size_t k = 0; k < values.size(); ++k) {
    const double first = first_conserved_[k];
    if (!(std::abs(values[k] - first) <= Watchdog::kAllowedDrift * std::abs(first)))
      doubts_[k % count_] = 1;
  }
}

void LaneRun::CheckEnergy(double time) {
  if (!energy_) return;
  const std::vector<double>& values = Evaluate(*energy_, time);
  for (int32_t lane = 0; lane < count_; ++lane) {
    double& scale = energy_scales_[lane];
    scale = std::max({scale, std::abs(first_energy_[lane]), values[count_ + lane]});
    const double change = values[lane] - first_energy_[lane];
    const double drift = (*request_.system)->energy->may_lose ? change : std::abs(change);
    if (!(drift <= Watchdog::kAllowedDrift * scale)) doubts_[lane] = 1;
  }
}

void LaneRun::MeasureSizes(std::vector<double>& sizes) const {
  std::ranges::fill(sizes, 0);
  const double* state = z_.data();
  for (int64_t i = 0; i < (*request_.system)->states; ++i, state += count_) {
    for (int32_t lane = 0; lane < count_; ++lane) {
      const double size = std::abs(state[lane]);
      sizes[lane] = sizes[lane] < size ? size : sizes[lane];
    }
  }
}

// As in Watchdog::Inspect, but with a bound on the eigenvalues in place of their values.
void LaneRun::CheckGrowth(double time, bool last) {
  MeasureSizes(sizes_);
  const double growth = last ? Watchdog::kSuspectFinalGrowth : Watchdog::kSuspectGrowth;
  const double* rates = nullptr;
  for (int32_t lane = 0; lane < count_; ++lane) {
    if (sizes_[lane] <= growth * usual_sizes_[lane]) continue;
    if (std::exchange(usual_sizes_[lane], sizes_[lane]) == 0 || !Stands(lane)) continue;
    if (fastest_rate_ && rates == nullptr) rates = Evaluate(*fastest_rate_, time).data();
    double fastest = rates == nullptr ? kInfinity : 0;
    for (int64_t i = 0; rates != nullptr && i < (*request_.system)->states; ++i) {
      const double rate = rates[i * count_ + lane];
      fastest = std::isnan(rate) ? kInfinity : std::max(fastest, rate);
    }
    const double reach = std::abs(h_) * fastest;
    if (reach < kAlwaysStableReach) continue;
    if (stable_reach_ == 0) {
      stable_reach_ =
          request_.system->Cached<double>(absl::StrCat("reach of ", request_.method.name),
                                          [&] { return StableReach(request_.method); });
    }
    if (reach >= stable_reach_) doubts_[lane] = 1;
  }
}

bool LaneRun::Advance(const Slice& slice) {
  while (taken_ < steps_) {
    const int64_t before = taken_;
    TakeSteps(std::min(Watchdog::NextInspection(taken_), steps_));
    const bool last = taken_ == steps_;
    const double time = last ? until_ : GridTime(taken_);
    DoubtUnlessFinite(z_);
    CheckDrift(time);
    CheckEnergy(time);
    CheckGrowth(time, last);
    if (last) DoubtUnlessFinite(Evaluate(outputs_, time));
    if (std::ranges::find(doubts_, 0) == doubts_.end()) break;
    constexpr int64_t kStepsWorthALook = 1000;  // At the wall clock.
    if (!last && taken_ - before > kStepsWorthALook && slice.Expired()) return false;
  }
  return true;
}

double LaneRun::At(Cell cell, int32_t lane) const {
  const std::vector<double>& wide = cell.region == Region::kState    ? z_
                                    : cell.region == Region::kOutput ? outputs_.result
                                                                     : parameters_;
  return wide[cell.offset * count_ + lane] + 0.0;
}

}  // namespace hooke
