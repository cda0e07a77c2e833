#include "core/expr/forms/exponentials.h"

#include <algorithm>
#include <utility>

namespace hooke {
namespace {

using Summands = std::vector<ExponentialSum::Summand>;

Summands SummandsOfCall(Expr e) {
  if (e.Is(Op::kExp)) return {{1, e.arg(0)}};
  if (e.Is(Op::kExpm1)) return {{-1, 0}, {1, e.arg(0)}};
  if (e.Is(Op::kSinh)) return {{-0.5, -e.arg(0)}, {0.5, e.arg(0)}};
  if (e.Is(Op::kCosh)) return {{0.5, -e.arg(0)}, {0.5, e.arg(0)}};
  return {};
}

// The two sides of d = 0. Each of them takes d = 0 as above, so that their slopes agree there.
struct Ramps {
  explicit Ramps(Expr d) : below(Less(d, 0)), low(Min(d, 0)), high(Max(0, d)) {}
  Expr MinusSize() const { return low - high; }

  Expr below;
  Expr low;
  Expr high;
};

// A product kept as mantissa * exp(exponent), with the largest exponent taken out of each sum:
//   c_0 exp(z_0) + c_1 exp(z_1) = exp(z_0 + max(d, 0)) * (d < 0 ? c_0 + c_1 p : c_0 p + c_1),
// where d = z_1 - z_0 and p = exp(-|d|). The exponents then cancel on paper, and not in numbers.
class ScaledProduct {
 public:
  void Multiply(const ExponentialFactor& factor) {
    const Summands& terms = factor.sum.terms;
    if (terms.size() == 2) return MultiplyByPair(factor);
    Expr largest = terms[0].exponent;
    for (const auto& term : terms) largest = Max(largest, term.exponent);
    Expr sum = 0;
    for (const auto& [coefficient, exponent] : terms)
      sum += coefficient * (terms.size() == 1 ? 1 : Exp(Min(0, exponent - largest)));
    exponent_ = Combined(exponent_, factor.power, largest);
    mantissa_.Multiply(sum, factor.power);
  }

  Expr Exponent() const {
    Expr plain = exponent_;
    Expr bent = 0;
    for (const auto& [gap, weight] : corners_) {
      const Ramps ramps(gap);
      const double share = ShareOf(plain, gap);
      if (share == 0 && weight != 0 && !plain.is_constant() && corners_.size() == 1)
        return Select(ramps.below, plain, Combined(plain, weight, gap));
      plain = Combined(plain, -share, gap);
      bent += share * ramps.low + (share + weight) * ramps.high;
    }
    return plain + bent;
  }

  const Monomial& mantissa() const { return mantissa_; }
  Expr Value() const { return Exp(Exponent()) * mantissa_.Numerator() / mantissa_.Denominator(); }
  // The last pair's p.
  Expr smaller() const { return smaller_; }

 private:
  // The exponent has the term weight * max(gap, 0).
  struct Corner {
    Expr gap;
    double weight = 0;
  };

  // The corner whose gap is a multiple of `gap`, and how many times `gap` holds it.
  std::pair<Corner*, double> CornerAt(Expr gap) {
    for (Corner& corner : corners_) {
      const double share = ShareOf(gap, corner.gap);
      if (share != 0 && Combined(gap, -share, corner.gap).Is(0.0)) return {&corner, share};
    }
    return {&corners_.emplace_back(Corner{gap}), 1};
  }

  void MultiplyByPair(const ExponentialFactor& factor) {
    const auto [corner, share] = CornerAt(factor.sum.Gap());
    const auto& [c0, z0] = factor.sum.terms[share < 0 ? 1 : 0];
    const Expr c1 = factor.sum.terms[share < 0 ? 0 : 1].coefficient;
    const Ramps ramps(corner->gap);
    const Expr decay = std::abs(share) * ramps.MinusSize();
    smaller_ = Exp(decay);
    exponent_ = Combined(exponent_, factor.power, z0);
    corner->weight += factor.power * std::abs(share);
    if (factor.over_gap) {
      mantissa_.MultiplyOut(factor.sum.terms[1].coefficient, factor.power);
      mantissa_.Multiply(Bernoulli(decay), -factor.power);
    } else if (factor.sum.IsDifference()) {
      mantissa_.MultiplyOut(c1, factor.power);
      mantissa_.Multiply(Select(ramps.below, Expm1(decay), -Expm1(decay)), factor.power);
    } else {
      mantissa_.Multiply(Select(ramps.below, c0 + c1 * smaller_, c0 * smaller_ + c1), factor.power);
    }
  }

  Monomial mantissa_;
  Expr exponent_ = 0;
  std::vector<Corner> corners_;
  Expr smaller_;
};

// exp(w) * sum^power with power < 0, as 1/(sum of c_j exp(z_j + w/power))^-power. Where that
// overflows the value is 0 anyway.
Expr DividedThrough(Expr w, const ExponentialFactor& divisor) {
  Summands terms = divisor.sum.terms;
  for (auto& term : terms) term.exponent = Combined(term.exponent, 1 / divisor.power, w);
  Expr sum = 0;
  if (terms.size() == 2 && terms[0].coefficient.Same(terms[1].coefficient) &&
      Combined(terms[0].exponent, 1, terms[1].exponent).Is(0.0)) {
    sum = 2 * terms[0].coefficient * Make(Op::kCosh, terms[1].exponent);
  } else {
    for (const auto& [coefficient, exponent] : terms)
      sum += exponent.Is(0.0) ? coefficient : GuardedMul(coefficient, Exp(exponent));
  }
  return 1 / Pow(sum, -divisor.power);
}

// The same product in one call or so, if it is a logistic, a tanh or their kin.
std::optional<Expr> ShortForm(const std::vector<ExponentialFactor>& factors) {
  Expr w = 0;
  std::vector<const ExponentialFactor*> sums;
  for (const ExponentialFactor& factor : factors) {
    if (factor.over_gap) return std::nullopt;
    if (factor.sum.terms.size() > 1) {
      sums.push_back(&factor);
    } else {
      w = Combined(w, factor.power, factor.sum.terms[0].exponent);
    }
  }
  if (sums.size() == 1 && sums[0]->power < 0 && !sums[0]->sum.IsDifference())
    return DividedThrough(w, *sums[0]);
  if (sums.size() != 2 || !w.Is(0.0) || sums[0]->power != -sums[1]->power) return std::nullopt;
  if (sums[1]->sum.IsDifference()) std::swap(sums[0], sums[1]);
  const Summands& odd = sums[0]->sum.terms;
  const Summands& even = sums[1]->sum.terms;
  if (!sums[0]->sum.IsDifference() || even.size() != 2 ||
      !even[0].coefficient.Same(even[1].coefficient)) {
    return std::nullopt;
  }
  const auto in_even = [&](const auto& term) {
    return std::ranges::any_of(even, [&](const auto& other) {
      return Combined(term.exponent, -1, other.exponent).Is(0.0);
    });
  };
  if (!std::ranges::all_of(odd, in_even)) return std::nullopt;
  return Pow(odd[1].coefficient / even[0].coefficient * Make(Op::kTanh, 0.5 * sums[0]->sum.Gap()),
             sums[0]->power);
}

Expr JointProduct(const std::vector<ExponentialFactor>& factors) {
  const Summands& terms = factors[0].sum.terms;
  if (factors.size() == 1 && factors[0].sum.IsDifference() && terms[0].exponent.Is(0.0)) {
    const Expr u = terms[1].exponent;
    const double power = factors[0].power;
    return Pow(terms[1].coefficient, power) *
           (factors[0].over_gap ? Pow(Bernoulli(u), -power) : Pow(Expm1(u), power));
  }
  ScaledProduct product;
  for (const ExponentialFactor& factor : factors) product.Multiply(factor);
  const std::optional<Expr> short_form = ShortForm(factors);
  return short_form ? DerivativeFrom(*short_form, product.Value()) : product.Value();
}

}  // namespace

Expr TakeExponent(Monomial& term) {
  Expr exponent = 0;
  for (const auto& [base, power] : term.factors) {
    if (base.Is(Op::kExp)) exponent = Combined(exponent, power, base.arg(0));
  }
  std::erase_if(term.factors, [](const Factor& factor) { return factor.base.Is(Op::kExp); });
  return exponent;
}

std::optional<ExponentialSum> ExponentialSum::Of(Expr e) {
  ExponentialSum sum{SummandsOfCall(e)};
  if (!sum.terms.empty()) return sum;
  if (!e.Is(Op::kAdd) && !e.Is(Op::kFma)) return std::nullopt;
  const auto add = [&](Expr coefficient, Expr exponent) {
    const auto same = std::ranges::find_if(sum.terms, [&](const Summand& term) {
      return term.exponent.Same(exponent) || Combined(term.exponent, -1, exponent).Is(0.0);
    });
    if (same == sum.terms.end()) {
      sum.terms.push_back({coefficient, exponent});
    } else {
      same->coefficient += coefficient;
    }
  };
  const auto is_call = [](const Factor& f) {
    return f.base.Is(Op::kExp) || (f.power == 1 && !SummandsOfCall(f.base).empty());
  };
  std::vector<Expr> plain;
  for (const Expr summand : SummandsOf(e)) {
    Monomial term = FactorsOf(summand);
    if (std::ranges::none_of(term.factors, is_call)) {
      plain.push_back(summand);
      continue;
    }
    const Expr exponent = TakeExponent(term);
    Summands parts = {{1, 0}};
    if (const auto call = std::ranges::find_if(term.factors, is_call); call != term.factors.end()) {
      parts = SummandsOfCall(call->base);
      term.factors.erase(call);
    }
    for (const Summand& part : parts)
      add(part.coefficient * term.Value(), Combined(exponent, 1, part.exponent));
  }
  if (sum.terms.empty()) return std::nullopt;
  for (const Expr summand : plain) add(summand, 0);
  std::erase_if(sum.terms, [](const Summand& term) { return term.coefficient.Is(0.0); });
  std::ranges::stable_partition(sum.terms,
                                [](const Summand& term) { return term.exponent.Is(0.0); });
  return sum.terms.size() > 1 ? std::optional(sum) : std::nullopt;
}

bool ExponentialSum::IsDifference() const {
  return terms.size() == 2 && terms[0].coefficient.Same(-terms[1].coefficient);
}

bool MayOverflow(const std::vector<ExponentialFactor>& factors) {
  std::vector<Expr> earlier;
  for (const auto& [sum, power, over_gap] : factors) {
    const bool is_expm1 = sum.IsDifference() && sum.terms[0].exponent.Is(0.0);
    if (power < 0 && !(is_expm1 && factors.size() == 1)) return true;
    const Expr growth = sum.terms.size() == 2 ? sum.Gap() : sum.terms.back().exponent;
    if (std::ranges::any_of(earlier, [&](Expr other) { return ShareOf(growth, other) != 0; }))
      return true;
    earlier.push_back(growth);
  }
  return false;
}

Expr ExponentialProduct(const std::vector<ExponentialFactor>& factors) {
  const auto only_divides = [](const ExponentialFactor& factor) {
    return factor.power < 0 && factor.sum.terms[0].exponent.Is(0.0);
  };
  if (!std::ranges::all_of(factors, only_divides)) return JointProduct(factors);
  // No factor grows, so each can keep its short form.
  Expr product = 1;
  for (const ExponentialFactor& factor : factors) product = product * JointProduct({factor});
  return product;
}

Expr LogOfExponentials(const ExponentialSum& sum) {
  ScaledProduct product;
  product.Multiply({sum});
  const Summands& terms = sum.terms;
  if (terms.size() == 2 && terms[0].coefficient.Same(terms[1].coefficient))
    return product.Exponent() + Log(terms[0].coefficient) + Log1p(product.smaller());
  return product.Exponent() + Log(product.mantissa().Value());
}

}  // namespace hooke
