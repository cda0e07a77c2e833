#include "core/optimize/problem/least_squares.h"

#include <cminpack.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/execution.h"
#include "core/base/numbers.h"

namespace hooke {
namespace {

// A column with less than this share in a dependence is clear of it, but for rounding.
constexpr double kLeastShare = 1e-5;

}  // namespace

double EuclideanNorm(std::span<const double> values) {
  return enorm(static_cast<int>(values.size()), values.data());
}

double InnerProduct(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Residuals Compressed(Residuals residuals, size_t columns) {
  if (residuals.rows() <= columns + 1) return residuals;
  Residuals result{.values = std::vector<double>(columns + 1),
                   .jacobian = std::vector<double>((columns + 1) * columns),
                   .data_norm = residuals.data_norm};
  const int n = static_cast<int>(columns);
  std::vector<double> row(columns);
  std::vector<double> cosines(columns);
  std::vector<double> sines(columns);
  for (size_t i = 0; i < residuals.rows(); ++i) {
    PollInterruption();
    for (size_t k = 0; k < columns; ++k) row[k] = residuals.Column(k)[i];
    // It leaves in the residual the part that no column explains.
    rwupdt(n, result.jacobian.data(), n + 1, row.data(), result.values.data(), &residuals.values[i],
           cosines.data(), sines.data());
  }
  result.values.back() = EuclideanNorm(residuals.values);
  return result;
}

ColumnFactors::ColumnFactors(const Residuals& residuals, std::vector<size_t> columns,
                             double tolerance)
    : columns_(std::move(columns)),
      size_(static_cast<int>(columns_.size())),
      norms_(size_),
      pivots_(size_),
      r_(columns_.size() * columns_.size()),
      rotated_(residuals.values) {
  if (size_ == 0) return;
  const size_t rows = std::max(residuals.rows(), columns_.size());
  rotated_.resize(rows);
  std::vector<double> matrix(rows * size_);
  for (int j = 0; j < size_; ++j) {
    const std::span<const double> column = residuals.Column(columns_[j]);
    const double norm = EuclideanNorm(column);
    norms_[j] = norm > 0 ? norm : 1;
    std::ranges::transform(column, &matrix[j * rows], [&](double x) { return x / norms_[j]; });
  }
  std::vector<double> diagonal(size_);
  std::vector<double> work(2 * columns_.size());
  const int m = static_cast<int>(rows);
  qrfac(m, size_, matrix.data(), m, /*pivot=*/1, pivots_.data(), size_, diagonal.data(),
        work.data(), &work[size_]);
  for (; rank_ < size_ && std::abs(diagonal[rank_]) > tolerance; ++rank_) {
    // The column holds a Householder vector from the diagonal down.
    const std::span<const double> reflector(&matrix[rank_ * rows + rank_], rows - rank_);
    const double along = InnerProduct(reflector, std::span(rotated_).subspan(rank_)) / reflector[0];
    for (size_t i = 0; i < reflector.size(); ++i) rotated_[rank_ + i] -= along * reflector[i];
    for (size_t j = rank_; j < columns_.size(); ++j)
      r_[rank_ + j * size_] =
          j == static_cast<size_t>(rank_) ? diagonal[j] : matrix[rank_ + j * rows];
  }
  rotated_.resize(rank_);
  rotated_.resize(size_);
}

double ColumnFactors::Attainable() const {
  return rank_ == 0 ? 0 : InnerProduct(rotated_, rotated_);
}

std::vector<double> ColumnFactors::Step(std::span<const double> scales, double radius,
                                        double& damping) const {
  std::vector<double> step(scales.size());
  if (rank_ == 0) return step;
  std::vector<double> r = r_;
  std::vector<double> weights(size_);
  for (int j = 0; j < size_; ++j) weights[j] = scales[columns_[j]] / norms_[j];
  std::vector<double> solution(size_);
  std::vector<double> work(3 * columns_.size());
  lmpar(size_, r.data(), size_, pivots_.data(), weights.data(), rotated_.data(), radius, &damping,
        solution.data(), work.data(), &work[size_], &work[2 * columns_.size()]);
  for (int j = 0; j < size_; ++j) step[columns_[j]] = -solution[j] / norms_[j];
  return step;
}

void ColumnFactors::BackSubstitute(int count, std::vector<double>& x) const {
  for (int j = count - 1; j >= 0; --j) {
    x[j] /= R(j, j);
    for (int i = 0; i < j; ++i) x[i] -= R(i, j) * x[j];
  }
}

// With J = QR, the covariance is (J'J)^-1 = R^-1 R^-T. So the variances are the squared lengths of
// the rows of R's inverse.
std::vector<double> ColumnFactors::UnitErrors() const {
  std::vector<double> variances(size_);
  std::vector<double> x(rank_);
  for (int j = 0; j < size_; ++j) {
    const bool dependent = j >= rank_;
    for (int i = 0; i < rank_; ++i) x[i] = dependent ? R(i, j) : static_cast<double>(i == j);
    BackSubstitute(std::min(j + 1, rank_), x);
    if (dependent) variances[j] = kNan;
    for (int i = 0; i < rank_; ++i)
      variances[i] += !dependent ? x[i] * x[i] : std::abs(x[i]) > kLeastShare ? kNan : 0;
  }
  std::vector<double> errors(size_);
  for (int j = 0; j < size_; ++j)
    errors[pivots_[j] - 1] = std::sqrt(variances[j]) / norms_[pivots_[j] - 1];
  return errors;
}

}  // namespace hooke
