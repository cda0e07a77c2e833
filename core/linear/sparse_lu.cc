#include "core/linear/sparse_lu.h"

#include <Eigen/SparseLU>
#include <vector>

namespace hooke {
namespace {

// Eigen stores columns, so the matrix that it factors is the transpose of ours.
class SparseLu final : public LinearSolver {
 public:
  explicit SparseLu(const Pattern& pattern) {
    const std::vector<double> ones(pattern.entries(), 1);
    transposed_ = Eigen::Map<const Eigen::SparseMatrix<double>>(
        pattern.width, pattern.height(), pattern.entries(), pattern.row_start.data(),
        pattern.column.data(), ones.data());
    lu_.analyzePattern(transposed_);
  }

  bool Factor(const double* values) override {
    transposed_.coeffs() = Eigen::Map<const Eigen::ArrayXd>(values, transposed_.nonZeros());
    if (!transposed_.coeffs().allFinite()) return false;
    lu_.factorize(transposed_);
    return lu_.info() == Eigen::Success;
  }

  void Solve(std::span<double> x, bool transpose) override {
    Eigen::Map<Eigen::VectorXd> vector(x.data(), std::ssize(x));
    right_ = vector;
    if (transpose) {
      vector = lu_.solve(right_);
    } else {
      vector = lu_.transpose().solve(right_);
    }
  }

 private:
  Eigen::SparseMatrix<double> transposed_;
  Eigen::SparseLU<Eigen::SparseMatrix<double>> lu_;
  Eigen::VectorXd right_;
};

}  // namespace

std::unique_ptr<LinearSolver> NewSparseLu(const std::shared_ptr<const Pattern>& pattern) {
  return std::make_unique<SparseLu>(*pattern);
}

}  // namespace hooke
