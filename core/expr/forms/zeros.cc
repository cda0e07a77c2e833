#include "core/expr/forms/zeros.h"

#include <algorithm>

namespace hooke {
namespace {

// u, for a function f(u) that is about u near 0. That of log(a/b) is a - b.
std::optional<Expr> VanishingArgument(Expr e) {
  for (const Op op : {Op::kSin, Op::kTan, Op::kTanh, Op::kAsin, Op::kAtan, Op::kLog1p}) {
    if (e.Is(op)) return e.arg(0);
  }
  if (e.Is(Op::kLog)) {
    const Monomial ratio = FactorsOf(e.arg(0));
    return ratio.Numerator() - ratio.Denominator();
  }
  const std::optional<ExponentialSum> sum = ExponentialSum::Of(e);
  return sum && sum->IsDifference() ? std::optional(sum->Gap()) : std::nullopt;
}

// f(u)/u, for an f that is not made of exponentials.
Expr OverArgument(Expr f, Expr u) {
  if (f.Is(Op::kSin)) return Sinc(u);
  if (f.Is(Op::kTan)) return Sinc(u) / Cos(u);
  if (f.Is(Op::kAsin)) return 1 / Sinc(f);
  if (f.Is(Op::kAtan)) return 1 / (Sinc(f) * Sqrt(1 + u * u));
  if (f.Is(Op::kLog1p)) return Bernoulli(f);
  // The reciprocal of the logarithmic mean, from whichever of a and b is larger.
  const Monomial ratio = FactorsOf(f.arg(0));
  return Bernoulli(Min(f, 0) - Max(0, f)) /
         Select(Less(f, 0), ratio.Denominator(), ratio.Numerator());
}

// Multiplies `product` by `factor`, which takes the spelling of a sum that is there already.
void MultiplyAlike(Monomial& product, const Factor& factor) {
  for (const Factor& present : product.factors) {
    if (!factor.IsWhole() || product.PowerOf(factor.base) != 0) break;
    if (const std::optional<Monomial> ratio = Proportion(factor.base, present.base)) {
      product.Multiply(Expr(present.base), factor.power);
      return product.Multiply(*ratio, factor.power);
    }
  }
  product.Multiply(factor.base, factor.power);
}

}  // namespace

std::vector<Expr> ZerosOf(Expr e) {
  std::vector<Expr> zeros;
  for (const auto& [base, power] : FactorsOf(VanishingArgument(e).value_or(1)).factors) {
    if (power > 0) zeros.push_back(base);
  }
  return zeros;
}

bool VanishTogether(Expr a, Expr b) { return a.Same(b) || Proportion(a, b); }

bool CancelZeros(Monomial& product, std::vector<ExponentialFactor>& quotients) {
  const std::vector<Factor> factors = product.factors;
  std::vector<std::vector<Expr>> zeros;
  zeros.reserve(factors.size());
  for (const Factor& factor : factors)
    zeros.push_back(factor.IsWhole() ? ZerosOf(factor.base) : std::vector<Expr>());
  const auto is_shared = [&](size_t i, Expr zero) {
    const auto with_it = [&](Expr other) { return VanishTogether(zero, other); };
    for (size_t j = 0; j < factors.size(); ++j) {
      if (factors[i].power * factors[j].power > 0) continue;
      if (with_it(factors[j].base) || std::ranges::any_of(zeros[j], with_it)) return true;
    }
    return false;
  };
  bool found = false;
  for (size_t i = 0; i < factors.size(); ++i) {
    const auto& [f, power] = factors[i];
    if (std::ranges::none_of(zeros[i], [&](Expr zero) { return is_shared(i, zero); })) continue;
    found = true;
    const Expr u = *VanishingArgument(f);
    product.Multiply(f, -power);
    const Monomial argument = FactorsOf(u);
    product.Multiply(Expr(argument.coefficient), power);
    for (const Factor& part : argument.factors)
      MultiplyAlike(product, {part.base, power * part.power});
    if (f.Is(Op::kTanh)) {  // tanh(u)/u = 2 ((exp(2u) - 1)/2u) / (exp(2u) + 1).
      quotients.push_back({{{{-2, 0}, {2, 2 * u}}}, power, true});
      quotients.push_back({{{{1, 0}, {1, 2 * u}}}, -power});
    } else if (const std::optional<ExponentialSum> sum = ExponentialSum::Of(f)) {
      quotients.push_back({*sum, power, true});
    } else {
      product.MultiplyOut(OverArgument(f, u), power);
    }
  }
  return found;
}

}  // namespace hooke
