// The one driver: it owns a run's state, and does its stepping, events and sampling.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/slice.h"
#include "hooke/v1/results.pb.h"

namespace hooke {

class Driver;
struct RunRequest;

// How far to advance. Goals are absolute, so pass the same one until it is reached.
struct Goal {
  enum class Kind : uint8_t { kEnd, kTime, kSteps, kPace };

  // To the scene's `until`.
  static Goal End() { return {}; }
  // To exactly `time`. No step is cut for it: inside one, the simulation shows its dense output. So
  // the trajectory is that of a run. INVALID_ARGUMENT if `time` lies behind.
  static Goal Time(double time) { return {.kind = Kind::kTime, .time = time}; }
  // Until steps() is `total`.
  static Goal Steps(int64_t total) { return {.kind = Kind::kSteps, .steps = total}; }
  // The same as Time, for following a clock: it never passes `until`, and a time that lies behind
  // is met already.
  static Goal Pace(double time) { return {.kind = Kind::kPace, .time = time}; }

  Kind kind = Kind::kEnd;
  double time = 0;
  int64_t steps = 0;
};

enum class Progress : uint8_t {
  kUnfinished,  // The slice ran out.
  kReached,     // The goal is met.
  kEnded,       // A `stop` event fired, or End or Pace met `until`.
};

// A new value for a parameter or a state, by its name: `k`, `rest[1]`, `x'`, `a.vx`, or a whole
// list such as `rest`.
struct Change {
  std::string name;
  std::vector<double> values;
};

// Where a run stands, for others to start from. See Model::From.
struct Origin {
  double time = 0;
  double direction = 1;
  std::optional<double> until;
  std::vector<double> state;
  std::vector<double> parameters;
};

// One run of a model. Use it from one thread at a time.
class Simulation {
 public:
  // `driver` was created for `request`.
  Simulation(std::unique_ptr<Driver> driver, const RunRequest& request);
  ~Simulation();

  // Advances toward `goal` for one slice. Appends a row to `rows` for each sampling instant passed
  // (the start, each `every`, and the end), unless `rows` is null, which is faster. After ABORTED
  // the rows before the failure have been appended and the state is the last good one.
  // If it is stopped on the way to a Pace, it throws Interrupted and stands where it did before.
  // That does not hold for a refusal, which is RESOURCE_EXHAUSTED.
  absl::StatusOr<Progress> Advance(const Goal& goal, const Slice& slice, std::vector<double>* rows);

  // Appends the row for the present state. States are always finite; an output may not be.
  void AppendSample(std::vector<double>& rows);

  // The names of a row's entries: `t`, the states, then the outputs.
  std::vector<std::string> Columns() const;
  size_t row_size() const;

  // Narrows rows to `t` and the columns that match `patterns`, in which `*` matches anything.
  // INVALID_ARGUMENT if a pattern matches nothing.
  absl::Status SelectColumns(std::span<const std::string> patterns);

  // Applies all of `changes` or, with an error, none. Call it once a goal is reached, or after an
  // unfinished Advance that collected no rows or had no bound on them. Inside a step, it ends
  // the step there.
  absl::Status Set(std::span<const Change> changes);

  double time() const;
  int64_t steps() const;
  std::optional<double> until() const;
  // 1 if time runs forward, and -1 if backward.
  double direction() const;

  // The warnings raised since the last call.
  std::vector<std::string> TakeWarnings();

  // The work so far. `stream_seconds` holds the making of samples, to which a caller adds its own.
  v1::RunStats Stats();

  // The whole state, under the same condition as Set. It carries its own format version.
  std::string Save() const;
  // Whether Model::RestoreSession goes on from these bytes bit for bit.
  static bool SavedByThisBuild(const std::string& saved);
  // Under the same condition. FAILED_PRECONDITION once an event has stopped the run.
  absl::StatusOr<Origin> Present() const;

 private:
  std::unique_ptr<Driver> driver_;
  // For making the driver anew.
  const std::unique_ptr<const RunRequest> request_;
  std::vector<std::string> patterns_;
};

}  // namespace hooke
