#include "core/expr/forms/hill.h"

#include <algorithm>
#include <utility>

namespace hooke {
namespace {

// Lower powers leave a double room for any quantity, and are quicker as they are.
constexpr double kLeastSteepPower = 6;

Monomial TakeSteepFactors(Monomial& term) {
  Monomial steep;
  std::ranges::copy_if(term.factors, std::back_inserter(steep.factors), IsSteep);
  std::erase_if(term.factors, IsSteep);
  return steep;
}

// (over/under)^exponent, with an exponent that is not negative.
struct SteepRatio {
  Expr over;
  Expr under;
  Expr exponent;
};

// Nothing unless all the factors of `powers` have one exponent.
std::optional<SteepRatio> AsOnePower(const Monomial& powers) {
  Monomial base;
  std::optional<Expr> exponent;
  for (const auto& [factor, power] : powers.factors) {
    const bool called = factor.Is(Op::kPow);
    const Expr own = std::abs(power) * (called ? factor.arg(1) : 1);
    if (exponent && !exponent->Same(own)) return std::nullopt;
    exponent = own;
    base.MultiplyOut(called ? factor.arg(0) : factor, power > 0 ? 1 : -1);
  }
  if (!exponent) return std::nullopt;
  const Expr negative = Less(*exponent, 0);
  return SteepRatio{Select(negative, base.Denominator(), base.Numerator()),
                    Select(negative, base.Numerator(), base.Denominator()),
                    Select(negative, -*exponent, *exponent)};
}

// With y = over/under and p = min(|y|, 1/|y|)^n, up to its sign, 1/(c_0 + c_1 y^n) is
// 1/(c_0 + c_1 p) for a small y and p/(c_0 p + c_1) for a large one. The second result is y^n times
// the first. The limits on y and 1/y change no value, and keep their bounds finite.
std::pair<Expr, Expr> Shares(Expr c0, Expr c1, const SteepRatio& y) {
  const Expr small = LessEqual(Abs(y.over), Abs(y.under));
  const Expr least = Select(Less(y.over * y.under, 0), -1, 0);
  const auto held = [&](Expr ratio) { return Min(1, Max(least, ratio)); };
  const Expr p = Pow(Select(small, held(y.over / y.under), held(y.under / y.over)), y.exponent);
  // A sum that is fused with the last product of the power would not show that it holds p.
  const auto plus = [&](Expr c, Expr scale) {
    return scale.Is(1.0) ? p.node()->graph->Intern({.op = Op::kAdd, .args = {p, c}})
                         : c + scale * p;
  };
  return {Select(small, 1 / plus(c0, c1), p / plus(c1, c0)),
          Select(small, p / plus(c0, c1), 1 / plus(c1, c0))};
}

// `divisor` is a factor of `product`.
bool ScaleHillTerm(Monomial& product, const Factor& divisor) {
  const std::vector<Expr> summands = SummandsOf(divisor.base);
  if (summands.size() != 2) return false;
  Monomial first = FactorsOf(summands[0]);
  Monomial second = FactorsOf(summands[1]);
  if (std::ranges::none_of(second.factors, IsSteep)) std::swap(first, second);
  const Monomial common = TakeSteepFactors(first);
  Monomial growth = TakeSteepFactors(second);
  growth.Multiply(common, -1);
  std::optional<SteepRatio> y = AsOnePower(growth);
  if (!y || (y->over.is_constant() && y->under.is_constant())) return false;

  // The divisor is common * (first + second * growth). The rest must hold a power of the growth,
  // and none of the powers in `common`.
  Monomial rest = product;
  rest.Multiply(divisor.base, -divisor.power);
  rest.Multiply(common, divisor.power);
  const double count = rest.PowerOf(growth.factors[0].base) / growth.factors[0].power;
  if (count != std::floor(count) || count < 0 || count > -divisor.power) return false;
  rest.Multiply(growth, -count);
  const auto is_left = [&](const Factor& f) { return rest.PowerOf(f.base) != 0; };
  if (std::ranges::any_of(growth.factors, is_left)) return false;

  // A K^n of plain numbers has become a coefficient, and is put back under the power.
  const double balance = first.coefficient / second.coefficient;
  if (y->exponent.is_constant() && std::isnormal(balance) && balance > 0) {
    y->under = y->under * Make(Op::kPow, balance, 1 / y->exponent.value());
    rest.Multiply(Expr(first.coefficient), divisor.power + count);
    rest.Multiply(Expr(second.coefficient), -count);
    first.coefficient = second.coefficient = 1;
  }
  const auto [falling, rising] = Shares(first.Value(), second.Value(), *y);
  rest.Multiply(falling, -divisor.power - count);
  rest.Multiply(rising, count);
  product = std::move(rest);
  return true;
}

}  // namespace

bool IsSteep(const Factor& factor) {
  const Expr exponent = factor.power * (factor.base.Is(Op::kPow) ? factor.base.arg(1) : 1);
  return !exponent.is_constant() || std::abs(exponent.value()) >= kLeastSteepPower;
}

bool ScaleHillTerms(Monomial& product) {
  bool found = false;
  for (const Factor& factor : std::vector(product.factors)) {
    if (factor.power < 0 && factor.IsWhole()) found |= ScaleHillTerm(product, factor);
  }
  return found;
}

}  // namespace hooke
