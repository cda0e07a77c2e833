#include "core/model/language/assignment.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/ir/code.h"
#include "core/model/language/expression.h"

namespace hooke {

void Assigned::ForEachPosition(Graph& graph, const std::function<void(int64_t)>& visit) const {
  if (position.is_constant()) return visit(static_cast<int64_t>(position.value()));
  ForEachPass(graph, loops, {&position, 1}, [&](std::span<const double> row) {
    visit(static_cast<int64_t>(row[0]));
    return true;
  });
}

std::vector<Assigned> Assign(Tracer& tracer, const v1::Assignment& assignment,
                             const std::string& field,
                             const std::vector<std::pair<std::string, Expr>>& locals,
                             Draws* draws) {
  const auto& [source, left] = tracer.Parse(field + ".name", assignment.name());
  Symbol* symbol = left.kind == Syntax::Kind::kName ? tracer.Find(left.name) : nullptr;
  if (symbol == nullptr) {
    source.Fail(left, absl::StrCat(Quoted(assignment.name()), " is no state or parameter",
                                   Suggestion(left.name, tracer.Names(false))));
  }
  const std::vector<ArraySlice> slices = symbol->ArraySlices(left, source);
  if (slices.empty())
    source.Fail(left, absl::StrCat(Quoted(left.name), " is ", symbol->Kind(),
                                   ", so it cannot be given a value here"));
  const size_t rank = slices[0].ranges.size();
  if (!left.indices.empty() && left.indices.size() != rank)
    EvaluateIndices(tracer, left, {.source = &source}, rank);

  const Parsed& right = tracer.Parse(field + ".value", assignment.value());
  const auto [body, ranges] = SplitRanges(right.syntax);
  const Elements elements = ElementsOf(tracer, left, source, right.source, ranges, true);
  std::vector<Assigned> parts;
  for (const ArraySlice& slice : slices) {
    const Box box = left.indices.empty() ? slice.ranges : Intersection(slice.ranges, elements.box);
    if (Volume(box) == 0) continue;
    auto [scope, indices] = elements.Enter(tracer.graph(), box, right.source);
    scope.locals.insert(scope.locals.begin(), locals.begin(), locals.end());
    scope.draws = draws;
    const Expr position = PositionIn(slice.ranges, indices) * slice.stride;
    Expr value = Evaluate(tracer, *body, scope);
    if (slice.cleared) value = Select(value, 0, Load(tracer.state, position + slice.first.offset));
    parts.push_back({slice, scope.loops, position, value, Volume(box)});
  }
  if (parts.empty() && Volume(elements.box) > 0) {
    source.Fail(left, absl::StrCat("index out of range: ", Quoted(assignment.name()),
                                   " is not among what can be set, such as ",
                                   BoxName(left.name, slices[0].ranges)));
  }
  return parts;
}

}  // namespace hooke
