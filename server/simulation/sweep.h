// Runs the members of a sweep on the scheduler's threads, and streams them in order.
#pragma once

#include <cstdint>
#include <memory>

#include "core/optimize/sweep.h"
#include "hooke/v1/simulation_service.pb.h"
#include "server/base/stream.h"

namespace hooke::server {

// Validates a request, and simulates nothing.
absl::StatusOr<std::shared_ptr<const Sweep>> PlanSweep(const v1::SweepRequest& request,
                                                       const Limits& limits);

// Runs `count` members from `first` on, in slices. The result is a *part*: a message with all their
// rows, however many, and no header.
TaskOr<v1::SweepResponse> RunSweepPart(Routine& routine, std::shared_ptr<const Sweep> sweep,
                                       int64_t first, int64_t count);

// Turns parts, which it must be given in order, into the messages of a call.
class SweepWriter {
 public:
  SweepWriter(const Sweep& sweep, Stream<v1::SweepResponse>& stream)
      : sweep_(sweep), stream_(stream) {}

  Task<> Send(Routine& routine, v1::SweepResponse part);

  // How many members have been sent.
  int64_t sent() const { return sent_; }

 private:
  const Sweep& sweep_;
  Stream<v1::SweepResponse>& stream_;
  bool started_ = false;
  int64_t sent_ = 0;
  int64_t warnings_ = 0;
};

// Runs all the members that `writer` has not sent, with as many parts under way as there are
// threads.
Task<> SweepHere(Routine& routine, std::shared_ptr<const Sweep> sweep, SweepWriter& writer);

}  // namespace hooke::server
