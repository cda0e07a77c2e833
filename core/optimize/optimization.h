// Gradients and optimization through a whole simulation, as a scene's `optimize` asks.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/slice.h"
#include "core/model/model.h"
#include "hooke/v1/results.pb.h"

namespace hooke {

class CostRun;
class GradientChecker;
class Search;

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
  std::unique_ptr<CostRun> run_, beside_;
  std::unique_ptr<GradientChecker> checker_;
};

// A search for the best parameters. Use it from one thread at a time.
class Optimization {
 public:
  // INVALID_ARGUMENT if the scene has no `optimize` or no `until`. Cheap: it simulates nothing.
  static absl::StatusOr<std::unique_ptr<Optimization>> Start(std::shared_ptr<const Model> model);

  // Works until the slice or an iteration ends, and returns whether the search is over. ABORTED if
  // the starting point cannot be simulated.
  absl::StatusOr<bool> Advance(const Slice& slice);

  // The best point so far.
  v1::Optimum Best() const;

  ~Optimization();

 private:
  explicit Optimization(std::shared_ptr<const Model> model);
  absl::StatusOr<bool> Evaluate(const Slice& slice);

  std::shared_ptr<const Model> model_;
  std::unique_ptr<Search> search_;
  std::unique_ptr<CostRun> run_;
  int64_t evaluations_ = 0;
  std::vector<std::string> warnings_;  // Of the simulation at the best point.
};

}  // namespace hooke
