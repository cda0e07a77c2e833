#include "core/model/language/indexing.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/expr/ir/code.h"
#include "core/model/language/expression.h"

namespace hooke {
namespace {

constexpr double kLargestIndex = 1e9;
// Derivatives and solves need a few levels of their own.
constexpr size_t kDeepestLoops = kMaxLevels / 2;

bool Fix(ParameterBlock& first) {
  for (std::vector<ParameterBlock*> pending = {&first}; !pending.empty();) {
    ParameterBlock& block = *pending.back();
    pending.pop_back();
    if (block.changes) return false;
    if (!block.group.fixed_because.empty()) continue;
    block.group.fixed_because =
        "it decides a size or an index of the model, or a table's `x`; start a new run to change "
        "it";
    pending.insert(pending.end(), block.inputs.begin(), block.inputs.end());
  }
  return true;
}

// The load of a parameter, from a constant copy of its block.
Expr ConstantLoad(Tracer& tracer, const ParameterBlock& block, Expr address) {
  const auto first = tracer.definition.parameters.begin() + block.offset;
  if (address.is_constant()) return first[static_cast<int64_t>(address.value()) - block.offset];
  return Load(tracer.graph().NewConstant({first, first + block.count}), address - block.offset);
}

std::vector<ParameterBlock*> BlocksIn(Tracer& tracer, Expr e, const Scope& scope) {
  return tracer.ParametersIn(
      {{.loops = scope.loops, .stores = {{tracer.graph().NewArray(1), 0, e}}}});
}

Expr WholeBound(Tracer& tracer, const Syntax& syntax, const Scope& scope) {
  const Expr bound = Structural(tracer, Evaluate(tracer, syntax, scope), syntax, scope);
  if (!bound.is_constant()) return Floor(bound);
  const double whole = WholeOrNan(bound.value());
  if (std::isnan(whole)) {
    scope.source->Fail(syntax, absl::StrCat("a range needs whole numbers, but ",
                                            Quoted(scope.source->TextOf(syntax)), " is ",
                                            ExactText(bound.value())));
  }
  return whole;
}

// A constant that is whole up to rounding as that whole number, and anything else as it is.
Expr Rounded(Expr e) {
  return e.is_constant() && !std::isnan(WholeOrNan(e.value())) ? WholeOrNan(e.value()) : e;
}

bool Contains(const Box& box, std::span<const double> point) {
  for (size_t k = 0; k < box.size(); ++k) {
    if (!(point[k] >= box[k].low && point[k] <= box[k].high) || point[k] != std::floor(point[k]))
      return false;
  }
  return true;
}

[[noreturn]] void FailOutOfRange(const Syntax& use, const Scope& scope,
                                 std::span<const double> element, std::span<const Box> defined) {
  std::string wanted = use.name;
  for (const double index : element) absl::StrAppend(&wanted, "[", ExactText(index), "]");
  const std::string typed = scope.source->TextOf(use);
  std::vector<std::string> names;
  for (const Box& box : defined.first(std::min<size_t>(defined.size(), 5)))
    names.push_back(BoxName(use.name, box));
  scope.source->Fail(
      use, absl::StrCat(
               "index out of range: ", Quoted(typed),
               typed.starts_with(wanted) ? " does not exist" : " reaches " + Quoted(wanted), "; ",
               names.empty() ? Quoted(use.name) + " is empty"
                             : "there is only " + absl::StrJoin(names, ", "),
               defined.size() > 5 ? ", ..." : ""));
}

}  // namespace

double Volume(const Box& box) {
  double volume = 1;
  for (const Range& range : box) {
    if (range.high < range.low) return 0;
    volume *= range.high - range.low + 1;
  }
  return volume;
}

Box Intersection(const Box& a, const Box& b) {
  Box both = a;
  for (size_t k = 0; k < a.size(); ++k)
    both[k] = {std::max(a[k].low, b[k].low), std::min(a[k].high, b[k].high)};
  return both;
}

std::vector<Box> Difference(Box a, const Box& b) {
  const Box both = Intersection(a, b);
  if (Volume(both) == 0) return {a};
  std::vector<Box> rest;
  for (size_t k = 0; k < a.size(); ++k) {
    for (const Range side :
         {Range{a[k].low, both[k].low - 1}, Range{both[k].high + 1, a[k].high}}) {
      if (side.low <= side.high) rest.emplace_back(a)[k] = side;
    }
    a[k] = both[k];
  }
  return rest;
}

Expr PositionIn(const Box& box, std::span<const Expr> indices) {
  Expr position = 0;
  for (size_t k = 0; k < box.size(); ++k)
    position = position * box[k].count() + (indices[k] - box[k].low);
  return position;
}

Expr SafePositionIn(const Box& box, std::span<const Expr> indices, std::span<const Loop> loops) {
  std::vector<Expr> held(indices.begin(), indices.end());
  for (size_t k = 0; k < box.size(); ++k) {
    const Range range = RangeOver(loops, held[k]);
    if (range.low < box[k].low || !held[k].integral()) held[k] = Max(held[k], box[k].low);
    if (range.high > box[k].high || !held[k].integral()) held[k] = Min(held[k], box[k].high);
  }
  return PositionIn(box, held);
}

std::string BoxName(const std::string& name, const Box& box) {
  return Group{.name = name, .ranges = box}.Summary();
}

double WholeOrNan(double value) {
  const double whole = std::round(value);
  return std::abs(value - whole) <= kWholeRounding * std::max(1.0, std::abs(whole)) ? whole : kNan;
}

double StructuralField(Tracer& tracer, const std::string& field, const std::string& text,
                       std::optional<Expr> absent) {
  const Source source{field, text};
  return Structural(tracer, EvaluateStartingField(tracer, field, text, absent),
                    {.end = static_cast<int>(text.size())}, {.source = &source})
      .value();
}

Expr Structural(Tracer& tracer, Expr e, const Syntax& syntax, const Scope& scope) {
  if (e.sources() == 0) return e;
  const auto fail = [&](const std::string& what) {
    scope.source->Fail(syntax,
                       absl::StrCat(Quoted(scope.source->TextOf(syntax)),
                                    " decides a size or an index, so it cannot read ", what));
  };
  if ((e.sources() & kFromMotion) != 0) fail("`t` or a state");
  for (ParameterBlock* block : BlocksIn(tracer, e, scope)) {
    if (!Fix(*block)) fail(Quoted(block->group.name) + ", which changes during the run");
  }
  return Rewriter([&](const Node& node, const Rewriter::Args& args) {
    if (node.op != Op::kLoad || node.array->is_constant) return Remake(node, args);
    if (node.array == tracer.parameters)
      return ConstantLoad(tracer, tracer.BlockOf(node, scope.loops), args[0]);
    const Array copy = tracer.graph().NewArray(node.array->size);
    const Expr i = tracer.graph().Index(0);
    const Statement read{.loops = {{0, 0, copy->size - 1}},
                         .stores = {{copy, i, Load(node.array, i)}}};
    return Load(tracer.graph().NewConstant(tracer.Run(tracer.Assemble(copy, {read}))), args[0]);
  })(e);
}

Expr StructuralIndex(Tracer& tracer, Expr e, const Syntax& syntax, const Scope& scope) {
  const Expr index = Structural(tracer, e, syntax, scope);
  if (index.integral()) return index;
  const Expr whole = Rewriter([](const Node& node, Rewriter::Args args) {
    for (Expr& arg : args) arg = Rounded(arg);
    return Remake(node, args);
  })(Rounded(index));
  return whole.integral() ? whole : index;
}

Expr WithFixedParameters(Tracer& tracer, Expr e, const Scope& scope) {
  return Rewriter([&](const Node& node, const Rewriter::Args& args) {
    if (node.array != tracer.parameters || !args[0].is_constant()) return Remake(node, args);
    const ParameterBlock& block = tracer.BlockOf(node, scope.loops);
    return block.group.fixed_because.empty() ? Remake(node, args)
                                             : ConstantLoad(tracer, block, args[0]);
  })(e);
}

bool ChangesInRun(Tracer& tracer, Expr e, const Scope& scope) {
  if (e.sources() == 0 || (e.sources() & kFromMotion) != 0) return e.sources() != 0;
  const std::vector<ParameterBlock*> blocks = BlocksIn(tracer, e, scope);
  return std::any_of(blocks.begin(), blocks.end(),
                     [](const ParameterBlock* block) { return block->changes; });
}

void EnterRange(Tracer& tracer, const Syntax& range, Scope& scope) {
  if (range.kind != Syntax::Kind::kRange)
    scope.source->Fail(range,
                       "only a sum can have an `if` after its range; use if(condition, a, b)");
  if (scope.loops.size() >= kDeepestLoops)
    scope.source->Fail(range, absl::StrCat("loops are nested past the limit of ", kDeepestLoops));
  const Expr first = WholeBound(tracer, range.operands[0], scope);
  const Expr last = WholeBound(tracer, range.operands[1], scope);
  const int level = FreeLevel({.loops = scope.loops});
  scope.loops.push_back({level, first, last});
  scope.locals.emplace_back(range.name, tracer.graph().Index(level));
  const Range counter = CounterRanges(scope.loops).back();
  const double passes = PassesOf(scope.loops);
  if (!(passes <= static_cast<double>(tracer.limits.loop_passes))) {
    scope.source->Fail(
        range, absl::StrFormat("this makes %.3g passes of a loop, past the limit of %d", passes,
                               tracer.limits.loop_passes));
  }
  if (!(std::abs(counter.low) <= kLargestIndex && std::abs(counter.high) <= kLargestIndex)) {
    scope.source->Fail(
        range, absl::StrFormat("this range goes past the limit of %g on an index", kLargestIndex));
  }
}

std::vector<Expr> EvaluateIndices(Tracer& tracer, const Syntax& use, const Scope& scope,
                                  size_t rank) {
  if (use.indices.size() != rank) {
    scope.source->Fail(use, rank == 0 ? Quoted(use.name) + " is not an array, so it takes no index"
                                      : absl::StrCat(Quoted(use.name), " is an array with ", rank,
                                                     rank == 1 ? " index" : " indices",
                                                     ", but has ", use.indices.size(), " here"));
  }
  std::vector<Expr> indices;
  indices.reserve(rank);
  for (const Syntax& index : use.indices) indices.push_back(Evaluate(tracer, index, scope));
  return indices;
}

void MakeStructural(Tracer& tracer, const Syntax& use, const Scope& scope,
                    std::span<Expr> indices) {
  for (size_t k = 0; k < indices.size(); ++k)
    indices[k] = StructuralIndex(tracer, indices[k], use.indices[k], scope);
}

std::vector<Expr> IndicesIn(Tracer& tracer, const Syntax& use, const Scope& scope, const Box& box) {
  std::vector<Expr> indices = EvaluateIndices(tracer, use, scope, box.size());
  MakeStructural(tracer, use, scope, indices);
  if (!box.empty()) CheckIndices(tracer, use, scope, indices, {&box, 1});
  return indices;
}

Box CheckIndices(Tracer& tracer, const Syntax& use, const Scope& scope,
                 std::span<const Expr> indices, std::span<const Box> defined) {
  Box reach;
  uint16_t levels = 0;
  for (const Expr index : indices) {
    reach.push_back(index.integral() ? RangeOver(scope.loops, index)
                                     : Range{-kInfinity, kInfinity});
    levels |= index.levels();
  }
  double covered = 0;
  for (const Box& box : defined) covered += Volume(Intersection(reach, box));
  if (covered == Volume(reach) && covered > 0) return reach;

  // The bounds are not enough, so look at each pass.
  reach.assign(indices.size(), {kInfinity, -kInfinity});
  if (PassesOf(scope.loops) == 0) return reach;
  Expr used = 1;
  for (const Expr guard : scope.guards) {
    if (!ChangesInRun(tracer, guard, scope))
      used = GuardedMul(used, Structural(tracer, guard, use, scope));
  }
  std::vector<Expr> values(indices.begin(), indices.end());
  values.push_back(used);
  // A loop whose length depends on another may have no passes, so it counts too.
  for (const Loop& loop : scope.loops)
    levels |= (loop.first.levels() | loop.last.levels()) != 0 ? 1 << loop.level : 0;
  ForEachPass(tracer.graph(), LoopsFor(levels | used.levels(), scope.loops), values,
              [&](std::span<const double> row) {
                if (row.back() == 0) return true;
                const std::span element = row.first(indices.size());
                if (std::none_of(defined.begin(), defined.end(),
                                 [&](const Box& box) { return Contains(box, element); })) {
                  FailOutOfRange(use, scope, element, defined);
                }
                for (size_t k = 0; k < reach.size(); ++k)
                  reach[k] = {std::min(reach[k].low, row[k]), std::max(reach[k].high, row[k])};
                return true;
              });
  return reach;
}

std::pair<Scope, std::vector<Expr>> Elements::Enter(Graph& graph, const Box& part,
                                                    const Source& source) const {
  Scope scope{.source = &source};
  std::vector<Expr> indices;
  for (size_t k = 0; k < part.size(); ++k) {
    indices.emplace_back(part[k].low);
    if (part[k].low != part[k].high) {
      scope.loops.push_back({static_cast<int>(scope.loops.size()), part[k].low, part[k].high});
      indices[k] = graph.Index(scope.loops.back().level);
    }
    if (k < counters.size() && !counters[k].first.empty())
      scope.locals.emplace_back(counters[k].first, indices[k] - counters[k].second);
  }
  return {std::move(scope), std::move(indices)};
}

Elements ElementsOf(Tracer& tracer, const Syntax& left, const Source& left_source,
                    const Source& right, std::span<const Syntax> ranges, bool open) {
  Scope scope{.source = &right};
  for (const Syntax& range : ranges) {
    EnterRange(tracer, range, scope);
    if (!scope.loops.back().first.is_constant() || !scope.loops.back().last.is_constant()) {
      right.Fail(range, "the range of an array cannot depend on another of its indices");
    }
  }
  if (left.indices.size() > kDeepestLoops / 2)
    left_source.Fail(left,
                     absl::StrCat("this passes the limit of ", kDeepestLoops / 2, " indices"));
  scope.source = &left_source;
  Elements elements;
  uint16_t counted = 0;
  for (const Syntax& index : left.indices) {
    const bool unknown = index.kind == Syntax::Kind::kName && tracer.Find(index.name) == nullptr &&
                         std::none_of(ranges.begin(), ranges.end(),
                                      [&](const Syntax& r) { return r.name == index.name; });
    if (unknown && !open) {
      left_source.Fail(index, absl::StrCat("the index ", Quoted(index.name),
                                           " has no range; add `for ", index.name, " in 0..n`"));
    }
    if (unknown) {
      elements.box.push_back({-kInfinity, kInfinity});
      elements.counters.emplace_back(index.name, 0);
      continue;
    }
    const Expr value = StructuralIndex(tracer, Evaluate(tracer, index, scope), index, scope);
    const auto [counter, offset] = SplitOffset(value);
    if (!value.integral() ||
        (!counter.Is(0.0) && (!counter.Is(Op::kIndex) || (counted & counter.levels()) != 0))) {
      left_source.Fail(index,
                       "an index that is being defined must be a whole number, or a counter of its "
                       "own plus one");
    }
    counted |= counter.levels();
    const Loop loop = counter.Is(0.0) ? Loop{} : scope.loops[counter.node()->payload];
    elements.box.push_back({loop.first.value() + offset, loop.last.value() + offset});
    elements.counters.emplace_back(counter.Is(0.0) ? "" : ranges[loop.level].name, offset);
  }
  for (const Loop& loop : scope.loops) {
    if ((counted >> loop.level & 1) == 0) {
      right.Fail(ranges[loop.level],
                 absl::StrCat(Quoted(left_source.TextOf(left)), " has no index ",
                              Quoted(ranges[loop.level].name),
                              ", so this range would define it again and again"));
    }
  }
  if (!open) tracer.CheckCount(Volume(elements.box), "elements", left_source.At(left));
  return elements;
}

std::pair<const Syntax*, std::span<const Syntax>> SplitRanges(const Syntax& value) {
  if (value.kind != Syntax::Kind::kFor) return {&value, {}};
  return {value.operands.data(), std::span(value.operands).subspan(1)};
}

}  // namespace hooke
