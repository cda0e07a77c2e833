#include "core/optimize/adjoint/step_loops.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/expr/passes/linear_form.h"
#include "core/expr/passes/unroll.h"
#include "core/integrate/schemes/scheme.h"

namespace hooke {
namespace {

// A reversed step is about three times as long as the longest that is unrolled.
constexpr int64_t kUnrolledInReverse = 4000;
// Writing and reading a longer record costs about what computing it again does.
constexpr size_t kLongestRecord = 64;

enum LoopArgument : uint8_t { kLoopTimes, kLoopValues, kLoopModes, kLoopState };

std::span<const Array> AdjointsOf(const Function& pullback) {
  return std::span(pullback.arguments).subspan(kLoopState + 1);
}

// What the adjoints are combined with: the values that read the step's state or times, and no
// adjoint.
std::vector<Expr> RecordOf(const Function& pullback) {
  const std::span adjoints = AdjointsOf(pullback);
  absl::flat_hash_set<const Node*> of_adjoints;
  absl::flat_hash_set<const Node*> of_step;
  std::vector<Expr> record;
  const auto keep = [&](Expr e) {
    if (e.Is(Op::kNeg)) e = e.arg(0);
    if (!of_adjoints.contains(e.node()) && of_step.erase(e.node()) > 0) record.push_back(e);
  };
  const std::vector<Expr> roots = RootsOf(pullback.body[0]);
  const std::vector<const Node*> order = PostOrder(roots);
  for (const Node* node : order) {
    const auto reads = [&](const absl::flat_hash_set<const Node*>& nodes) {
      return std::ranges::any_of(node->args, [&](Expr arg) { return nodes.contains(arg.node()); });
    };
    const bool length = node->array == pullback.arguments[kLoopTimes] && node->args[0].Is(1.0);
    if (std::ranges::count(adjoints, node->array) > 0 || reads(of_adjoints)) {
      of_adjoints.insert(node);
    } else if (node->array == pullback.arguments[kLoopState] || reads(of_step) ||
               (node->array == pullback.arguments[kLoopTimes] && !length)) {
      of_step.insert(node);
    }
  }
  for (const Node* node : order) {
    if (of_adjoints.contains(node)) std::ranges::for_each(node->args, keep);
  }
  std::ranges::for_each(roots, keep);
  return record;
}

// Reads the Step of `pullback` from `times`, and its state through `state`.
Rewriter InLoop(const Function& pullback, const std::array<Expr, 3>& times, Entry state) {
  return Rewriter(
      [&pullback, times, state = std::move(state)](const Node& node, const Rewriter::Args& args) {
        if (node.array == pullback.arguments[kLoopTimes])
          return times.at(static_cast<size_t>(args[0].value()));
        return node.array == pullback.arguments[kLoopState] ? state(args[0]) : Copied(node, args);
      });
}

}  // namespace

StepLoops TraceStepLoops(const std::optional<Function>& repeat, const Function& pullback,
                         Guards guards) {
  StepLoops loops{.record_size = pullback.arguments[kLoopState]->size};
  std::optional<Function> step = Unrolled(pullback, kUnrolledInReverse);
  if (!step || step->body.empty()) return loops;
  Graph& graph = *pullback.arguments[kLoopState]->graph;
  const Expr pass = graph.Index(0);

  Function collected = *step;
  std::vector<Expr> record;
  const bool may_record = repeat && repeat->body[0].carried;
  if (may_record) {
    if (guards == Guards::kNone)
      collected.body[0] = WithFactorsCollected(step->body[0], AdjointsOf(*step));
    record = RecordOf(collected);
  }
  if (!may_record || record.size() > kLongestRecord) {
    record.clear();
  } else {
    step = std::move(collected);
    Rewriter forward = InLoop(*step, TimesOfStep(repeat->arguments[kLoopTimes], pass),
                              [&](Expr i) { return Load(repeat->arguments[kLoopState], i); });
    std::vector<Expr> values(record.size());
    std::ranges::transform(record, values.begin(), std::ref(forward));
    loops.forward = Keeping(*repeat, values);
    loops.record_size = std::ssize(record);
  }

  const View range = graph.NewArray(sizeof(StepRange) / sizeof(double), kFromTime);
  const View path = graph.NewArray(kLongestPath);
  const Entry recorded = [&](Expr i) { return path[i - pass * loops.record_size]; };
  Rewriter backward = InLoop(*step, TimesOfStep(range, range[3] - pass), recorded);
  for (int64_t k = 0; k < std::ssize(record); ++k) backward.Set(record[k].node(), recorded(k));
  Function& function = loops.backward.emplace(*step);
  function.body[0] = Rewritten(step->body[0], backward);
  function.body[0].loops = {{0, 0, range[3] - range[2]}};
  function.body[0].carried = true;
  function.arguments[kLoopTimes] = range.array;
  function.arguments[kLoopState] = path.array;
  return loops;
}

}  // namespace hooke
