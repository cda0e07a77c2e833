#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "core/integrate/driver/driver.h"
#include "core/optimize/evaluate/evaluation.h"

namespace hooke {

// The cost of a fit at one point of its SearchSpace, from a run of each experiment. The runs are
// those of `hooke run`, interpolated at the measurements' times; derivatives come from forward
// sensitivities.
class FitRun final : public Evaluation {
 public:
  FitRun(std::shared_ptr<const Model> model, std::vector<double> point, Need need,
         Extent extent = {});

  absl::StatusOr<bool> Advance(const Slice& slice) override;

  // The model's value for each reading of each experiment, in order.
  const std::vector<double>& fitted() const { return fitted_; }

 private:
  // A varied parameter of the present experiment.
  struct Unknown {
    int64_t offset = 0;  // Among the system's parameters.
    size_t entry = 0;    // In the point.
  };
  struct Block {
    std::vector<Unknown> unknowns;
    Residuals residuals;
  };

  const Measurements::Experiment& experiment() const { return fit_.experiments[blocks_.size()]; }
  std::string Labelled(std::string_view message) const;
  void StartExperiment();
  absl::Status StartBatch();
  void Observe(double time, const double* state, std::vector<double>& signal);
  void Record(const Point& at, size_t end);
  absl::StatusOr<bool> AdvanceBatch(const Slice& slice);
  double WorkOfBatch() const;
  void AddLaggedProducts();
  void FinishExperiment();
  void Assemble();

  const std::shared_ptr<const Model> model_;
  const Measurements& fit_;
  const std::vector<double> point_;
  const Need need_;
  const Extent extent_;
  std::vector<double> fitted_;
  std::array<double, 5> lagged_products_ = {};  // Sums of r[i] r[i + lag] within each series.
  std::vector<Block> blocks_;                   // Of the experiments that are done.

  // The present experiment.
  std::span<const Measurements::Reading> readings_;  // Those in the window.
  Block block_;
  std::vector<double> parameters_;
  size_t first_unknown_ = 0;  // Of its present run, which has derivatives by `directions_` of them.
  int64_t directions_ = 0;
  std::unique_ptr<Driver> driver_;
  std::optional<MovingEvaluator> outputs_;
  size_t next_reading_ = 0;
  absl::Status failure_;
};

}  // namespace hooke
