#include "core/optimize/optimizers/restarting.h"

#include <cmath>
#include <utility>

#include "core/expr/ir/op.h"

namespace hooke {

RestartingOptimizer::RestartingOptimizer(SearchTask task, OptimizerFactory make_descent)
    : Optimizer(std::move(task)),
      descent_(make_descent(task_)),
      make_descent_(std::move(make_descent)) {}

void RestartingOptimizer::Persist(Archive& archive) {
  Optimizer::Persist(archive);
  archive(descent_start_, descent_iterations_, descent_accuracy_);
  if (archive.restoring() && !descent_start_.empty())
    StartDescent(descent_start_, descent_iterations_, descent_accuracy_);
  archive(iterations_before_, *descent_);
}

void RestartingOptimizer::RestoreFormat1(Archive& archive) {
  descent_->Persist(archive);
  if (archive.complete()) Review();
}

void RestartingOptimizer::StartDescent(std::vector<double> start, int64_t iterations,
                                       double accuracy) {
  SearchTask task = task_;
  for (size_t k = 0; k < start.size(); ++k) {
    if (!task.logarithmic[k] && start[k] != 0) task.units[k] = std::abs(start[k]);
  }
  task.start = descent_start_ = std::move(start);
  task.iterations = descent_iterations_ = iterations;
  task.accuracy = descent_accuracy_ = accuracy;
  iterations_before_ = iterations_;
  descent_ = make_descent_(std::move(task));
}

int64_t RestartingOptimizer::IterationsLeft() const {
  return task_.iterations - (task_.iterations_given ? iterations_ : 0);
}

void RestartingOptimizer::CountIterations() {
  iterations_ = iterations_before_ + descent_->iterations();
}

double RestartingOptimizer::Random(int64_t draw, int64_t key) const {
  const uint64_t bits = MixBits(MixBits(MixBits(task_.seed + 1) + draw) + key);
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

}  // namespace hooke
