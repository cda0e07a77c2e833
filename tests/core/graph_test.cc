// One path against another, on seeded random graphs.
#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "core/expr/passes/derivative.h"
#include "core/expr/passes/interval.h"
#include "core/expr/passes/jacobian.h"
#include "core/expr/passes/peel.h"
#include "core/expr/passes/reroll.h"
#include "core/expr/passes/unroll.h"
#include "core/jit/kernel.h"

namespace hooke {
namespace {

using Numbers = std::vector<double>;
constexpr int64_t kSize = 7;

void Execute(const Function& function, std::initializer_list<const double*> arguments,
             Engine engine = Engine::kInterpreted) {
  Machine(std::make_shared<Kernel>(function, engine)).Run(arguments);
}

Numbers ResultOf(const Function& function, const Numbers& x, Engine engine = Engine::kInterpreted) {
  Numbers y(function.arguments[1]->size);
  Execute(function, {x.data(), y.data()}, engine);
  return y;
}

class RandomGraph : public testing::TestWithParam<int> {
 protected:
  double Uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(random_() >> 11) * 0x1p-53;
  }
  size_t Below(size_t count) { return random_() % count; }

  Numbers Vector(size_t size = kSize) {
    Numbers x(size);
    for (double& each : x) each = Uniform(-1, 1);
    return x;
  }

  // Any op on any values, so NaN and infinity turn up.
  Expr Wild(std::vector<Expr> pool, int length) {
    pool.insert(pool.end(), {0, 1, -2.5, 3});
    Expr sum = 0;
    for (int k = 0; k < length; ++k) {
      const auto op =
          static_cast<Op>(static_cast<size_t>(Op::kNeg) + Below(static_cast<size_t>(Op::kHash) -
                                                                static_cast<size_t>(Op::kNeg) + 1));
      std::array<Expr, 3> args;
      for (int j = 0; j < Arity(op); ++j) args[j] = pool[Below(pool.size())];
      // A NaN's payload is not specified, and the hash would show it.
      if (op == Op::kHash) args = {FiniteOrZero(args[0]), FiniteOrZero(args[1])};
      sum += Make(Op::kAtan, FiniteOrZero(pool.emplace_back(Make(op, args[0], args[1], args[2]))));
    }
    return sum;
  }

  // Defined everywhere, and smooth but at a few points.
  Expr Tame(std::vector<Expr> pool) {
    for (int k = 0; k < 12; ++k) {
      const Expr a = pool[pool.size() - 1 - Below(2)];
      const Expr b = pool[Below(pool.size())];
      const std::array choices = {a * b + Uniform(-1, 1),
                                  Sin(a) - b,
                                  a / (2 + Cos(b)),
                                  Sqrt(1 + a * a) * b,
                                  Make(Op::kTanh, a + b),
                                  Log(2 + Sin(a)) + b,
                                  Make(Op::kAtan2, a, 2 + b * b),
                                  Pow(2 + Sin(a), Cos(b)),
                                  Select(Less(a, b), Sin(b), Sqrt(a - b + 1)),
                                  Max(a, 0.5 * b),
                                  Make(Op::kAsin, 0.5 * Sin(a)) + Exp(-(b * b)),
                                  Abs(a - 0.3) + Make(Op::kTan, Sin(b))};
      pool.push_back(choices[Below(choices.size())]);
    }
    return pool.back();
  }

  // A stencil, a sum, and a solve with a matrix that depends on the input.
  Function TameFunction() {
    Builder out(graph_);
    const View x = out.Argument(kSize);
    const View first = out.Map(kSize, [&](Expr i) {
      return Tame({x[i], Select(Less(i, 1), 0.5, x[Max(i - 1, 0)])});
    });
    const Expr total = out.Sum(3, [&](Expr i) { return first[i] * x[i]; });
    auto pattern = std::make_shared<Pattern>(Pattern{.width = kSize});
    for (int32_t r = 0; r < kSize; ++r) {
      for (int32_t c = r / 4 * 4; c < std::min<int32_t>(r / 4 * 4 + 4, kSize); ++c)
        pattern->column.push_back(c);
      pattern->EndRow();
    }
    const View columns = IndexTable(graph_, pattern->column);
    const Array values =
        out.Map(pattern->entries(), [&](Expr e) { return Sin(x[columns[e]] + e); });
    const View solution = out.Solved({pattern, ShiftedValues(out, *pattern, values, 3, 0.5)},
                                     first.array, GetParam() % 2 == 1);
    out.Assign(out.Argument(kSize), [&](Expr i) {
      return Tame({solution[i], total * Less(i, 2), first[i]});
    });
    return out.Finish();
  }

  Graph graph_;
  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
};

TEST_P(RandomGraph, CompiledCodeGivesTheInterpretersBits) {
  Builder out(graph_);
  const View x = out.Argument(40);
  // The longest is compiled in pieces.
  const int length = GetParam() == 0 ? 1500 : 40;
  out.Assign(out.Argument(37), [&](Expr i) {
    return Wild({x[i], x[i + 3], x[0], 0.1 * i}, length);
  });
  const Function function = out.Finish();
  const Numbers input = Vector(40);
  const Numbers compiled = ResultOf(function, input, Engine::kCompiled);
  const Numbers interpreted = ResultOf(function, input);
  for (size_t k = 0; k < compiled.size(); ++k) {
    EXPECT_EQ(std::bit_cast<uint64_t>(compiled[k]), std::bit_cast<uint64_t>(interpreted[k])) << k;
  }
  EXPECT_NE(compiled[0], compiled[1]);
}

TEST_P(RandomGraph, UnrollingAndPeelingKeepValues) {
  const Function function = TameFunction();
  const Numbers x = Vector();
  const Numbers expected = ResultOf(function, x);
  const Numbers unrolled = ResultOf(Unrolled(function, 10'000).value(), x);
  const Numbers peeled = ResultOf(Peeled(function), x);
  for (int64_t k = 0; k < kSize; ++k) {
    EXPECT_NEAR(unrolled[k], expected[k], 1e-12);
    EXPECT_NEAR(peeled[k], expected[k], 1e-12);
  }
}

TEST_P(RandomGraph, JacobianTangentAdjointAndDifferencesAgree) {
  const Function function = TameFunction();
  const Numbers x = Vector();
  const Numbers direction = Vector();
  const Numbers weights = Vector();
  Numbers y(kSize), tangent(kSize), adjoint(kSize), seeds = weights;
  Execute(Tangent(function, std::array{0, 1}),
          {x.data(), y.data(), direction.data(), tangent.data()});
  Execute(Adjoint(function, std::array{0, 1}), {x.data(), y.data(), adjoint.data(), seeds.data()});
  const Jacobian jacobian = JacobianOf(function, 0, 1, false);
  Numbers values(jacobian.pattern->entries());
  Execute(jacobian.function, {x.data(), y.data(), values.data()});

  Numbers up = x, down = x, product(kSize), transposed(kSize);
  for (int64_t k = 0; k < kSize; ++k) {
    up[k] += 1e-6 * direction[k];
    down[k] -= 1e-6 * direction[k];
  }
  const std::vector<int32_t> rows = jacobian.pattern->Rows();
  for (size_t e = 0; e < values.size(); ++e) {
    product[rows[e]] += values[e] * direction[jacobian.pattern->column[e]];
    transposed[jacobian.pattern->column[e]] += values[e] * weights[rows[e]];
  }
  for (int64_t k = 0; k < kSize; ++k) {
    EXPECT_NEAR(tangent[k], (ResultOf(function, up)[k] - ResultOf(function, down)[k]) / 2e-6, 1e-7);
    EXPECT_NEAR(tangent[k], product[k], 1e-12);
    EXPECT_NEAR(adjoint[k], transposed[k], 1e-12);
  }
}

TEST_P(RandomGraph, BoundsHoldEveryValue) {
  Builder out(graph_);
  const View x = out.Argument(kSize);
  out.Assign(out.Argument(kSize - 1), [&](Expr i) { return Tame({3 * x[i], x[i + 1]}); });
  const Function function = out.Finish();
  const Numbers low = Vector();
  Numbers high = low, least(kSize), most(kSize);
  for (double& each : high) each += std::pow(10, Uniform(-3, 0));
  Execute(Bounds(function, std::array{0, 1}), {low.data(), least.data(), high.data(), most.data()});
  for (int trial = 0; trial < 50; ++trial) {
    Numbers point(kSize);
    for (int64_t k = 0; k < kSize; ++k) point[k] = Uniform(low[k], high[k]);
    const Numbers y = ResultOf(function, point);
    for (size_t k = 0; k < y.size(); ++k) {
      EXPECT_GE(y[k], least[k] - 1e-12);
      EXPECT_LE(y[k], most[k] + 1e-12);
    }
  }
}

TEST_P(RandomGraph, LinearSolversSolveBothWays) {
  // A ring is a band once it is reordered, and a random pattern of this size is not.
  const int32_t n = 300;
  auto pattern = std::make_shared<Pattern>(Pattern{.width = n});
  for (int32_t r = 0; r < n; ++r) {
    std::set<int32_t> columns = {(r + n - 1) % n, r, (r + 1) % n};
    if (GetParam() % 2 == 1)
      columns.insert({static_cast<int32_t>(Below(n)), static_cast<int32_t>(Below(n))});
    pattern->column.insert(pattern->column.end(), columns.begin(), columns.end());
    pattern->EndRow();
  }
  const Numbers values = Vector(pattern->entries());
  const auto solver = AnalysePattern(pattern).NewSolver();
  ASSERT_TRUE(solver->Factor(values.data()));
  const std::vector<int32_t> rows = pattern->Rows();
  for (const bool transpose : {false, true}) {
    Numbers residual = Vector(n), x = residual;
    solver->Solve(x, transpose);
    for (size_t e = 0; e < values.size(); ++e) {
      residual[transpose ? pattern->column[e] : rows[e]] -=
          values[e] * x[transpose ? rows[e] : pattern->column[e]];
    }
    for (const double each : residual) EXPECT_NEAR(each, 0, 1e-8);
  }
  EXPECT_FALSE(solver->Factor(Numbers(values.size()).data()));
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGraph, testing::Range(0, 8));

TEST(Derivatives, AnUntakenBranchAndARootAtZeroSpoilNothing) {
  Graph graph;
  Builder out(graph);
  const View x = out.Argument(3);
  out.Fill(out.Argument(1), Select(Less(0, x[0]), 3 * x[0], Sqrt(-x[0]) * x[0]) +
                                x[1] * Sqrt(x[1] * x[1] + x[2] * x[2]));
  const Function function = out.Finish();
  const Numbers point = {2, 0, 0}, direction = {1, 1, 1};
  Numbers y(1), tangent(1), adjoint(3), seed = {1};
  Execute(Tangent(function, std::array{0, 1}),
          {point.data(), y.data(), direction.data(), tangent.data()});
  Execute(Adjoint(function, std::array{0, 1}),
          {point.data(), y.data(), adjoint.data(), seed.data()});
  EXPECT_EQ(tangent[0], 3);
  EXPECT_EQ(adjoint, (Numbers{3, 0, 0}));
}

TEST(Rerolling, LikeStoresBecomeOneLoop) {
  Graph graph;
  const View x = graph.NewArray(100);
  const Array y = graph.NewArray(100);
  std::vector<Store> stores;
  Numbers input;
  for (int k = 0; k < 100; ++k) {
    stores.push_back({y, k, Sin(x[k * 37 % 100]) + (k + 0.5)});
    input.push_back(0.01 * k);
  }
  const Function function{{x.array, y}, Rerolled(stores)};
  ASSERT_EQ(function.body.size(), 1);
  EXPECT_EQ(function.body[0].loops.size(), 1);
  const Numbers result = ResultOf(function, input);
  for (int k = 0; k < 100; ++k)
    EXPECT_NEAR(result[k], std::sin(input[k * 37 % 100]) + k + 0.5, 1e-13);
}

}  // namespace
}  // namespace hooke
