// Time events: those that follow the clock, and so are known before the step that ends on them.
#pragma once

#include <vector>

#include "core/integrate/run/run.h"

namespace hooke {

// It keeps no count of what has fired: all follows from the time and the parameters.
class TimeEvents {
 public:
  struct Occurrence {
    size_t event = 0;
    int64_t row = 0;
    // Where its time is among the results of Definition::schedule, or -1 if that is a constant.
    int64_t entry = -1;
    double ticks = 0;  // Signed intervals after that time, for an `every`.
  };

  explicit TimeEvents(const Run& run)
      : run_(run), schedule_(run.system, "schedule", run.system->schedule) {}

  // Reads the times from the parameters. Fails if an interval is not positive.
  absl::Status Read();

  // The first instant after the present one, or Timeline::Never.
  double Next() const { return NextAfter(run_.state().now, true); }
  // The same after `now`, with or without the events that only look.
  double NextAfter(double now, bool with_observers) const;
  // What is due at present, in the order of the events.
  std::vector<Occurrence> Due() const;
  // The derivative of an occurrence's time along each direction.
  std::vector<double> ShiftOf(const Occurrence& occurrence) const;

 private:
  double Entry(int64_t entry, int64_t part = 0) const {
    return entries_[entry * (run_.system->directions + 1) + part];
  }

  const Run& run_;
  Evaluator schedule_;
  std::vector<double> entries_;
  std::vector<Clock> clocks_;
};

}  // namespace hooke
