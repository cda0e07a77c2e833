// Short vectors of expressions, such as a position in a scene's 2 or 3 dimensions.
#pragma once

#include <vector>

#include "core/expr/ir/algebra.h"

namespace hooke {

using Vector = std::vector<Expr>;

inline Expr Dot(const Vector& a, const Vector& b) {
  Expr sum = 0;
  for (size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k];
  return sum;
}

inline Expr Norm(const Vector& a) { return Sqrt(Dot(a, a)); }

inline Vector operator+(Vector a, const Vector& b) {
  for (size_t k = 0; k < a.size(); ++k) a[k] += b[k];
  return a;
}

inline Vector operator-(Vector a, const Vector& b) {
  for (size_t k = 0; k < a.size(); ++k) a[k] -= b[k];
  return a;
}

inline Vector operator*(Expr scale, Vector a) {
  for (Expr& entry : a) entry = scale * entry;
  return a;
}

inline Vector Select(Expr condition, Vector a, const Vector& b) {
  for (size_t k = 0; k < a.size(); ++k) a[k] = Select(condition, a[k], b[k]);
  return a;
}

// The part of `a` that is at right angles to `unit`.
inline Vector Across(const Vector& a, const Vector& unit) { return a - Dot(a, unit) * unit; }

// In two dimensions it has one entry.
inline Vector CrossProduct(const Vector& a, const Vector& b) {
  const auto minor = [&](int p, int q) { return a[p] * b[q] - a[q] * b[p]; };
  return a.size() == 2 ? Vector{minor(0, 1)} : Vector{minor(1, 2), minor(2, 0), minor(0, 1)};
}

}  // namespace hooke
