// How many digits of a run hold, by comparing its samples with those of a much more accurate run.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/slice.h"
#include "core/model/model.h"
#include "core/system/system.h"

namespace hooke {

class Driver;

// The accurate run, its *reference*, keeps pace with the checked one, so memory does not grow with
// their length. Use it from one thread at a time.
class RunChecker {
 public:
  // `model` is that of `scene`, and `columns` are those of the run to check, from `t` on.
  static absl::StatusOr<std::unique_ptr<RunChecker>> Start(const v1::Scene& scene,
                                                           const Model& model,
                                                           std::vector<std::string> columns,
                                                           const Limits& limits);
  ~RunChecker();

  // Takes the run's next rows. `ended` says that there are no more.
  void Add(std::span<const double> rows, bool ended);
  // Works for one slice, and returns whether it has caught up with the rows.
  absl::StatusOr<bool> Advance(const Slice& slice);
  // Once it has caught up with a run that has ended.
  v1::RunCheck Result() const;

 private:
  struct Column {
    size_t position = 0;  // In the reference's rows.
    Cell cell;
    size_t group = 0;  // Among the layout's columns.
    double first = 0;
    // The largest sizes so far: in the run, in the reference, and of their difference.
    double size = 0;
    double true_size = 0;
    double error = 0;
    std::optional<double> lost_time;
  };

  RunChecker(std::unique_ptr<Driver> reference, std::vector<std::string> names);
  // Samples the reference around the first waiting row, and returns whether that is done.
  absl::StatusOr<bool> Probe(const Slice& slice);
  void CompareRow();
  // Whether a column is only the run's error around a true value of 0.
  bool IsZero(const Column& column) const;

  const std::unique_ptr<Driver> reference_;
  const std::vector<std::string> names_;
  std::string how_;          // Such as "at rtol 1e-11".
  double error_factor_ = 1;  // From a difference between the runs to the checked one's error.
  std::vector<Column> columns_;
  // The largest sizes so far in the reference: of each group's columns, and of each output's terms.
  std::vector<double> group_sizes_, term_sizes_;
  std::vector<size_t> group_of_;  // For each of the reference's columns after `t`.
  Evaluator rounding_scales_;

  std::deque<double> waiting_;  // Rows that are not yet compared.
  bool ended_ = false;
  std::optional<double> last_time_;  // Of the last row that was.
  // The reference's rows a little before the first waiting row's time, at it, and a little after.
  std::vector<std::vector<double>> probes_;
  absl::Status failure_;  // Of the reference.
};

}  // namespace hooke
