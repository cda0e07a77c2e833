// Gradients and optimization through a whole simulation, as a scene's `optimize` asks.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/slice.h"
#include "core/model/model.h"
#include "hooke/v1/results.pb.h"

namespace hooke {

class Evaluation;
class FailureCause;
class FitRun;
class GradientChecker;
class Optimizer;
class SearchSpace;

// The cost and its gradient at the scene's parameters. Use it from one thread at a time.
class GradientRun {
 public:
  // INVALID_ARGUMENT if the scene has no `optimize` or no `until`. With `check`, the gradient is
  // compared with finite differences.
  static absl::StatusOr<std::unique_ptr<GradientRun>> Start(std::shared_ptr<const Model> model,
                                                            bool check = false);

  // Works for one slice, and returns whether the result is ready.
  absl::StatusOr<bool> Advance(const Slice& slice);

  v1::Gradient Result() const;

  ~GradientRun();

 private:
  GradientRun(std::shared_ptr<const Model> model, bool check);
  absl::StatusOr<bool> Check(const Slice& slice);

  std::shared_ptr<const Model> model_;
  bool check_;
  std::unique_ptr<const SearchSpace> space_;
  std::unique_ptr<Evaluation> evaluation_;
  std::unique_ptr<Evaluation> beside_;  // At a point that the checker asks for.
  std::unique_ptr<GradientChecker> checker_;
  std::unique_ptr<FailureCause> cause_;  // Once the run has failed.
};

// A search for the best parameters. Use it from one thread at a time.
class Optimization {
 public:
  // INVALID_ARGUMENT if the scene has no `optimize` or no `until`. Cheap: it simulates nothing.
  static absl::StatusOr<std::unique_ptr<Optimization>> Start(std::shared_ptr<const Model> model);

  // Works until the slice or an iteration ends, and returns whether the search is over. ABORTED if
  // the starting point cannot be simulated, and the search finds no other that can.
  absl::StatusOr<bool> Advance(const Slice& slice);

  // The best point so far. That of a fit has standard errors and residuals once the search is over.
  v1::Optimum Best() const;

  // The progress so far, but for an evaluation that is under way. Later releases restore it too,
  // but only the same one, on the same family of processors, goes on with the same bits.
  std::string Save() const;
  // Continues, bit for bit, from what Save gave for the same scene. Call it before Advance. After
  // DATA_LOSS, for bytes that are damaged or are not its own, it still stands at the start.
  absl::Status Restore(std::string_view saved);

  ~Optimization();

 private:
  explicit Optimization(std::shared_ptr<const Model> model);
  std::unique_ptr<Optimizer> NewOptimizer() const;
  uint64_t Fingerprint(uint64_t format) const;
  absl::StatusOr<bool> Evaluate(const Slice& slice);
  absl::StatusOr<bool> Report(const Slice& slice);
  bool Over() const;

  const std::shared_ptr<const Model> model_;
  const std::unique_ptr<const SearchSpace> space_;
  const double accuracy_;
  std::unique_ptr<Optimizer> optimizer_;
  std::unique_ptr<Evaluation> evaluation_;
  int64_t evaluations_ = 0;
  std::vector<std::string> warnings_;  // Of the simulation at the best point.
  absl::Status first_failure_;
  std::unique_ptr<FailureCause> cause_;  // Once the search has ended without a point.
  bool report_has_errors_ = true;        // Whether the run for `report_` takes derivatives.
  std::unique_ptr<FitRun> report_run_;
  std::optional<v1::Optimum> report_;
};

}  // namespace hooke
