#pragma once

#include <memory>
#include <vector>

#include "core/optimize/optimizers/optimizer.h"

namespace hooke {

// A search that is made of descents: runs of a local optimizer, one after another. The first is
// that optimizer on the task itself.
class RestartingOptimizer : public Optimizer {
 public:
  const std::vector<double>& wanted() const override { return descent_->wanted(); }
  Need need() const override { return descent_->need(); }
  void Persist(Archive& archive) override;
  // Format 1 holds the first descent alone.
  void RestoreFormat1(Archive& archive) final;

 protected:
  RestartingOptimizer(SearchTask task, OptimizerFactory make_descent);

  // Call it after the descent has been given an outcome.
  virtual void Review() = 0;

  // Replaces the descent by one whose units are the sizes of `start`.
  void StartDescent(std::vector<double> start, int64_t iterations, double accuracy);
  // The most that a descent which starts now may take.
  int64_t IterationsLeft() const;
  // Adds the descent's new iterations to the search's.
  void CountIterations();
  // A number in [0, 1) that depends only on the task's seed and on the arguments.
  double Random(int64_t draw, int64_t key) const;

  std::unique_ptr<Optimizer> descent_;

 private:
  const OptimizerFactory make_descent_;
  // What the descent was started with. Empty for the first.
  std::vector<double> descent_start_;
  int64_t descent_iterations_ = 0;
  double descent_accuracy_ = 0;
  int64_t iterations_before_ = 0;
};

}  // namespace hooke
