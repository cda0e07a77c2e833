#include "core/model/mechanics/springs/spring_list.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/expr/ir/code.h"
#include "core/expr/passes/reroll.h"
#include "core/model/language/indexing.h"
#include "core/model/language/tabulate.h"

namespace hooke {

std::string SpringField(int spring, const std::string& part) {
  return absl::StrCat("springs[", spring, "].", part);
}

SpringList::SpringList(Tracer& tracer, const v1::Scene& scene, const std::vector<int>& chosen)
    : tracer_(tracer) {
  for (const int position : chosen) {
    Run run{position, size_};
    if (!scene.springs(position).for_().empty()) Repeat(run, scene.springs(position));
    size_ += run.count;
    if (run.count > 0) runs_.push_back(std::move(run));
  }
}

void SpringList::Repeat(Run& run, const v1::Spring& spring) {
  repeats_ = true;
  for (int k = 0; k < spring.for__size(); ++k) {
    const std::string field = SpringField(run.position, absl::StrCat("for[", k, "]"));
    // Only a value can have ranges in the language.
    const std::string text = "0 for " + spring.for_(k);
    try {
      const auto& [source, syntax] = tracer_.Parse(field, text);
      run.scope.source = &source;
      for (const Syntax& range : SplitRanges(syntax).second) EnterRange(tracer_, range, run.scope);
    } catch (const BadInput& error) {
      if (error.place.field != field) throw;
      throw BadInput({field}, error.what());
    }
  }
  run.scope.source = nullptr;
  const std::vector<Loop>& loops = run.scope.loops;
  tracer_.CheckCount(static_cast<double>(size_) + PassesOf(loops), "springs",
                     {SpringField(run.position, "for")});
  std::vector<Expr> counters;
  counters.reserve(loops.size());
  for (const Loop& loop : loops) counters.push_back(tracer_.graph().Index(loop.level));
  std::vector<std::vector<double>> values(loops.size());
  ForEachPass(tracer_.graph(), loops, counters, [&](std::span<const double> row) {
    for (size_t k = 0; k < row.size(); ++k) values[k].push_back(row[k]);
    return true;
  });
  run.count = std::ssize(values[0]);
  for (std::vector<double>& each : values)
    run.counters.push_back(tracer_.graph().NewConstant(std::move(each)));
}

int SpringList::PositionOf(int64_t spring) const {
  return std::ranges::partition_point(runs_,
                                      [&](const Run& run) { return run.first <= spring; })[-1]
      .position;
}

Expr SpringList::Column(const Field& field) const {
  const Expr i = tracer_.graph().Index(0);
  std::vector<Expr> values;
  values.reserve(runs_.size());
  for (const Run& run : runs_) {
    const Expr value = field(run.position, run.scope);
    values.push_back(
        value.levels() == 0 ? value : Rewriter([&](const Node& node, const auto& args) {
          return node.op == Op::kIndex ? Load(run.counters[node.payload], i) : Remake(node, args);
        })(value));
  }
  if (!repeats_ ||
      std::ranges::all_of(values, [&](Expr e) { return e.levels() == 0 && e.Same(values[0]); }))
    return tracer_.Column(values)(i);
  ArrayInfo* column = tracer_.graph().NewArray(size_);
  std::vector<Store> singles;
  std::vector<Statement> statements;
  for (size_t k = 0; k < runs_.size(); ++k) {
    const Run& run = runs_[k];
    run.counters.empty()
        ? singles.push_back({column, run.first, values[k]})
        : statements.push_back({{{0, 0, run.count - 1}}, {{column, i + run.first, values[k]}}});
  }
  for (Statement& statement : Rerolled(singles)) statements.push_back(std::move(statement));
  column->sources = SourcesOf(statements);
  if (column->sources == 0)
    return Load(tracer_.graph().NewConstant(tracer_.Run(tracer_.Assemble(column, statements))), i);
  tracer_.Define(column, std::move(statements));
  return Load(column, i);
}

std::vector<double> SpringList::Values(Expr column) const {
  std::vector<double> values =
      Tabulation(tracer_, column, std::array{Loop{0, 0, size_ - 1}}).values;
  values.resize(size_, values.empty() ? 0 : double{values[0]});
  return values;
}

}  // namespace hooke
