// Makes a session's simulation from the store: restores a state, and repeats the rows after it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "server/base/scheduler.h"
#include "server/store/session_store.h"

namespace hooke::server {

struct Replay {
  // Where another build's rows led that this build cannot follow.
  struct Divergence {
    // Why the simulation failed, or empty if a `stop` event ended it early.
    std::string failure;
    // The row at which that happened, and those after it.
    std::vector<store::v1::HistoryEntry> unreached;
  };

  std::unique_ptr<Simulation> simulation;
  // Whether this build wrote the stored state, and so the rows after it. The bits are then the
  // same.
  bool exact = false;
  // The time and the size of the stored state.
  double start_time = 0;
  size_t state_bytes = 0;
  // How many rows were repeated, and the position after them.
  int64_t rows = 0;
  int64_t next_position = 0;
  // The time of the last row that was read, which lies past the limit if any does.
  double last_time = 0;
  std::optional<Divergence> divergence;
  // Whether a `stop` event ended the other build's simulation, and has not ended this one.
  bool missed_stop = false;
};

// Replays the session `name`, whose scene `model` was built from: every row, or those that have not
// passed `limit`. INVALID_ARGUMENT, for the field `to`, if `limit` lies before the history.
TaskOr<Replay> ReplayHistory(Routine& routine, const Model& model, SessionStore& store,
                             const std::string& name, std::optional<double> limit);

// What to tell a user about a replay to the history's end. Empty unless it computed another build's
// steps again.
std::string DescribeRecomputation(const Replay& replay);

}  // namespace hooke::server
