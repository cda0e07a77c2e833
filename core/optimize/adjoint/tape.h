// A stretch of a run, as the list of what happened in it, with all that reversing it needs.
//
// Times are differentiated like states. The run is always at some instant, which may move with the
// parameters: a point of the grid, an event's time, or a crossing. A step leads from one to the
// next, and a move of no length leads between two that coincide. So the gradient of fixed steps is
// exact through events too. Adaptive steps lie between fixed instants.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "core/integrate/run/recorder.h"
#include "core/optimize/adjoint/pullbacks.h"

namespace hooke {

// Which times of a system the varied parameters can move.
struct ActiveTimes {
  ActiveTimes(const Definition& system, const ActivityAnalysis& activity);

  bool Moves(const Cause& cause) const;
  bool Any() const;

  std::array<std::vector<bool>, 3> causes;  // By Cause::Kind.
  bool step_size = false;
  bool grid = false;
};

class Tape final : public Recorder {
 public:
  struct Entry {
    enum class Kind : uint8_t {
      kInitial,
      kStep,
      kBatch,    // Of `count` steps. `data` is its StepRange, and `path` has their records.
      kInstant,  // Instant `number` is at `cause`, or else is the present one. `data` is the
                 // velocity.
      kMove,     // To instant `number`, at the velocity in `data`.
      kEvent,    // Event `number` at `row`. `data` has `count` pairs of an offset and its old
                 // parameter.
      kNormalize,
      kPeak,        // Peak `number`.
      kPeakWithin,  // The same at `t` in a step, where the state is `data`.
    };

    Kind kind = Kind::kStep;
    bool sliding = false;
    bool restarts = false;  // Whether the method's memory was set up for the step.
    bool anchors = false;   // Whether the grid starts with the step.
    bool cut = false;       // Whether the step is left at `t`, where the state is `data`.
    double t = 0;
    // Positions among the tape's numbers.
    int64_t z = 0, modes = 0, solved = 0, data = 0, path = 0;
    int64_t number = 0, row = 0, count = 0;
    StepPullback* pullback = nullptr;
    std::array<double, 3> step = {};  // The first members of a Step.
    double grid = 0;                  // The point of the grid that the step ends on, if not 0.
    std::optional<Cause> cause;       // Or what ends it.
  };

  // It is full at about `bytes`. `plain` is the system without sensitivities.
  Tape(const System& plain, const Reversal& reversal, const ActiveTimes& active_times,
       size_t bytes);

  // Empties it, between two calls of Driver::Advance. It then starts where the run is.
  void Clear();
  // The driver returns once the run has accepted this many steps.
  void StopAt(int64_t accepted) { stop_at_ = accepted; }
  bool full() const { return Space() <= 0; }
  // Whether something has happened that it cannot describe.
  bool broken() const { return broken_; }
  // Notices any change since the last entry, and returns the position of the present `z`.
  int64_t Snapshot();

  const std::vector<Entry>& entries() const { return entries_; }
  double* At(int64_t position) { return numbers_.get() + position; }
  int64_t size() const { return size_; }  // Of `z`.

  void Attach(const Run& run) override;
  void Started() override;
  int64_t Room() const override;
  void Leaving() override;
  void Stepped(PendingStep& pending) override;
  bool TakeBatch(Stepper& stepper, const StepRange& range, const Step& first, double* z) override;
  void CommitBatch() override;
  int64_t InstantOf(const Cause& cause) override;
  void Follow(int64_t instant) override;
  void Firing(size_t event, int64_t row) override;
  void Fired() override;
  void Normalizing() override;
  void Peak(int64_t k) override;
  void PeakWithin(int64_t k, PendingStep& pending, double time) override;

 private:
  int64_t Space() const;
  int64_t Allocate(int64_t count);
  // Keeps `count` values, without the sensitivities that may lie between them.
  int64_t Keep(const double* values, int64_t count);
  int64_t KeepModes(const double* modes);
  int64_t Velocity();
  Entry Here(Entry::Kind kind);
  Entry StepTo(PendingStep& pending, std::optional<double> time);
  StepPullback* PullbackOf(const Scheme* scheme);

  const System& plain_;
  const Reversal& reversal_;
  const ActiveTimes& active_times_;
  const size_t bytes_;
  const Run* run_ = nullptr;
  std::optional<MovingEvaluator> rates_;
  int64_t width_ = 1;  // Of each state in the run, with its sensitivities.
  int64_t size_ = 0;
  int64_t per_step_ = 0;                              // The most numbers that a step takes.
  std::array<std::list<StepPullback>, 2> pullbacks_;  // The second are for sliding.

  std::vector<Entry> entries_;
  std::unique_ptr<double[]> numbers_;  // NOLINT(modernize-avoid-c-arrays): it starts uninitialized.
  int64_t used_ = 0, capacity_ = 0;
  int64_t first_step_ = 0;
  int64_t stop_at_ = std::numeric_limits<int64_t>::max();
  bool broken_ = false;

  int64_t z_ = -1, modes_ = -1;  // The last that were kept.
  int64_t instant_ = kFixedInstant;
  int64_t instants_ = 0;
  std::optional<size_t> open_step_;  // One that was shortened, and whose cause is not yet known.
  std::optional<int64_t> slope_;     // Of the interpolant, where a step was just cut.
  std::optional<int64_t> crossed_;   // The switch that it was cut at.
  bool restarts_ = false;
  double anchor_ = 0, h_ = 0;
  bool excused_ = false;  // Whether the state is known to have changed since `z_`.
  size_t firing_ = 0;
  Entry batch_;
  std::vector<double> parameters_;  // Before the event that is firing.
};

}  // namespace hooke
