// The rewrites that only make code quicker, against the code that they start from.
#include <gtest/gtest.h>

#include "core/expr/passes/fusion.h"
#include "core/expr/passes/linear_form.h"
#include "core/expr/passes/reassociation.h"
#include "core/jit/kernel.h"

namespace hooke {
namespace {

// `function` takes an input and a result.
std::vector<double> Computed(const Function& function, Engine engine = Engine::kInterpreted) {
  std::vector<double> input(function.arguments[0]->size);
  for (size_t k = 0; k < input.size(); ++k) input[k] = 2 + std::sin(static_cast<double>(k));
  std::vector<double> result(function.arguments[1]->size, 0.25);
  Machine(std::make_shared<Kernel>(function, engine)).Run({input.data(), result.data()});
  return result;
}

TEST(Rewrites, FusingKeepsTheBits) {
  Graph graph;
  const View x = graph.NewArray(10);
  const View result = graph.NewArray(10);
  const View kept = graph.NewArray(10);
  const View dropped = graph.NewArray(10);
  const Expr i = graph.Index(0);
  const std::vector<Loop> loops = {{0, 1, 9}};
  const Statement first{.stores = {{kept.array, 0, 1}}};
  const std::vector<Statement> parts = {
      {loops, {{kept.array, i, x[i] * x[i - 1]}}},
      {loops, {{dropped.array, i, kept[i] + kept[i - 1]}}},
      {loops, {{result.array, i, result[i - 1] / dropped[i] + x[i]}}, std::nullopt, true}};
  const Statement fused = Fused(parts, std::array{dropped.array});
  EXPECT_EQ(fused.stores.size(), 2);
  for (const Engine engine : {Engine::kInterpreted, Engine::kCompiled}) {
    EXPECT_EQ(Computed({{x.array, result.array}, {first, fused}}, engine),
              Computed({{x.array, result.array}, {first, parts[0], parts[1], parts[2]}}));
  }
}

TEST(Rewrites, CollectingFactorsKeepsALinearFunction) {
  Graph graph;
  const View x = graph.NewArray(4);
  const View w = graph.NewArray(3);
  const Expr dot = Select(Less(x[0], 0), 0, x[1] * w[0] - x[2] * (w[1] * x[3]));
  const Statement plain{.stores = {{w.array, 0, (dot * x[0]) * x[1] - dot * Sqrt(x[2]) + w[2]},
                                   {w.array, 1, x[3] * w[0] - x[3] * (3 * w[2])},
                                   {w.array, 2, Select(Less(x[1], x[0]), w[0] / x[0], -dot)}}};
  const Statement collected = WithFactorsCollected(plain, std::array{w.array});
  EXPECT_FALSE(collected.stores[0].value.Same(plain.stores[0].value));
  const std::vector<double> expected = Computed({{x.array, w.array}, {plain}});
  const std::vector<double> found = Computed({{x.array, w.array}, {collected}});
  for (size_t k = 0; k < found.size(); ++k) EXPECT_NEAR(found[k], expected[k], 1e-14) << k;
}

TEST(Rewrites, ReassociationRegroupsOnlySumsWithTheStepInThem) {
  Graph graph;
  const View steady = graph.NewArray(2);
  const View state = graph.NewArray(1);
  const auto stages = [&](Expr weight) {
    Expr y = state[0];
    for (int k = 0; k < 4; ++k) y = state[0] + weight * (0.3 * ((5 - y) * y));
    return Statement{.stores = {{state.array, 0, y}}};
  };
  const auto hastened = [&](const Statement& step) {
    return Reassociated(step, steady[0], std::array{steady.array});
  };
  const Statement step = stages(steady[0]);
  EXPECT_FALSE(hastened(step).stores[0].value.Same(step.stores[0].value));
  EXPECT_NEAR(Computed({{steady.array, state.array}, {hastened(step)}})[0],
              Computed({{steady.array, state.array}, {step}})[0], 1e-14);
  const Statement own = stages(steady[1]);
  EXPECT_TRUE(hastened(own).stores[0].value.Same(own.stores[0].value));
}

}  // namespace
}  // namespace hooke
