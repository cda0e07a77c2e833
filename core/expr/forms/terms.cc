#include "core/expr/forms/terms.h"

#include <algorithm>
#include <utility>

namespace hooke {
namespace {

constexpr int kMostNodesOpened = 48;
constexpr size_t kMostMonomials = 16;
constexpr int kDeepestExpansion = 4;

// A sum of monomials of which no two are alike.
using Polynomial = std::vector<Monomial>;

// Coefficients come from decimals that were rounded, as 1/10 and 0.1 are.
bool NearlyEqual(double a, double b) { return std::abs(a - b) <= 8 * kEpsilon * std::abs(a); }

bool IsSum(Expr e) { return e.Is(Op::kAdd) || e.Is(Op::kFma); }

void AddMonomial(Polynomial& sum, const Monomial& term, double scale) {
  const double coefficient = scale * term.coefficient;
  const auto like = std::ranges::find_if(sum, [&](const Monomial& m) { return m.IsLike(term); });
  if (like == sum.end()) {
    if (coefficient != 0) sum.push_back({coefficient, term.factors});
  } else if (NearlyEqual(like->coefficient, -coefficient)) {
    sum.erase(like);
  } else {
    like->coefficient += coefficient;
  }
}

// Multiplies out the sums in `e`, as far as `budget` goes.
Polynomial Expanded(Expr e, int depth, int& budget) {
  Polynomial sum;
  for (const Expr summand : SummandsOf(e)) {
    const Monomial whole = FactorsOf(summand);
    Polynomial product = {{whole.coefficient}};
    for (Factor factor : whole.factors) {
      // A divisor that is marked with its own zero is still that divisor.
      if (factor.base.Is(Op::kSwitch) && factor.base.arg(0).Same(factor.base.arg(1)))
        factor.base = factor.base.arg(0);
      const bool opens = factor.power == 1 && IsSum(factor.base) && depth > 0 && --budget > 0;
      Polynomial parts = opens ? Expanded(factor.base, depth - 1, budget) : Polynomial();
      if (!opens || parts.size() * product.size() > kMostMonomials) parts = {{1, {factor}}};
      Polynomial next;
      for (const Monomial& left : product) {
        for (Monomial right : parts) {
          right.Multiply(left, 1);
          AddMonomial(next, right, 1);
        }
      }
      product = std::move(next);
    }
    for (const Monomial& term : product) AddMonomial(sum, term, 1);
  }
  return sum;
}

Polynomial Expanded(Expr e) {
  int budget = kMostMonomials;
  return Expanded(e, kDeepestExpansion, budget);
}

bool IsMultiple(const Polynomial& a, const Monomial& ratio, const Polynomial& b) {
  Polynomial rest = a;
  for (Monomial term : b) {
    term.Multiply(ratio, 1);
    AddMonomial(rest, term, -1);
  }
  return rest.empty();
}

// r such that a = r*b.
std::optional<Monomial> RatioOf(const Polynomial& a, const Polynomial& b) {
  if (a.size() != b.size()) return std::nullopt;
  for (const Monomial& candidate : b) {
    Monomial ratio = a[0];
    ratio.Multiply(candidate, -1);
    if (IsMultiple(a, ratio, b)) return ratio;
  }
  return std::nullopt;
}

// The sum of `terms`, with the factors that they share outside it.
Expr Factored(Polynomial terms) {
  Monomial shared;
  for (const Factor& factor : terms[0].factors) {
    const auto has_it = [&](const Monomial& m) { return m.PowerOf(factor.base) == factor.power; };
    if (std::ranges::all_of(terms, has_it)) shared.factors.push_back(factor);
  }
  Expr sum = 0;
  for (Monomial& term : terms) {
    term.Multiply(shared, -1);
    sum += term.Value();
  }
  return sum * shared.Numerator() / shared.Denominator();
}

}  // namespace

void Monomial::Multiply(Expr base, double power) {
  const auto same =
      std::ranges::find_if(factors, [&](const Factor& f) { return f.base.Same(base); });
  if (base.is_constant()) {
    coefficient =
        (power < 0 ? coefficient / Pow(base, -power) : coefficient * Pow(base, power)).value();
  } else if (same == factors.end()) {
    if (power != 0) factors.push_back({base, power});
  } else {
    same->power += power;
    if (same->power == 0) factors.erase(same);
  }
}

void Monomial::Multiply(const Monomial& other, double power) {
  Multiply(Expr(other.coefficient), power);
  for (const Factor& factor : other.factors) Multiply(factor.base, power * factor.power);
}

void Monomial::MultiplyOut(Expr e, double power) { Multiply(FactorsOf(e), power); }

double Monomial::PowerOf(Expr base) const {
  const auto same =
      std::ranges::find_if(factors, [&](const Factor& f) { return f.base.Same(base); });
  return same == factors.end() ? 0 : same->power;
}

bool Monomial::IsLike(const Monomial& other) const {
  return factors.size() == other.factors.size() &&
         std::ranges::all_of(factors,
                             [&](const Factor& f) { return other.PowerOf(f.base) == f.power; });
}

Expr Monomial::Numerator() const {
  Expr product = coefficient;
  for (const Factor& factor : factors) {
    if (factor.power > 0) product = product * Pow(factor.base, factor.power);
  }
  return product;
}

Expr Monomial::Denominator() const {
  Expr product = 1;
  for (const Factor& factor : factors) {
    if (factor.power < 0) product = product * Pow(factor.base, -factor.power);
  }
  return product;
}

Expr Unwrapped(Expr e) {
  return e.Is(Op::kDerivativeFrom) && e.arg(0).Is(Op::kLoad) ? e.arg(1) : e;
}

Monomial FactorsOf(Expr e) {
  Monomial product;
  std::vector<Factor> pending = {{e, 1}};
  for (int opened = 0; !pending.empty(); ++opened) {
    const Expr base = Unwrapped(pending.back().base);
    const double power = pending.back().power;
    pending.pop_back();
    // A sum with 0 only clears the sign of a zero.
    const bool clears = base.Is(Op::kAdd) && base.arg(1).Is(0.0);
    if (opened >= kMostNodesOpened || base.is_constant()) {
      product.Multiply(base, power);
    } else if (base.Is(Op::kNeg) || clears) {
      product.Multiply(Expr(clears ? 1 : -1), power);
      pending.push_back({base.arg(0), power});
    } else if (base.Is(Op::kMul) && base.arg(0).Same(base.arg(1))) {
      pending.push_back({base.arg(0), 2 * power});
    } else if (base.Is(Op::kMul) || base.Is(Op::kDiv)) {
      pending.push_back({base.arg(1), base.Is(Op::kMul) ? power : -power});
      pending.push_back({base.arg(0), power});
    } else {
      base.Is(Op::kSqrt) ? product.Multiply(base.arg(0), power / 2) : product.Multiply(base, power);
    }
  }
  return std::isnormal(product.coefficient) || e.is_constant() ? product : Monomial{1, {{e, 1}}};
}

std::vector<Expr> SummandsOf(Expr e) {
  std::vector<Expr> summands;
  std::vector<Expr> pending = {e};
  for (size_t opened = 0; !pending.empty();) {
    const Expr next = pending.back();
    pending.pop_back();
    const bool negated = next.Is(Op::kNeg);
    const Expr sum = negated ? next.arg(0) : next;
    if (!IsSum(sum) || ++opened >= kMostMonomials) {
      if (!next.Is(0.0)) summands.push_back(next);
      continue;
    }
    const bool fused = sum.Is(Op::kFma);
    for (const Expr part : {sum.arg(fused ? 2 : 1), fused ? sum.arg(0) * sum.arg(1) : sum.arg(0)})
      pending.push_back(negated ? -part : part);
  }
  return summands;
}

std::optional<Monomial> Proportion(Expr a, Expr b) {
  if (!IsSum(a) || !IsSum(b)) return std::nullopt;
  return RatioOf(Expanded(a), Expanded(b));
}

double ShareOf(Expr e, Expr direction) {
  const Polynomial terms = Expanded(e);
  double share = 0;
  for (const Monomial& wanted : Expanded(direction)) {
    if (wanted.factors.empty()) continue;
    const auto like =
        std::ranges::find_if(terms, [&](const Monomial& m) { return m.IsLike(wanted); });
    if (like == terms.end()) return 0;
    const double ratio = like->coefficient / wanted.coefficient;
    if (share != 0 && !NearlyEqual(share, ratio)) return 0;
    share = ratio;
  }
  // A share of 1 or a half must be exact, or it would not cancel.
  return NearlyEqual(std::round(2 * share), 2 * share) ? std::round(2 * share) / 2 : share;
}

Expr Combined(Expr a, double scale, Expr b) {
  if (a.Is(0.0) || b.Is(0.0) || scale == 0) return a + scale * b;
  const Polynomial left = Expanded(a);
  const Polynomial right = Expanded(b);
  Polynomial sum = left;
  for (const Monomial& term : right) AddMonomial(sum, term, scale);
  if (sum.empty()) return 0;
  // A multiple of what was typed rounds as that does, which its expansion would not.
  for (const auto& [typed, terms] : {std::pair(b, &right), std::pair(a, &left)}) {
    const std::optional<Monomial> ratio = RatioOf(sum, *terms);
    if (ratio && ratio->factors.empty()) return ratio->coefficient * typed;
  }
  if (sum.size() < std::max(left.size(), right.size())) return Factored(sum);
  Monomial scaled = FactorsOf(b);
  scaled.coefficient *= scale;
  return Factored({FactorsOf(a), scaled});
}

}  // namespace hooke
