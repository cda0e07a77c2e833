#include <Eigen/SparseCholesky>
#include <stdexcept>

#include "tests/benchmarks/peers/ropes.h"

namespace hooke::peers {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;
using Sparse = Eigen::SparseMatrix<double>;

constexpr Eigen::Index kHeld = 2;

}  // namespace

struct EigenRope::Matrices {
  Sparse upper;
  Eigen::SimplicialLDLT<Sparse, Eigen::Upper, Eigen::NaturalOrdering<int>> factors;
  std::vector<std::array<Matrix3d, 3>> blocks;  // Of each particle with itself and the two before.
  Eigen::Matrix3Xd directions, right;
  Eigen::VectorXd lengths, shift;
};

EigenRope::EigenRope(const Rope& rope) : rope_(rope), matrices_(std::make_unique<Matrices>()) {
  const Eigen::Index size = 3 * (rope.particles - kHeld);
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(9 * size);
  for (int column = 0; column < size; ++column) {
    for (int row = std::max(column / 3 - 2, 0) * 3; row <= column; ++row)
      entries.emplace_back(row, column, 1);
  }
  Matrices& m = *matrices_;
  m.upper.resize(size, size);
  m.upper.setFromTriplets(entries.begin(), entries.end());
  m.factors.analyzePattern(m.upper);
  m.blocks.resize(rope.particles);
  m.directions.resize(3, rope.particles);
  m.right.resize(3, rope.particles);
  m.lengths.resize(rope.particles);
}

EigenRope::~EigenRope() = default;

void EigenRope::Step(const std::vector<double>& state, std::vector<double>& next) {
  Matrices& m = *matrices_;
  const Eigen::Index n = rope_.particles;
  const double h = rope_.frame;
  const double rest = rope_.length / static_cast<double>(n - 1);
  const double mass = rope_.mass / static_cast<double>(n);
  const Eigen::Map<const Eigen::Matrix3Xd> x(state.data(), 3, n);
  const Eigen::Map<const Eigen::Matrix3Xd> v(state.data() + 3 * n, 3, n);
  const Matrix3d identity = Matrix3d::Identity();
  for (Eigen::Index j = 0; j < n; ++j) {
    m.right.col(j) = mass / h * v.col(j) - Vector3d(0, 0, mass * rope_.gravity);
    m.blocks[j] = {mass / (h * h) * identity, Matrix3d::Zero(), Matrix3d::Zero()};
    if (j == 0) continue;
    const double length = m.lengths[j] = (x.col(j) - x.col(j - 1)).norm();
    const Vector3d b = m.directions.col(j) = (x.col(j) - x.col(j - 1)) * (1 / length);
    const double k = rope_.stretch / rest;
    Vector3d slope = k * (length - rest) * b;
    Matrix3d own = k * (rest / length * b * b.transpose() + (1 - rest / length) * identity);
    if (j > 1) {
      const Vector3d a = m.directions.col(j - 1);
      const double before = m.lengths[j - 1];
      const double c = a.dot(b);
      const double w = rope_.bend / rest;
      const Matrix3d both = a * b.transpose() + b * a.transpose() + c * identity;
      const Vector3d first = -w / before * (b - c * a);
      const Matrix3d aa = w / (before * before) * (both - 3 * c * a * a.transpose());
      const Matrix3d ab =
          -w / (before * length) *
          (identity - a * a.transpose() - b * b.transpose() + c * a * b.transpose());
      slope -= w / length * (a - c * b);
      own += w / (length * length) * (both - 3 * c * b * b.transpose());
      m.right.col(j - 2) += first;
      m.right.col(j - 1) -= first;
      m.blocks[j - 2][0] += aa;
      m.blocks[j - 1][0] += aa - ab - ab.transpose();
      m.blocks[j - 1][1] += ab - aa;
      m.blocks[j][1] += ab;
      m.blocks[j][2] -= ab;
    }
    m.right.col(j - 1) += slope;
    m.right.col(j) -= slope;
    m.blocks[j - 1][0] += own;
    m.blocks[j][0] += own;
    m.blocks[j][1] -= own;
  }
  double* value = m.upper.valuePtr();
  for (Eigen::Index j = kHeld; j < n; ++j) {
    for (int column = 0; column < 3; ++column) {
      for (Eigen::Index back = std::min<Eigen::Index>(j - kHeld, 2); back >= 0; --back) {
        for (int row = 0; row < (back == 0 ? column + 1 : 3); ++row)
          *value++ = m.blocks[j][back](row, column);
      }
    }
  }
  m.factors.factorize(m.upper);
  if (m.factors.info() != Eigen::Success)
    throw std::runtime_error("Eigen could not factor the rope");
  m.shift = m.factors.solve(Eigen::Map<const Eigen::VectorXd>(&m.right(0, kHeld), m.upper.rows()));
  next = state;
  for (Eigen::Index k = 0; k < m.shift.size(); ++k) {
    next[3 * kHeld + k] += m.shift[k];
    next[3 * (n + kHeld) + k] = m.shift[k] * (1 / h);
  }
}

}  // namespace hooke::peers
