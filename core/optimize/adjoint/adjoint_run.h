// The gradient of a cost by any number of parameters, from one run forward and one in reverse.
//
// A long run does not fit on one tape. It leaves checkpoints, and each stretch is run again from
// one of them when its turn comes. If they would be too many, every second one is dropped, and the
// longer stretches between them are split in the same way.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/integrate/driver/driver.h"
#include "core/optimize/adjoint/reverse_sweep.h"

namespace hooke {

inline constexpr size_t kTapeBytes = 8 << 20;

class AdjointRun {
 public:
  enum class Status : uint8_t {
    kUnfinished,
    kEnded,  // The run forward has just ended: its cost is known, and it is still there to look at.
    kDone,
    kNotFinite,
    kUnsuited,  // The method or the model does something that cannot be reversed.
  };

  // `request` runs `plain` or, with an adaptive method, `plain` with sensitivities, which then keep
  // the steps short enough for the gradient. `varied` are offsets among the parameters.
  AdjointRun(const System& plain, RunRequest request, std::span<const int64_t> varied,
             Guards guards, size_t tape_bytes = kTapeBytes);

  // Whether the varied parameters can move the time of any step, switch or event.
  static bool MovesTimes(const System& plain, std::span<const int64_t> varied);

  // Works for one slice. ABORTED if the simulation fails. May throw LimitExceeded.
  absl::StatusOr<Status> Advance(const Slice& slice);

  Driver& driver() { return *driver_; }
  double cost() const { return cost_; }
  const ReverseSweep& sweep() const { return sweep_; }

 private:
  struct Plan;

  static const Plan& PlanFor(const System& plain, std::span<const int64_t> varied);
  absl::Status StartPass();
  void TurnOver();
  absl::StatusOr<Status> Record(const Slice& slice);

  const System& plain_;
  RunRequest request_;
  const size_t tape_bytes_;
  const Plan& plan_;
  const Reversal reversal_;
  ReverseSweep sweep_;
  double cost_ = 0;

  // A pass runs from the last checkpoint to `target_`, and leaves its last stretch on the tape.
  std::optional<Tape> tape_;
  std::unique_ptr<Driver> driver_;
  bool reversing_ = false;
  std::optional<int64_t> target_;  // In accepted steps. The first pass runs to the end.
  int64_t stretch_start_ = 0;
  struct Checkpoint {
    int64_t accepted = 0;
    std::string snapshot;
  };
  std::vector<Checkpoint> checkpoints_;
  size_t inherited_ = 0;  // Checkpoints from earlier passes.
  int64_t stretches_ = 0;
  int64_t spacing_ = 1;  // Stretches from one checkpoint to the next.
};

}  // namespace hooke
