// The linear algebra of fits, on MINPACK's factorizations.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/integrate/run/archive.h"

namespace hooke {

// Residuals and their Jacobian. They may have been rotated into fewer rows, which changes neither
// the sum of their squares nor any step or standard error.
struct Residuals {
  size_t rows() const { return values.size(); }
  std::span<double> Column(size_t k) { return {jacobian.data() + k * rows(), rows()}; }
  std::span<const double> Column(size_t k) const { return {jacobian.data() + k * rows(), rows()}; }
  void Persist(Archive& archive) { archive(values, jacobian, data_norm); }

  std::vector<double> values;
  std::vector<double> jacobian;  // Column by column.
  double data_norm = 0;          // Of what was measured, in the units of the residuals.
};

// Without overflow or underflow.
double EuclideanNorm(std::span<const double> values);
double InnerProduct(std::span<const double> a, std::span<const double> b);

// The same residuals in at most one more row than they have `columns`.
Residuals Compressed(Residuals residuals, size_t columns);

// A pivoted QR factorization of some columns of a Jacobian, each scaled to length 1. Columns that
// are within `tolerance` of being combinations of the others count as dependent.
class ColumnFactors {
 public:
  ColumnFactors(const Residuals& residuals, std::vector<size_t> columns, double tolerance);

  int rank() const { return rank_; }
  // How far the sum of squares would fall in a full step, if the residuals were linear.
  double Attainable() const;

  // The step of Levenberg and Marquardt in each of the Jacobian's columns, whose length after
  // multiplying by `scales` is at most about `radius`. `damping` is a guess, which it updates.
  std::vector<double> Step(std::span<const double> scales, double radius, double& damping) const;

  // For each of the `columns`: the standard error for residuals of variance 1, or NaN if it takes
  // part in a dependence.
  std::vector<double> UnitErrors() const;

 private:
  double R(int row, int column) const { return r_[row + static_cast<size_t>(column) * size_]; }
  // Solves the leading `count` rows and columns of R for `x`, in place.
  void BackSubstitute(int count, std::vector<double>& x) const;

  std::vector<size_t> columns_;
  int size_;
  int rank_ = 0;
  std::vector<double> norms_;
  std::vector<int> pivots_;  // Counting from 1.
  std::vector<double> r_;
  std::vector<double> rotated_;  // The first entries of Q' times the residuals.
};

}  // namespace hooke
