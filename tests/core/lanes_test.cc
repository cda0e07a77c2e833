// A function run in lanes against the same function run for each lane alone.
#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "core/jit/kernel.h"

namespace hooke {
namespace {

using Numbers = std::vector<double>;

// Of every size and sign, with a few zeros and infinities.
Numbers Awkward(size_t count, std::mt19937_64& random) {
  const Numbers special = {0.0, -0.0, 1, -1, kInfinity, 1e300, 1e-310};
  Numbers values(count);
  for (double& value : values) {
    const double unit = static_cast<double>(random() >> 11) * 0x1p-52 - 1;
    const uint64_t kind = random() % 8;
    value = kind == 0 ? special[random() % special.size()] : unit * std::pow(10, kind * kind / 3);
  }
  return values;
}

// `function` takes an input for each lane, one that the lanes share, and a result.
void ExpectSameBits(const Function& function, int32_t count, Engine engine) {
  std::mt19937_64 random(count);
  const Numbers input = Awkward(function.arguments[0]->size * count, random);
  const Numbers shared = Awkward(function.arguments[1]->size, random);
  Numbers result(function.arguments[2]->size * count);
  Machine(std::make_shared<Kernel>(function, engine, Lanes{count, {1}}))
      .Run({input.data(), shared.data(), result.data()});

  Machine single(std::make_shared<Kernel>(function, Engine::kInterpreted));
  const auto bits = [](double x) { return std::isnan(x) ? 1 : std::bit_cast<uint64_t>(x); };
  for (int32_t lane = 0; lane < count; ++lane) {
    Numbers own_input(input.size() / count);
    Numbers own_result(result.size() / count);
    for (size_t i = 0; i < own_input.size(); ++i) own_input[i] = input[i * count + lane];
    single.Run({own_input.data(), shared.data(), own_result.data()});
    for (size_t i = 0; i < own_result.size(); ++i) {
      ASSERT_EQ(bits(result[i * count + lane]), bits(own_result[i]))
          << "entry " << i << " of lane " << lane << " of " << count;
    }
  }
}

void ExpectSameBits(const Function& function) {
  for (const int32_t count : {2, NativeLanes(), 4 * NativeLanes()}) {
    ExpectSameBits(function, count, Engine::kCompiled);
    ExpectSameBits(function, count, Engine::kInterpreted);
  }
}

TEST(Lanes, EveryOpGivesTheBitsOfOneLane) {
  constexpr int64_t kPasses = 200;
  constexpr int kFirst = static_cast<int>(Op::kNeg);
  constexpr int kOps = static_cast<int>(Op::kHash) - kFirst + 1;
  Graph graph;
  Builder out(graph);
  const View x = out.Argument(kPasses + 1);
  const View shared = out.Argument(kPasses);
  const View result = out.Argument(kPasses * kOps);
  const Expr i = graph.Index(0);
  Statement statement{.loops = {{0, 0, kPasses - 1}}};
  for (int k = 0; k < kOps; ++k) {
    const auto op = static_cast<Op>(kFirst + k);
    const Expr value =
        Make(op, x[i], Arity(op) > 1 ? shared[i] : Expr(), Arity(op) > 2 ? x[i + 1] : Expr());
    statement.stores.push_back({result.array, i + k * kPasses, value});
  }
  out.Add(statement);
  ExpectSameBits(out.Finish());
}

TEST(Lanes, MayEachReadAndWriteAnotherEntry) {
  Graph graph;
  Builder out(graph);
  const View x = out.Argument(5);
  const View shared = out.Argument(5);
  const View result = out.Argument(5);
  const Array knots = graph.NewConstant({-10, -0.5, 0.5, 10});
  const Array own_knots = out.Map(4, [&](Expr i) { return i - 2 + Sin(FiniteOrZero(x[0])); });
  const Expr i = graph.Index(0);
  const Expr segment = CountUpTo(knots, x[i]);
  out.Fill(result, 0);
  out.Add({.loops = {{0, 0, 4}},
           .stores = {{result.array, CountUpTo(own_knots, x[i]),
                       Sin(x[segment]) + Sin(shared[segment]), /*add=*/true}}});
  ExpectSameBits(out.Finish());
}

TEST(Lanes, MayEachWalkAlongASharedArray) {
  Graph graph;
  Builder out(graph);
  const View x = out.Argument(1);
  const View shared = out.Argument(24);
  const View result = out.Argument(4);
  ArrayInfo* row = graph.NewArray(1);
  row->integral = true;
  out.Fill(row, Floor(Clamp(Abs(x[0]), 0, 2)));
  out.Assign(result, [&](Expr i) { return shared[Load(row, 0) * 8 + i * 2 + 1]; });
  ExpectSameBits(out.Finish());
}

TEST(Lanes, CarryValuesFromPassToPass) {
  Graph graph;
  Builder out(graph);
  const View x = out.Argument(1);
  const View shared = out.Argument(1);
  const View result = out.Argument(2);
  out.Fill(result, 1);
  out.Add({.loops = {{0, 0, 99}},
           .stores = {{result.array, 0, Cos(result[1]) * FiniteOrZero(x[0])},
                      {result.array, 1, result[0] + Less(shared[0], graph.Index(0))}},
           .carried = true});
  ExpectSameBits(out.Finish());
}

TEST(Lanes, PassValuesBetweenThePiecesOfLongCode) {
  Graph graph;
  Builder out(graph);
  const View x = out.Argument(2);
  const View shared = out.Argument(1);
  Expr own = FiniteOrZero(x[0]);
  Expr common = Less(shared[0], 0);
  for (int k = 0; k < 1500; ++k) {
    common = common * 0.5 + k;
    own = Abs(own) / common + x[1];
  }
  out.Fill(out.Argument(1), own);
  ExpectSameBits(out.Finish(), NativeLanes(), Engine::kCompiled);
}

TEST(Lanes, RefuseALoopWhoseLengthDiffersBetweenThem) {
  Graph graph;
  const Array length = graph.NewArray(1);
  const Array result = graph.NewArray(1);
  const Function function{{length, result},
                          {{.loops = {{0, 0, Load(length, 0)}}, .stores = {{result, 0, 1, true}}}}};
  EXPECT_FALSE(Kernel::FitsLanes(function, {.count = 4}));
  EXPECT_TRUE(Kernel::FitsLanes(function, {.count = 4, .shared = {0}}));
}

}  // namespace
}  // namespace hooke
