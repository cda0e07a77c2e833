#include "core/integrate/schemes/spectrum.h"

#include <Eigen/Core>
#include <algorithm>

#include "core/expr/passes/derivative.h"

// LAPACK's QR algorithm for a Hessenberg matrix. The last two arguments are its strings' lengths.
extern "C" void dhseqr_(  // NOLINT(readability-identifier-naming)
    const char* job, const char* vectors, const int* n, const int* low, const int* high, double* h,
    const int* h_stride, double* real, double* imaginary, double* z, const int* z_stride,
    double* work, const int* work_size, int* info, size_t job_length, size_t vectors_length);

namespace hooke {
namespace {

constexpr int kPowerIterations = 12;
// An even number, since a product with an oscillator's Jacobian trades position for velocity.
constexpr int kMeasuredIterations = 6;
constexpr Eigen::Index kKrylovSize = 24;
// An estimate this far outside the radius is rounding, in a Jacobian whose eigenvalues are near 0.
constexpr double kMostRadii = 100;

using VectorMap = Eigen::Map<Eigen::VectorXd>;

// Has a part along every eigenvector, and is the same each time.
void FillWithNoise(std::span<double> vector) {
  for (size_t i = 0; i < vector.size(); ++i)
    vector[i] = static_cast<double>(MixBits(i) >> 11) * 0x1p-53 - 0.5;
}

// Of an upper Hessenberg matrix. None if it is not finite, or if the iteration fails.
std::vector<std::complex<double>> HessenbergEigenvalues(Eigen::MatrixXd matrix) {
  if (!matrix.allFinite()) return {};
  const int n = static_cast<int>(matrix.rows());
  const int one = 1;
  std::vector<double> real(n);
  std::vector<double> imaginary(n);
  std::vector<double> work(n);
  double no_vectors = 0;
  int failure = 0;
  dhseqr_("E", "N", &n, &one, &n, matrix.data(), &n, real.data(), imaginary.data(), &no_vectors,
          &one, work.data(), &n, &failure, 1, 1);
  std::vector<std::complex<double>> values;
  for (int k = 0; failure == 0 && k < n; ++k) values.emplace_back(real[k], imaginary[k]);
  return values;
}

}  // namespace

Spectrum::Spectrum(const System& system)
    : system_(system), multiply_(system, "jacobian times vector", [&system] {
        Function product = Tangent(system->rates, std::array<int, 2>{kState, kResult});
        product.arguments.erase(product.arguments.begin() + kResult);
        return Pruned(std::move(product));
      }) {}

void Spectrum::Multiply(const Point& at, const double* vector, double* product) {
  const std::array<double, 2> clock = {at.t, 0};
  multiply_->Run({clock.data(), at.state, at.parameters, at.modes, vector, product});
}

double Spectrum::Radius(const Point& at) {
  vector_.resize(system_->states);
  product_.resize(system_->states);
  FillWithNoise(vector_);
  double log_growth = 0;
  for (int iteration = 0; iteration < kPowerIterations; ++iteration) {
    Multiply(at, vector_.data(), product_.data());
    double size = 0;
    for (const double x : product_) size += std::abs(x);
    if (!std::isnormal(size)) return 0;
    std::transform(product_.begin(), product_.end(), vector_.begin(),
                   [&](double x) { return x * (1 / size); });
    if (iteration >= kPowerIterations - kMeasuredIterations) log_growth += std::log(size);
  }
  return std::exp(log_growth / kMeasuredIterations);
}

// Arnoldi's method. Velocities are measured in units of the radius, which makes the Jacobian of a
// mechanical system nearly normal, so that the estimates lie among its true eigenvalues.
std::vector<std::complex<double>> Spectrum::Outermost(const Point& at) {
  const double radius = Radius(at);
  if (radius == 0) return {};
  const Eigen::Index n = system_->states;
  Eigen::VectorXd units = Eigen::VectorXd::Ones(n);
  units.segment(system_->positions, system_->positions).setConstant(radius);
  Eigen::Index size = std::min(n, kKrylovSize);
  std::vector<double> room(n * size);  // Unlike Eigen's, its memory is charged to the caller.
  Eigen::Map<Eigen::MatrixXd> basis(room.data(), n, size);
  Eigen::MatrixXd projected = Eigen::MatrixXd::Zero(size + 1, size);
  VectorMap next(product_.data(), n);
  FillWithNoise(product_);
  for (Eigen::Index k = 0; k < size; ++k) {
    basis.col(k) = next.normalized();
    VectorMap(vector_.data(), n) = basis.col(k).cwiseProduct(units);
    Multiply(at, vector_.data(), product_.data());
    next = next.cwiseQuotient(units) / radius;
    for (int pass = 0; pass < 2; ++pass) {
      for (Eigen::Index j = 0; j <= k; ++j) {
        PollInterruption();
        const double along = basis.col(j).dot(next);
        projected(j, k) += along;
        next -= along * basis.col(j);
      }
    }
    projected(k + 1, k) = next.norm();
    if (!(projected(k + 1, k) > 1e-12)) size = k + 1;
  }
  std::vector<std::complex<double>> values;
  for (const std::complex<double> value :
       HessenbergEigenvalues(projected.topLeftCorner(size, size))) {
    if (value.imag() >= 0 && std::abs(value) <= kMostRadii) values.push_back(value * radius);
  }
  std::sort(values.begin(), values.end(), [](auto a, auto b) { return std::abs(a) > std::abs(b); });
  return values;
}

}  // namespace hooke
