// The loop behind a Simulation, for the parts of the core that need more than its public face.
#pragma once

#include <memory>
#include <vector>

#include "core/base/stopwatch.h"
#include "core/integrate/contact/impacts.h"
#include "core/integrate/driver/step_loop.h"
#include "core/integrate/events/event_iteration.h"
#include "core/integrate/run/sampler.h"
#include "core/integrate/simulation.h"

namespace hooke {

struct RunRequest {
  std::shared_ptr<const System> system;
  Method method;
  bool locate_switches = true;
  std::vector<double> parameters;     // Empty for those of the system.
  std::vector<std::string> warnings;  // About the scene.
  // For comparisons: multiplies the fixed step or the tolerances, and replaces the sampling
  // interval.
  double refinement = 1;
  std::optional<double> every;
  Recorder* recorder = nullptr;  // It must outlive the driver.
};

// Its members may throw LimitExceeded. Use it from one thread at a time.
class Driver {
 public:
  // ABORTED if these parameters give no valid start.
  static absl::StatusOr<std::unique_ptr<Driver>> Create(RunRequest request);

  // See Simulation.
  absl::StatusOr<Progress> Advance(const Goal& goal, const Slice& slice, std::vector<double>* rows);
  absl::Status Set(std::span<const Change> changes);
  absl::Status Restore(const std::string& saved);
  // The same, from the state of a run of the same request between two calls of Advance.
  absl::Status Resume(const RunState& state);
  std::vector<std::string> TakeWarnings() { return std::exchange(run_.warnings, {}); }
  v1::RunStats Stats();

  // Once the run has ended: the cost, and then its derivative along each direction. Call it once.
  std::vector<double> FinalCost();

  // Samples at `times`, which must outlive the driver, and at the two ends. Call it before Advance.
  void SampleAt(std::span<const double> times) { samples_ = Clock(times, run_.settings.timeline); }

  const Run& run() const { return run_; }
  Sampler& sampler() { return sampler_; }
  std::optional<double> drift() const { return watchdog_.drift(); }

 private:
  Driver(RunRequest request, Run run);

  Moment MomentOf(Setting setting);
  absl::Status Resumed();
  absl::Status Initialize();
  absl::Status Start(std::vector<double>* rows);
  absl::StatusOr<std::optional<double>> StopFor(const Goal& goal);
  bool SampleInside(const Slice& slice, std::vector<double>& rows);
  void SampleHere(std::vector<double>* rows);
  void Sprint(const Goal& goal, double limit, int64_t most);
  absl::Status Land();
  absl::Status Inspect(bool last);
  // See Impacts::Settle.
  absl::Status Touch(bool disturbed, Impacts::Gaps before = {});
  Impacts::Gaps PrepareContact() { return impacts_ ? impacts_->Prepare() : Impacts::Gaps(); }
  absl::Status CountCut();
  absl::StatusOr<Progress> End(std::vector<double>* rows);
  bool TimeIsUp(const Slice& slice);

  const std::shared_ptr<const System> system_;
  Run run_;
  ModeKeeper modes_;
  Watchdog watchdog_;
  Strider strider_;
  Agenda agenda_;
  TimeShift shift_;
  PeakKeeper peaks_;
  ChaosWatch chaos_;
  InstantHandler instants_;
  std::optional<Impacts> impacts_;
  Sampler sampler_;

  Clock samples_;
  double next_sample_ = 0;  // A tick of `samples_`.
  std::optional<double> last_sampled_;
  double next_event_ = 0;
  bool in_stride_ = false;  // Whether a step is taken whose samples are not all out.
  absl::Status failed_instant_;

  int64_t steps_per_look_ = 1;  // At the wall clock.
  int64_t steps_since_look_ = 0;
  std::chrono::steady_clock::time_point last_look_;
  TimeSheet times_;
  Work work_;
  int64_t switches_ = 0;
};

}  // namespace hooke
