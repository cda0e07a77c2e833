// Runs of one scene for every point of a grid.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/slice.h"
#include "core/base/spacing.h"
#include "core/model/model.h"
#include "core/system/layout.h"

namespace hooke {

class Driver;
class LaneRun;

// One dimension of a grid: a parameter, or a state's starting value. See hooke.v1.SweepAxis.
struct SweepAxis {
  std::string name;
  std::vector<double> values;  // Or else the three below.
  double from = 0;
  double to = 0;
  int64_t count = 0;
};

// A validated sweep. Immutable, so any number of threads may run parts of it.
class Sweep {
 public:
  // The last axis changes fastest. `columns` narrows the samples as in Simulation::SelectColumns.
  // INVALID_ARGUMENT, which has a place only if the fault is the scene's.
  static absl::StatusOr<std::shared_ptr<const Sweep>> Plan(const v1::Scene& scene,
                                                           std::vector<SweepAxis> axes,
                                                           std::span<const std::string> columns,
                                                           const Limits& limits = {});

  int64_t members() const { return members_; }
  // The axes, and then the last sample from `t` on.
  const std::vector<std::string>& columns() const { return columns_; }
  // About the scene, and so about every member.
  const std::vector<std::string>& warnings() const;

 private:
  friend class SweepPart;

  struct Axis {
    double operator[](int64_t member) const;

    SweepAxis given;
    Spacing spacing;
    int64_t stride = 1;  // Members from one of its values to the next.
    bool is_start = false;
    bool in_scene =
        false;  // Whether the scene has a field for it, as an entry of a formula has not.
    // The values that need no model of their own, and where the shared one takes them.
    double least = kInfinity;
    double most = -kInfinity;
    int64_t offset = 0;
    std::optional<int64_t> set_flag;
  };

  Sweep(v1::Scene scene, const Limits& limits) : scene_(std::move(scene)), limits_(limits) {}

  absl::Status AddAxis(SweepAxis given, const Model& plain);
  absl::Status ShareModel(const std::shared_ptr<const Model>& plain);
  void FindRange(Axis& axis, double own) const;
  absl::Status ChooseColumns(std::span<const std::string> patterns);
  // The model of the scene with a member's values written into it.
  absl::StatusOr<std::shared_ptr<const Model>> OwnModel(int64_t member) const;

  const v1::Scene scene_;
  const Limits limits_;
  std::vector<Axis> axes_;
  int64_t members_ = 1;
  std::shared_ptr<const Model> model_;  // Takes the axes as parameters.
  std::vector<std::string> patterns_;
  std::vector<std::string> columns_;
  std::vector<Cell> cells_;  // Of the columns after `t`, in `model_`. Empty if no member shares it.
};

// What some members of a sweep gave, in order.
struct SweepRows {
  struct Note {
    int64_t member = 0;
    std::string text;
  };

  std::vector<double> values;  // A row for each. That of a failure is NaN from `t` on.
  std::vector<Note> failures;
  std::vector<Note> warnings;
};

// Runs `count` members from `first` on, several at a time where the model allows. Each gets the
// bits of its single run. Use it from one thread at a time.
class SweepPart {
 public:
  SweepPart(std::shared_ptr<const Sweep> sweep, int64_t first, int64_t count);
  ~SweepPart();

  // Works for one slice, and returns whether all the rows are there.
  bool Advance(const Slice& slice);

  SweepRows& rows() { return rows_; }
  // How many members took their results from the lanes of a vector.
  int64_t members_in_lanes() const { return in_lanes_; }

  // A multiple of this many members leaves no lane idle.
  static int64_t Grain(const Sweep& sweep);

 private:
  std::span<double> RowOf(int64_t member);
  void StartBlock();
  void FinishBlock();
  absl::Status StartMember(int64_t member);
  absl::StatusOr<bool> AdvanceMember(int64_t member, const Slice& slice);
  void TakeOwnSample(int64_t member, const std::vector<double>& sample);
  bool Shares(int64_t member);

  const std::shared_ptr<const Sweep> sweep_;
  const int64_t first_, end_;
  SweepRows rows_;
  int64_t
      next_;  // The first member of the block in the lanes, or else the first that is not begun.
  std::unique_ptr<LaneRun> lanes_;
  bool in_block_ = false;
  int64_t in_lanes_ = 0;
  std::vector<int64_t> singles_;  // The members that wait for a driver, last first.
  std::unique_ptr<Driver> driver_;
};

}  // namespace hooke
