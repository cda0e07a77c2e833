#include "core/expr/forms/stable_forms.h"

#include <algorithm>

#include "core/expr/forms/exponentials.h"
#include "core/expr/forms/hill.h"
#include "core/expr/forms/zeros.h"

namespace hooke {
namespace {

// Each helper that is opened may hold as many factors again.
constexpr int kMostOpenings = 16;

bool IsCall(const Factor& factor) {
  return factor.base.node() != nullptr && factor.base.node()->op >= Op::kSin;
}

// f + sign, for a function f that comes near -sign.
std::optional<Expr> PlusOne(Expr f, double sign) {
  if (f.Is(Op::kErf)) return sign * Make(Op::kErfc, -sign * f.arg(0));
  if (sign > 0 || !(f.Is(Op::kCos) || f.Is(Op::kCosh))) return std::nullopt;
  const Expr half = Make(f.Is(Op::kCos) ? Op::kSin : Op::kSinh, 0.5 * f.arg(0));
  return (f.Is(Op::kCos) ? -2 : 2) * (half * half);
}

// a + b, if `a` is -b times a function that comes near 1.
std::optional<Expr> CancellingPair(Expr a, Expr b) {
  Monomial ratio = FactorsOf(a);
  if (std::ranges::none_of(ratio.factors, IsCall)) return std::nullopt;
  Monomial plain = FactorsOf(b);
  const Expr own = TakeExponent(plain);
  ratio.Multiply(plain, -1);
  const double sign = ratio.coefficient;
  if (std::abs(sign) != 1) return std::nullopt;
  if (const Expr z = TakeExponent(ratio); !z.Is(0.0)) {
    if (sign > 0 || !ratio.factors.empty()) return std::nullopt;
    if (own.Is(0.0)) return -b * Expm1(z);
    if (Combined(z, 1, own).Is(0.0)) return -2 * plain.Value() * Make(Op::kSinh, z);
    return std::nullopt;
  }
  if (!own.Is(0.0) || ratio.factors.size() != 1 || ratio.factors[0].power != 1) return std::nullopt;
  const std::optional<Expr> sum = PlusOne(ratio.factors[0].base, sign);
  return sum ? std::optional(sign * b * *sum) : std::nullopt;
}

// The factors of `product`, with those of its marked divisors and of the short forms in it.
Monomial OpenedFactors(Expr product, const std::function<bool(const Node&)>& is_pole,
                       std::vector<const Node*>& poles) {
  Monomial whole = FactorsOf(product);
  for (int opened = 0; opened < kMostOpenings; ++opened) {
    const auto closed = std::ranges::find_if(whole.factors, [&](const Factor& f) {
      return f.IsWhole() && ((f.base.Is(Op::kSwitch) && is_pole(*f.base.node())) ||
                             (f.base.Is(Op::kDerivativeFrom) && f.base.arg(0).Is(Op::kDiv) &&
                              f.base.arg(0).arg(0).Is(1.0) && f.power > 0));
    });
    if (closed == whole.factors.end()) break;
    const auto [base, power] = *closed;
    if (base.Is(Op::kSwitch)) poles.push_back(base.node());
    whole.factors.erase(closed);
    whole.MultiplyOut(base.arg(0), power);
  }
  return whole;
}

// Whether some zero of `surface` is among `divisors`.
bool StillDivides(Expr surface, const Monomial& divisors) {
  std::vector<Expr> zeros = ZerosOf(surface);
  zeros.push_back(surface);
  for (const Factor& factor : FactorsOf(surface).factors) zeros.push_back(factor.base);
  return std::ranges::any_of(divisors.factors, [&](const Factor& factor) {
    return factor.power < 0 && factor.base.sources() != 0 &&
           std::ranges::any_of(zeros, [&](Expr zero) { return VanishTogether(zero, factor.base); });
  });
}

}  // namespace

Expr StableSum(Expr a, Expr b) {
  // A term of a longer sum is paired only with what is added last, since the order in which a sum
  // is written may be what keeps it accurate.
  for (const auto& [sum, last] : {std::pair(a, b), std::pair(b, a)}) {
    if (sum.is_constant() || sum.integral()) continue;
    std::vector<Expr> summands = SummandsOf(sum);
    for (Expr& summand : summands) {
      const std::optional<Expr> pair = CancellingPair(summand, last);
      if (!pair) continue;
      summand = *pair;
      Expr total = 0;
      for (const Expr each : summands) total += each;
      return total;
    }
  }
  return a + b;
}

Expr StableLog(Expr a) {
  const std::optional<ExponentialSum> sum = ExponentialSum::Of(Unwrapped(a));
  if (sum) return sum->terms.size() > 1 ? LogOfExponentials(*sum) : sum->terms[0].exponent;
  if (a.Is(Op::kAdd) && a.arg(1).Is(1.0)) return Log1p(a.arg(0));
  if (a.Is(Op::kFma) && a.arg(2).Is(1.0)) return Log1p(a.arg(0) * a.arg(1));
  return Log(a);
}

Expr StableProduct(Expr product, const std::function<bool(const Node&)>& is_pole) {
  std::vector<const Node*> poles;
  Monomial rest = OpenedFactors(product, is_pole, poles);
  const bool divides =
      std::ranges::any_of(rest.factors, [](const Factor& f) { return f.power < 0; });
  if (!divides && std::ranges::none_of(rest.factors, IsCall)) return product;

  std::vector<ExponentialFactor> exponentials;
  bool changed = divides && CancelZeros(rest, exponentials);
  std::erase_if(poles,
                [&](const Node* pole) { return changed && !StillDivides(pole->args[1], rest); });
  changed |= ScaleHillTerms(rest);
  std::erase_if(rest.factors, [&](const Factor& factor) {
    if (!factor.IsWhole() && !factor.base.Is(Op::kExp)) return false;
    const std::optional<ExponentialSum> sum = ExponentialSum::Of(factor.base);
    if (sum) exponentials.push_back({*sum, factor.power});
    return sum.has_value();
  });
  if (!changed && !MayOverflow(exponentials)) return product;

  Expr result = rest.Numerator() * ExponentialProduct(exponentials) / rest.Denominator();
  for (const Node* pole : poles) {
    if (!result.is_constant()) result = Copied(*pole, {result, pole->args[1]});
  }
  return result;
}

Expr EntryStandingFor(Expr load, Expr value) {
  const auto matters = [](const Factor& f) {
    return f.power > 0 && (IsSteep(f) || ExponentialSum::Of(f.base));
  };
  const std::vector<Factor> factors = FactorsOf(value).factors;
  return factors.size() == 1 && matters(factors[0]) ? DerivativeFrom(load, value) : load;
}

}  // namespace hooke
