// Long loops, compiles and factorizations poll, and a factorization's cost is known beforehand.
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

#include "core/base/execution.h"
#include "core/jit/kernel.h"
#include "core/linear/sparse_ldlt.h"

namespace hooke {
namespace {

// Attends to every poll, and stops the work at a given one.
class CountingContext final : public ExecutionContext {
 public:
  explicit CountingContext(int64_t stop_at = -1) : stop_at_(stop_at) { RequestAttention(); }

  int ParallelThreads() const override { return 1; }
  void RunInParallel(int /*count*/, const std::function<void(int)>& work) override { work(0); }
  int64_t MostMemory() const override { return INT64_MAX; }
  absl::StatusOr<MemoryCharge> ChargeMemory(int64_t /*bytes*/) override { return MemoryCharge(); }

  int64_t polls = 0;

 private:
  absl::Status Attend(bool may_stop) override {
    RequestAttention();
    return ++polls == stop_at_ && may_stop ? absl::CancelledError() : absl::OkStatus();
  }

  const int64_t stop_at_;
  const Scope scope_{*this};
};

// y[i] is the sum of x*j over j from i to `last`.
Function Sums(Graph& graph, int64_t count, int64_t last) {
  Builder out(graph);
  const View x = out.Argument(1);
  const Array y = out.Argument(count);
  const Expr i = graph.Index(0);
  out.Add({.loops = {{0, 0, count - 1}, {1, i, last}},
           .stores = {{y, i, x[0] * graph.Index(1), /*add=*/true}}});
  return out.Finish();
}

TEST(Polls, ALoopInChunksGivesTheSameBitsAndStopsBetweenThem) {
  // The inner loop is long, the outer one is, and most of the inner ones are empty.
  for (const auto& [count, last] : {std::pair(2, 3'000'017), {3000, 3001}, {400'000, 20}}) {
    Graph graph;
    const double x = 0.1;
    std::vector<double> expected(count);
    Machine(std::make_shared<Kernel>(Sums(graph, count, last), Engine::kInterpreted))
        .Run({&x, expected.data()});
    EXPECT_NEAR(expected[0] / (x * last * (last + 1) / 2), 1, 1e-9);

    Machine machine(std::make_shared<Kernel>(Sums(graph, count, last), Engine::kCompiled));
    std::vector<double> y(count);
    machine.Run({&x, y.data()});
    EXPECT_EQ(y, expected);

    const CountingContext context(5);
    EXPECT_THROW(machine.Run({&x, y.data()}), Interrupted);
    EXPECT_EQ(context.polls, 5);
  }
}

TEST(Polls, AShortLoopHasNoneInside) {
  Graph graph;
  const double x = 1;
  double y = 0;
  Machine machine(std::make_shared<Kernel>(Sums(graph, 1, 1000), Engine::kCompiled));
  machine.Run({&x, &y});
  const CountingContext context;
  machine.Run({&x, &y});
  EXPECT_EQ(context.polls, 1);
}

TEST(Polls, AnInterruptedCompileCanBeMadeAgain) {
  constexpr int kTerms = 3000;
  Graph graph;
  Builder out(graph);
  const View x = out.Argument(1);
  Expr sum = 0;
  for (int k = 1; k <= kTerms; ++k) sum = Max(sum + x[0], Expr(-k));
  out.Fill(out.Argument(1), sum);
  const auto kernel = std::make_shared<Kernel>(out.Finish(), Engine::kCompiled);
  const double half = 0.5;
  double y = 0;
  {
    const CountingContext context(4);
    EXPECT_THROW(Machine(kernel).Run({&half, &y}), Interrupted);
    EXPECT_EQ(y, 0);
  }
  Machine(kernel).Run({&half, &y});
  EXPECT_EQ(y, kTerms / 2);
}

// The diagonal, and `extra` entries at random in each row.
std::shared_ptr<Pattern> RandomPattern(int32_t n, int extra, bool lower, std::mt19937& random) {
  auto pattern = std::make_shared<Pattern>(Pattern{.width = n});
  for (int32_t r = 0; r < n; ++r) {
    std::set<int32_t> columns = {r};
    for (int k = 0; k < extra; ++k)
      columns.insert(static_cast<int32_t>(random() % (lower ? r + 1 : n)));
    pattern->column.insert(pattern->column.end(), columns.begin(), columns.end());
    pattern->EndRow();
  }
  return pattern;
}

std::vector<double> DominantValues(const Pattern& pattern, std::mt19937& random) {
  std::vector<double> values(pattern.entries());
  for (double& value : values) value = std::uniform_real_distribution<>(-1, 1)(random);
  for (int32_t r = 0; r < pattern.height(); ++r) values[pattern.Find(r, r)] = 100;
  return values;
}

TEST(Factors, TheFillIsThatOfElimination) {
  constexpr int32_t kSize = 60;
  std::mt19937 random(1);
  for (const int extra : {0, 1, 1, 2, 2, 5}) {
    const auto pattern = RandomPattern(kSize, extra, false, random);
    std::vector<int32_t> position(kSize);
    std::iota(position.begin(), position.end(), 0);
    std::shuffle(position.begin(), position.end(), random);
    std::vector<std::set<int32_t>> rows(kSize);
    for (int32_t r = 0; r < kSize; ++r) {
      for (const int32_t c : pattern->Row(r)) rows[position[r]].insert(position[c]);
    }
    LuFill expected;
    for (int32_t k = 0; k < kSize; ++k) {
      expected.entries += static_cast<double>(rows[k].size());
      const auto right = rows[k].upper_bound(k);
      for (int32_t r = k + 1; r < kSize; ++r) {
        if (!rows[r].contains(k)) continue;
        rows[r].insert(right, rows[k].end());
        expected.operations += static_cast<double>(1 + 2 * std::distance(right, rows[k].end()));
      }
    }
    const LuFill fill = CountLuFill(*pattern, position);
    EXPECT_EQ(fill.entries, expected.entries);
    EXPECT_EQ(fill.operations, expected.operations);
  }
}

TEST(Factors, BothLuSolversStopInTheirMiddle) {
  std::mt19937 random(2);
  for (const int32_t n : {50, 600}) {
    const auto pattern = RandomPattern(n, 3, false, random);
    const PatternAnalysis analysis = AnalysePattern(pattern);
    EXPECT_EQ(analysis.band != nullptr, n == 50);
    const auto solver = analysis.NewSolver();
    const CountingContext context(20);
    EXPECT_THROW((void)solver->Factor(DominantValues(*pattern, random).data()), Interrupted);
  }
}

TEST(Factors, LdltSolvesAndKnowsAnIndefiniteMatrix) {
  constexpr int32_t kSize = 200;
  std::mt19937 random(3);
  const auto triangle = RandomPattern(kSize, 2, true, random);
  const std::vector<double> values = DominantValues(*triangle, random);
  std::vector<double> indefinite = values;
  indefinite[triangle->Find(77, 77)] = -1;
  SparseLdlt factors(*triangle, "");
  EXPECT_FALSE(factors.Factor(indefinite.data()));
  ASSERT_TRUE(factors.Factor(values.data()));

  std::vector<double> residual(kSize);
  std::iota(residual.begin(), residual.end(), 1);
  std::vector<double> x = residual;
  factors.Solve(x);
  const std::vector<int32_t> rows = triangle->Rows();
  for (size_t e = 0; e < values.size(); ++e) {
    const int32_t column = triangle->column[e];
    residual[rows[e]] -= values[e] * x[column];
    if (column != rows[e]) residual[column] -= values[e] * x[rows[e]];
  }
  for (const double each : residual) EXPECT_NEAR(each, 0, 1e-12);

  const CountingContext context(20);
  EXPECT_THROW((void)factors.Factor(values.data()), Interrupted);
}

}  // namespace
}  // namespace hooke
