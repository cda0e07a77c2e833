#include "core/expr/passes/interval.h"

#include <algorithm>
#include <numbers>

namespace hooke {
namespace {

Interval Unbounded() { return {-kInfinity, kInfinity}; }
Interval Hull(Expr a, Expr b) { return {Min(a, b), Max(a, b)}; }
Interval Hull(const Interval& a, const Interval& b) {
  return {Min(a.low, b.low), Max(a.high, b.high)};
}
Interval Either(Expr condition, const Interval& a, const Interval& b) {
  return {Select(condition, a.low, b.low), Select(condition, a.high, b.high)};
}
Expr HoldsZero(const Interval& a) { return LessEqual(a.low, 0) * LessEqual(0, a.high); }
Interval Rising(Op op, const Interval& a) { return {Make(op, a.low), Make(op, a.high)}; }
Interval Falling(Op op, const Interval& a, Expr b = {}) {
  return {Make(op, a.high, b), Make(op, a.low, b)};
}
Interval Within(const Interval& a, double low, double high) {
  return {Max(a.low, low), Min(a.high, high)};
}
Interval Magnitude(const Interval& a) { return {Max(Max(a.low, -a.high), 0), Max(-a.low, a.high)}; }

Interval Product(const Interval& a, const Interval& b) {
  if (b.is_point() && b.low.is_constant()) {
    return b.low.value() < 0 ? Interval(a.high * b.low, a.low * b.low)
                             : Interval(a.low * b.low, a.high * b.low);
  }
  if (a.is_point() && a.low.is_constant()) return Product(b, a);
  return Hull(Hull(GuardedMul(a.low, b.low), GuardedMul(a.low, b.high)),
              Hull(GuardedMul(a.high, b.low), GuardedMul(a.high, b.high)));
}

Interval ProductOf(const Node& node, const Interval& a, const Interval& b) {
  if (!node.args[0].Same(node.args[1])) return Product(a, b);
  const Interval size = Magnitude(a);
  return {size.low * size.low, size.high * size.high};
}

Interval Quotient(const Interval& a, const Interval& b) {
  const Interval corners =
      Hull(Hull(a.low / b.low, a.low / b.high), Hull(a.high / b.low, a.high / b.high));
  return Either(HoldsZero(b), Unbounded(), corners);
}

// x/(x + c) with c > 0 rises, which the bounds of its two parts do not show.
Interval QuotientOf(const Node& node, const Interval& a, const Interval& b) {
  const Expr sum = node.args[1];
  if (!sum.Is(Op::kAdd) || !sum.arg(0).Same(node.args[0]) || !(sum.arg(1).value() > 0))
    return Quotient(a, b);
  return Either(Less(0, b.low) * IsFinite(b.high), {a.low / b.low, a.high / b.high},
                Quotient(a, b));
}

// A function strays from its chord by at most w^2/8 times its largest second derivative, on a range
// of width w. `limit` bounds the size of its derivative of each order.
Interval NearChord(Op op, const Interval& a, double order,
                   const std::function<Expr(double order)>& limit) {
  const Interval ends = Hull(Make(op, a.low, order), Make(op, a.high, order));
  const Expr width = a.high - a.low;
  const Expr sag = 0.125 * width * width * limit(order + 2);
  return {Max(ends.low - sag, -limit(order)), Min(ends.high + sag, limit(order))};
}

// B falls, its slope rises, and its curvature is a bell. Its poles at 2 pi i k limit each higher
// derivative to 2 zeta(n) n!/(2 pi)^n.
Interval BernoulliBounds(const Interval& a, double order) {
  constexpr Op kOp = Op::kBernoulli;
  if (order == 1) return {Make(kOp, a.low, 1), Make(kOp, a.high, 1)};
  if (order < 3) return Falling(kOp, order == 0 ? a : Magnitude(a), order);
  return NearChord(kOp, a, order, [](double n) {
    double limit = 2.41;
    for (int k = 1; k <= static_cast<int>(n); ++k) limit *= k / (2 * std::numbers::pi);
    return limit;
  });
}

// The derivative of order n is the integral of s^n cos(s x + n pi/2) over s in [0, 1].
Interval SincBounds(const Interval& a, double order) {
  constexpr double kFirstTrough = 4.493409457909064;
  const Interval size = Magnitude(a);
  const Interval near = NearChord(Op::kSinc, a, order, [&](double n) {
    return Min((n == 0 ? 1 : 2) / Abs(size.low), 1 / (n + 1));
  });
  if (order > 0) return near;
  return Either(Less(size.high, kFirstTrough), Falling(Op::kSinc, size),
                {Max(near.low, Sinc(kFirstTrough)), near.high});
}

// Whether `a` holds phase + k*period for a whole k.
Expr ContainsPhase(const Interval& a, double phase, double period) {
  return LessEqual(a.low, Floor((a.high - phase) / period) * period + phase);
}

Interval Wave(Op op, const Interval& a, double crest) {
  constexpr double kPi = std::numbers::pi;
  const Interval ends = Hull(Make(op, a.low), Make(op, a.high));
  return {Select(ContainsPhase(a, crest + kPi, 2 * kPi), -1, ends.low),
          Select(ContainsPhase(a, crest, 2 * kPi), 1, ends.high)};
}

Interval PowerBounds(const Interval& a, const Interval& b) {
  const Interval corners = Hull(Hull(Pow(a.low, b.low), Pow(a.low, b.high)),
                                Hull(Pow(a.high, b.low), Pow(a.high, b.high)));
  // Across zero a positive power has its extremes at the ends or at zero, and others have none.
  const Interval across = Either(Less(0, b.low), Hull(corners, Interval(0)), Unbounded());
  return Either(Less(a.low, 0) * LessEqual(0, a.high), across, corners);
}

Interval Angle(const Interval& y, const Interval& x) {
  const auto angle = [](Expr a, Expr b) { return Make(Op::kAtan2, a, b); };
  const Interval corners = Hull(Hull(angle(y.low, x.low), angle(y.low, x.high)),
                                Hull(angle(y.high, x.low), angle(y.high, x.high)));
  return Either(HoldsZero(y) * LessEqual(x.low, 0), {-std::numbers::pi, std::numbers::pi}, corners);
}

// The bounds of any node but a load or a counter.
Interval Enclose(const Node& node, const std::array<Interval, 3>& args) {
  const auto& [a, b, c] = args;
  if (node.op == Op::kSwitch || node.op == Op::kDerivativeFrom) return a;
  if (a.is_point() && b.is_point() && c.is_point())
    return Interval(Remake(node, {a.low, b.low, c.low}));
  switch (node.op) {
    case Op::kSearch:
      return {CountUpTo(node.array, a.low), CountUpTo(node.array, a.high)};
    case Op::kNeg:
      return {-a.high, -a.low};
    case Op::kAdd:
    case Op::kMin:
    case Op::kMax:
      return {Make(node.op, a.low, b.low), Make(node.op, a.high, b.high)};
    case Op::kMul:
    case Op::kGuardedMul:
      return ProductOf(node, a, b);
    case Op::kFma: {
      const Interval product = ProductOf(node, a, b);
      return {product.low + c.low, product.high + c.high};
    }
    case Op::kDiv:
      return QuotientOf(node, a, b);
    case Op::kAbs:
      return Magnitude(a);
    case Op::kCosh:
      return Rising(node.op, Magnitude(a));
    case Op::kSqrt:
    case Op::kLog:
    case Op::kLog10:
      return Rising(node.op, Within(a, 0, kInfinity));
    case Op::kLog1p:
      return Rising(node.op, Within(a, -1, kInfinity));
    case Op::kAcosh:
      return Rising(node.op, Within(a, 1, kInfinity));
    case Op::kAsin:
    case Op::kAtanh:
      return Rising(node.op, Within(a, -1, 1));
    case Op::kAcos:
      return Falling(node.op, Within(a, -1, 1));
    case Op::kErfc:
      return Falling(node.op, a);
    case Op::kBernoulli:
      return BernoulliBounds(a, b.low.value());
    case Op::kSinc:
      return SincBounds(a, b.low.value());
    case Op::kLess:
    case Op::kLessEqual:
      return {Make(node.op, a.high, b.low), Make(node.op, a.low, b.high)};
    case Op::kEqual:
      return {Equal(a.low, b.high) * Equal(a.high, b.low),
              LessEqual(a.low, b.high) * LessEqual(b.low, a.high)};
    case Op::kSelect:
      if (a.is_point()) return Either(a.low, b, c);
      return Either(HoldsZero(a), Either(Equal(a.low, a.high), c, Hull(b, c)), b);
    case Op::kSin:
      return Wave(node.op, a, std::numbers::pi / 2);
    case Op::kCos:
      return Wave(node.op, a, 0);
    case Op::kTan:
      return Either(ContainsPhase(a, std::numbers::pi / 2, std::numbers::pi), Unbounded(),
                    Rising(node.op, a));
    case Op::kPow:
      return PowerBounds(a, b);
    case Op::kAtan2:
      return Angle(a, b);
    case Op::kHash:
      return {0, 1};
    default:
      return Rising(node.op, a);
  }
}

Range ToRange(const Interval& interval) {
  const auto end = [](Expr e, double unknown) {
    return e.is_constant() && !std::isnan(e.value()) ? e.value() : unknown;
  };
  return {end(interval.low, -kInfinity), end(interval.high, kInfinity)};
}

// Bounds expressions over the passes of the loops entered so far.
class LoopRanges {
 public:
  explicit LoopRanges(std::span<const Loop> loops) {
    for (const Loop& loop : loops) {
      const Range range = {Of(loop.first).low, Of(loop.last).high};
      counters_[loop.level] = {range.low, range.high};
      ranges.push_back(range);
    }
  }

  Range Of(Expr e) { return ToRange(fold_(e)); }

  std::vector<Range> ranges;

 private:
  Interval Rule(const Node& node, const std::array<Interval, 3>& args) const {
    if (node.op == Op::kIndex) return counters_[node.payload];
    if (node.op != Op::kLoad) return Enclose(node, args);
    if (!node.array->is_constant || node.array->size == 0) return Unbounded();
    if (args[0].is_point()) return Interval(Load(node.array, args[0].low));
    const auto [low, high] =
        std::minmax_element(node.array->values.begin(), node.array->values.end());
    return {*low, *high};
  }

  std::array<Interval, kMaxLevels> counters_;
  Folder<Interval> fold_{[this](const Node& node, const auto& args) { return Rule(node, args); }};
};

}  // namespace

Range RangeOver(std::span<const Loop> loops, Expr e) {
  return e.is_constant() ? Range{e.value(), e.value()} : LoopRanges(loops).Of(e);
}

std::vector<Range> CounterRanges(std::span<const Loop> loops) { return LoopRanges(loops).ranges; }

double PassesOf(std::span<const Loop> loops) {
  LoopRanges ranges(loops);
  double passes = 1;
  for (const Loop& loop : loops)
    passes *= std::max(0.0, ranges.Of(loop.last - loop.first).high + 1);
  return passes;
}

std::vector<Loop> LoopsFor(uint16_t levels, std::span<const Loop> loops) {
  std::vector<Loop> needed;
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    if ((levels >> loop->level & 1) == 0) continue;
    levels |= loop->first.levels() | loop->last.levels();
    needed.insert(needed.begin(), *loop);
  }
  return needed;
}

Flattening Flatten(Graph& graph, std::span<const Loop> loops) {
  const std::vector<Range> ranges = CounterRanges(loops);
  Flattening flat;
  for (size_t k = 0; k < loops.size(); ++k) {
    flat.position =
        flat.position * ranges[k].count() + (graph.Index(loops[k].level) - ranges[k].low);
    if (__builtin_mul_overflow(flat.count, ranges[k].count(), &flat.count))
      throw LimitExceeded("an array passes the limit on its size");
  }
  return flat;
}

Function Bounds(const Function& function, std::span<const int> varying) {
  Builder out(*function.arguments[0]->graph);
  absl::flat_hash_map<Array, Array> highs;
  for (const Array array : function.arguments) out.Argument(array);
  for (const int k : varying)
    highs[function.arguments[k]] = out.Argument(function.arguments[k]->size);
  for (const Statement& statement : function.body) {
    const std::vector<Array> reads = ReadsOf(statement);
    if (std::none_of(reads.begin(), reads.end(), [&](Array a) { return highs.contains(a); }))
      continue;
    for (const Array array : WritesOf(statement)) {
      if (!highs.contains(array)) highs[array] = out.Temporary(array->size);
    }
  }
  for (const Statement& statement : function.body) {
    if (statement.solve && highs.contains(statement.solve->solution)) {
      out.Fill(statement.solve->solution, -kInfinity);
      out.Fill(highs[statement.solve->solution], kInfinity);
      continue;
    }
    Folder<Interval> enclose([&](const Node& node, const std::array<Interval, 3>& args) {
      if (node.op == Op::kIndex) return Interval(Expr(&node));
      if (node.op != Op::kLoad) return Enclose(node, args);
      const auto high = highs.find(node.array);
      const Interval entry(Load(node.array, args[0].low),
                           Load(high == highs.end() ? node.array : high->second, args[0].low));
      return args[0].is_point() ? entry
                                : Either(Equal(args[0].low, args[0].high), entry, Unbounded());
    });
    Statement bounded = statement;
    bounded.stores.clear();
    for (const Store& store : statement.stores) {
      const Interval value = enclose(store.value);
      bounded.stores.push_back({store.array, store.address, value.low, store.add});
      if (const auto high = highs.find(store.array); high != highs.end()) {
        bounded.stores.push_back({high->second, store.address, value.high, store.add});
      }
    }
    out.Add(std::move(bounded));
  }
  return out.Finish();
}

}  // namespace hooke
