// What the driver tells to whoever will differentiate a run in reverse.
#pragma once

#include <cstdint>

#include "core/integrate/run/pending_step.h"

namespace hooke {

// What decides the time of an instant.
struct Cause {
  enum class Kind : uint8_t { kSetting, kSchedule, kSurface };

  Kind kind = Kind::kSetting;
  int64_t entry = 0;  // Among the results of the function of that name.
  double ticks = 0;   // As in TimeEvents::Occurrence.
};

// Stands for every instant whose time does not depend on the varied parameters.
inline constexpr int64_t kFixedInstant = -1;
// Stands for the instant that the run is following already.
inline constexpr int64_t kPresentInstant = -2;

// A change to the state that is not announced here is noticed, and the recording is given up.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // Before anything else, and once the state has its initial values.
  virtual void Attach(const Run& run) = 0;
  virtual void Started() = 0;

  // How many more steps the driver may take before it returns.
  virtual int64_t Room() const = 0;

  // Before a step is taken, and before it is committed.
  virtual void Leaving() = 0;
  virtual void Stepped(PendingStep& pending) = 0;
  // Does what Stepper::Repeat does, or else returns false. The steps count from CommitBatch on.
  virtual bool TakeBatch(Stepper& stepper, const StepRange& range, const Step& first,
                         double* z) = 0;
  virtual void CommitBatch() = 0;

  // A number for the present instant, which `cause` has brought about. It lasts until the next
  // step.
  virtual int64_t InstantOf(const Cause& cause) = 0;
  // What comes next happens at `instant`, wherever the parameters move that.
  virtual void Follow(int64_t instant) = 0;

  // Before an event's changes, and after them and those of the parameters that follow others.
  virtual void Firing(size_t event, int64_t row) = 0;
  virtual void Fired() = 0;

  // Before quaternions are brought to length 1 between two steps.
  virtual void Normalizing() = 0;

  // Peak k takes its present value, or that at a time in a step which is not yet announced.
  virtual void Peak(int64_t k) = 0;
  virtual void PeakWithin(int64_t k, PendingStep& pending, double time) = 0;
};

}  // namespace hooke
