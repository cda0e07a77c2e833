#include "core/expr/ir/quotients.h"

#include <algorithm>
#include <array>

#include "core/expr/ir/algebra.h"

namespace hooke {
namespace {

// A larger argument would make B(u) infinity over infinity.
constexpr double kHuge = 1e300;
// Below this size of argument the closed forms cancel, and these many Taylor terms are enough.
constexpr double kSeriesRadius = 2;
constexpr int kTerms = 56;
using Series = std::array<double, kTerms>;

// From B(u) (exp(u) - 1)/u = 1: b_m = -sum of b_k/(m - k + 1)! over k < m.
constexpr Series kBernoulliSeries = [] {
  std::array<long double, kTerms> b{1};
  Series rounded{1};
  for (int m = 1; m < kTerms; ++m) {
    long double factorial = 1;
    for (int k = m - 1; k >= 0; --k) b[m] -= b[k] / (factorial *= m - k + 1);
    rounded[m] = m > 1 && m % 2 == 1 ? 0 : static_cast<double>(b[m]);
  }
  return rounded;
}();

constexpr Series kSincSeries = [] {
  Series c{1};
  for (int k = 2; k < kTerms; k += 2) c[k] = -c[k - 2] / (k * (k + 1));
  return c;
}();

// The derivative of order n of the sum of c_k x^k.
double SumOfSeries(const Series& c, double x, int n) {
  double sum = 0;
  for (int k = kTerms - 1; k >= n; --k) {
    double coefficient = c[k];
    for (int j = 0; j < n; ++j) coefficient *= k - j;
    sum = sum * x + coefficient;
  }
  return sum;
}

}  // namespace

// For a > 0, B(a) is the sum of a exp(-j a) over j >= 1, and B(-a) = B(a) + a.
double BernoulliDerivative(double u, double order) {
  const int n = static_cast<int>(order);
  if (n == 0) return u == 0 ? 1 : (kHuge < u ? kHuge : u) / Apply(Op::kExpm1, u, 0, 0);
  if (!(std::abs(u) >= kSeriesRadius)) return SumOfSeries(kBernoulliSeries, u, n);
  const double a = std::min(std::abs(u), kHuge);
  const double ratio = Apply(Op::kExp, -a, 0, 0);
  double sum = 0;
  double decay = ratio;
  for (int j = 1; decay > 1e-25 * ratio; ++j, decay *= ratio) {
    double term = (n - j * a) * decay;
    for (int k = 1; k < n; ++k) term *= -j;
    sum += term;
  }
  if (u > 0) return sum;
  return (n % 2 == 0 ? sum : -sum) - (n == 1 ? 1 : 0);
}

// From x h = sin(x), the derivatives obey x h_k = sin_k(x) - k h_(k-1).
double SincDerivative(double x, double order) {
  const int n = static_cast<int>(order);
  if (n > 0 && std::abs(x) < kSeriesRadius) return SumOfSeries(kSincSeries, x, n);
  const std::array wave = {Apply(Op::kSin, x, 0, 0), n > 0 ? Apply(Op::kCos, x, 0, 0) : 0};
  double h = x == 0 ? 1 : wave[0] / x;
  for (int k = 1; k <= n; ++k) h = ((k % 4 < 2 ? wave[k % 2] : -wave[k % 2]) - k * h) / x;
  return h;
}

Expr QuotientWrittenOut(Op op, Expr u) {
  if (u.is_constant()) return Apply(op, u.value(), 0, 0);
  const auto divided = [&](Expr a, Expr b) {
    return u.node()->graph->Intern({.op = Op::kDiv, .args = {a, b}});
  };
  return Select(Equal(u, 0), 1,
                op == Op::kSinc ? divided(Sin(u), u) : divided(Min(kHuge, u), Expm1(u)));
}

}  // namespace hooke
