// The loop behind a Simulation, for the parts of the core that need more than its public face.
//
// driver.cc advances toward a goal, step.cc lists the stages of one step, set.cc changes a run
// from outside, and checkpoint.cc saves and restores it.
#pragma once

#include <memory>
#include <vector>

#include "core/base/stopwatch.h"
#include "core/integrate/contact/impacts.h"
#include "core/integrate/driver/step_loop.h"
#include "core/integrate/events/event_iteration.h"
#include "core/integrate/run/changes.h"
#include "core/integrate/run/portable_state.h"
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
  // What the run shows in place of its RunState, until it moves on.
  struct Shown {
    double time = 0;
    std::vector<double> state;
    std::vector<double> outputs;  // As they were saved, or empty.
  };

  // ABORTED if these parameters give no valid start.
  static absl::StatusOr<std::unique_ptr<Driver>> Create(RunRequest request);

  // See Simulation.
  absl::StatusOr<Progress> Advance(const Goal& goal, const Slice& slice, std::vector<double>* rows);
  absl::Status Set(std::span<const Change> changes);
  std::string Save();
  // Requires a driver that has not started.
  absl::Status Restore(const std::string& saved);
  std::vector<std::string> TakeWarnings() { return std::exchange(run_.warnings, {}); }
  v1::RunStats Stats();

  // The time and the state that the run shows, which may lie inside a pending step.
  double time() const { return shown_ ? shown_->time : run_.state().now; }
  std::span<const double> state() const;
  void AppendSample(std::vector<double>& rows);

  // The state of every part, as bytes that only this build can read. While a step is pending, it is
  // that from before the step, which Resume leaves to be taken again.
  std::string Snapshot();
  // Goes on from a snapshot of a run of the same request.
  absl::Status Resume(std::string_view snapshot);

  // Where the run stands, for a new driver of the same request to return to. It costs about one
  // copy of the state, which is much less than Save does.
  struct Bookmark {
    std::string snapshot;
    std::optional<Shown> shown;
  };
  Bookmark PlaceBookmark() { return {Snapshot(), shown_}; }
  absl::Status ReturnTo(Bookmark bookmark);

  // Once the run has ended: the cost, and then its derivative along each direction. Call it once.
  std::vector<double> FinalCost();

  // Samples at `times`, which must outlive the driver, and at the two ends. Call it before Advance.
  void SampleAt(std::span<const double> times) { samples_ = Clock(times, run_.settings.timeline); }

  const Run& run() const { return run_; }
  Sampler& sampler() { return sampler_; }
  std::optional<double> drift() const { return watchdog_.drift(); }

 private:
  Driver(RunRequest request, Run run);

  // driver.cc
  EventTimeSensitivity SensitivityOf(Setting setting);
  absl::Status Initialize();
  absl::Status Start(std::vector<double>* rows);
  static bool HasTime(const Goal& goal) {
    return goal.kind == Goal::Kind::kTime || goal.kind == Goal::Kind::kPace;
  }
  bool Meets(const Goal& goal) const;
  // The instant that the next step may not pass. No time to reach has a say in it.
  double StopFor(const Goal& goal) const;
  void Show(double time);
  // Whether what is shown lies inside a step that is not committed.
  bool ShowsAhead() const {
    return shown_ && run_.settings.timeline.Before(run_.state().now, shown_->time);
  }
  bool SampleInside(double end, const Slice& slice, std::vector<double>& rows);
  void SampleHere(std::vector<double>* rows);
  absl::Status TakeBatch(const Goal& goal, bool sampled, int64_t most);
  bool TimeIsUp(const Slice& slice);

  // step.cc
  absl::Status BeginStep(const Goal& goal);
  absl::Status FinishStep();
  bool MayEndInside(const Goal& goal) const;
  void Commit();
  void ProjectContactVelocities(const PendingStep& step);
  absl::Status HandleEvents(const PendingStep& step, bool suspension_changed, Impacts::Gaps& gaps);
  Impacts::Gaps ContactGaps() { return impacts_ ? impacts_->Prepare() : Impacts::Gaps(); }
  // See Impacts::Resolve.
  absl::Status ResolveImpacts(bool disturbed, Impacts::Gaps before = {});
  void AfterEvents(double size_before);
  bool AtUntil() const;
  absl::Status Inspect(bool last);

  // observations.cc
  struct Observation {
    double time = 0;
    std::vector<int64_t> crossed;
  };
  // The next instant inside the pending step at which an event that only looks may fire.
  std::optional<Observation> NextObservation();
  absl::Status Observe(const Observation& observation);

  // set.cc
  // After Resume: takes the step that is shown again.
  absl::Status CatchUp();
  // Ends the pending step at what is shown, and commits it.
  absl::Status TruncateAtShown();
  absl::Status Apply(std::span<const CellValue> values);

  // checkpoint.cc
  void Persist(Archive& archive);
  void Restart(const PortableState& saved);

  const std::shared_ptr<const System> system_;
  Run run_;
  Tolerance tolerance_;
  ModeKeeper modes_;
  Watchdog watchdog_;
  ChatterGuard chatter_;
  StepLoop steps_;
  TimeEvents time_events_;
  Saltation saltation_;
  RunningMaxima maxima_;
  ChaosWatch chaos_;
  EventIteration events_;
  std::optional<Impacts> impacts_;
  Sampler sampler_;

  const bool has_observers_;
  double observed_until_ = 0;  // In the pending step.
  int idle_observations_ = 0;  // In a row, in that step.
  bool started_ = false;
  bool pending_ = false;     // Whether the step loop holds a step.
  std::string before_step_;  // A snapshot from before that step, if a goal may lie inside it.
  std::optional<Shown> shown_;
  absl::Status failure_;  // Of a committed step. It stands until the run is changed.

  Clock samples_;
  double next_sample_ = 0;  // A tick of `samples_`.
  std::optional<double> last_sampled_;
  double next_event_ = 0;

  int64_t steps_per_look_ = 1;  // At the wall clock.
  int64_t steps_since_look_ = 0;
  std::chrono::steady_clock::time_point last_look_;
  TimeSheet times_;
  Work work_;
  int64_t switches_ = 0;
};

}  // namespace hooke
