#include "core/linear/sparse_lu.h"

#include <Eigen/SparseCore>
#include <utility>
#include <vector>

// Eigen's LU has no hook, but does nearly all of its work in many small calls of this product. It
// passes pointers that are not const, so this overload takes the calls if it is declared first.
namespace Eigen::internal {
template <typename Scalar>
void sparselu_gemm(Index m, Index n, Index d, Scalar* a, Index lda, Scalar* b, Index ldb,  // NOLINT
                   Scalar* c, Index ldc);
}  // namespace Eigen::internal

#include <Eigen/SparseLU>

template <typename Scalar>
void Eigen::internal::sparselu_gemm(Index m, Index n, Index d, Scalar* a, Index lda, Scalar* b,
                                    Index ldb, Scalar* c, Index ldc) {
  hooke::PollInterruption();
  sparselu_gemm<Scalar>(m, n, d, static_cast<const Scalar*>(a), lda, static_cast<const Scalar*>(b),
                        ldb, c, ldc);
}

namespace hooke {
namespace {

// An entry of the factors is a number and at most an index, and Eigen copies an array to enlarge
// it.
constexpr double kBytesPerFactorEntry = 28;
// Copies of the matrix, and the work space of a panel of 16 columns.
constexpr double kBytesPerMatrixEntry = 24;
constexpr double kBytesPerUnknown = 500;

// Eigen stores columns, so the matrix that it factors is the transpose of ours.
Eigen::SparseMatrix<double> TransposeOfOnes(const Pattern& pattern) {
  const std::vector<double> ones(pattern.entries(), 1);
  return Eigen::Map<const Eigen::SparseMatrix<double>>(pattern.width, pattern.height(),
                                                       pattern.entries(), pattern.row_start.data(),
                                                       pattern.column.data(), ones.data());
}

class SparseLu final : public LinearSolver {
 public:
  SparseLu(const Pattern& pattern, MemoryCharge charge)
      : charge_(std::move(charge)), transposed_(TransposeOfOnes(pattern)) {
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
  const MemoryCharge charge_;
  Eigen::SparseMatrix<double> transposed_;
  Eigen::SparseLU<Eigen::SparseMatrix<double>> lu_;
  Eigen::VectorXd right_;
};

}  // namespace

FactorCost SparseLuCost(const Pattern& pattern) {
  Eigen::COLAMDOrdering<int32_t>::PermutationType position;
  Eigen::COLAMDOrdering<int32_t>()(TransposeOfOnes(pattern), position);
  const LuFill fill =
      CountLuFill(pattern, {position.indices().data(), static_cast<size_t>(position.size())});
  return {.unknowns = pattern.height(),
          .bytes = kBytesPerFactorEntry * fill.entries + kBytesPerMatrixEntry * pattern.entries() +
                   kBytesPerUnknown * pattern.height(),
          .operations = fill.operations};
}

std::unique_ptr<LinearSolver> NewSparseLu(const std::shared_ptr<const Pattern>& pattern,
                                          MemoryCharge charge) {
  return std::make_unique<SparseLu>(*pattern, std::move(charge));
}

}  // namespace hooke
