#include "core/strands/inputs.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/expr/passes/interval.h"
#include "core/system/functions.h"

namespace hooke::strands {

StateSplit::StateSplit(const Definition& system)
    : states_(system.states),
      positions_(system.positions),
      first_(system.points->first_position),
      coordinates_(system.points->coordinates()) {
  const int64_t between = positions_ - coordinates_;
  for (const Run run :
       {Run{0, first_, 0}, Run{first_, between, first_ + coordinates_},
        Run{first_ + between, others() - first_ - between, first_ + positions_ + coordinates_}}) {
    if (run.count > 0) runs_.push_back(run);
  }
}

Expr StateSplit::From(Expr address, int64_t from, std::span<const Loop> loops) {
  const Range range = RangeOver(loops, address);
  if (range.low >= static_cast<double>(from)) return 1;
  return range.high < static_cast<double>(from) ? 0 : LessEqual(from, address);
}

Expr StateSplit::IsPoint(Expr address, std::span<const Loop> loops) const {
  Expr inside = 0;
  for (const int64_t first : {first_, first_ + positions_})
    inside += From(address, first, loops) - From(address, first + coordinates_, loops);
  return inside;
}

Expr StateSplit::AmongOthers(Expr address, std::span<const Loop> loops) const {
  const Expr passed = From(address, first_ + coordinates_, loops) +
                      From(address, first_ + positions_ + coordinates_, loops);
  const Expr position = address - passed * coordinates_;
  return IsPoint(address, loops).is_constant() ? position : Clamp(position, 0, others() - 1);
}

Statement StateSplit::Reading(const Statement& statement, Array state, const View& others,
                              const Entry& of_point) const {
  Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
    if (node.array != state) return Remake(node, args);
    if (others.size == 0) return of_point(args[0]);
    return Select(IsPoint(args[0], statement.loops), of_point(args[0]),
                  others[AmongOthers(args[0], statement.loops)]);
  });
  return Rewritten(statement, rewrite);
}

Function StateSplit::OthersRates(const Definition& system) const {
  Graph& graph = *system.graph;
  const std::vector<Array>& whole = system.rates.arguments;
  const View state = graph.NewArray(others(), kFromState);
  const Array rates = graph.NewArray(others());
  const View seen = graph.NewArray(states_, kFromParameter);
  Function own{.arguments = {whole[kClock], state.array, whole[kParameters], whole[kModes], rates,
                             seen.array}};
  const Entry of_point = [&](Expr address) { return seen[address]; };
  for (const Statement& statement : system.rates.body) {
    std::vector<Store>& stores =
        own.body.emplace_back(Reading(statement, whole[kState], state, of_point)).stores;
    std::erase_if(stores, [&](const Store& store) {
      return store.array == whole[kResult] &&
             (From(store.address, positions_, statement.loops).Is(0.0) ||
              IsPoint(store.address, statement.loops).Is(1.0));
    });
    for (Store& store : stores) {
      if (store.array != whole[kResult]) continue;
      store = {rates, AmongOthers(store.address, statement.loops), store.value, store.add};
    }
  }
  own = Pruned(std::move(own));
  const bool reads_points = std::any_of(own.body.begin(), own.body.end(), [&](const Statement& s) {
    return std::ranges::count(ReadsOf(s), seen.array) > 0;
  });

  Builder out(graph);
  const int64_t count = whole[kParameters]->size;
  const View parameters = graph.NewArray(count + (reads_points ? seen.size : 0), kFromParameter);
  out.Arguments(std::array{whole[kClock], state.array, parameters.array, whole[kModes], rates});
  out.Call(own, {whole[kClock], state, parameters.Part(0, count), whole[kModes], rates,
                 parameters.Part(count, seen.size)});
  out.Copy(View(rates).Part(0, other_positions()),
           state.Part(other_positions(), other_positions()));
  return out.Finish();
}

Definition StateSplit::OthersSystem(const Definition& system) const {
  Definition own{.graph = system.graph,
                 .engine = system.engine,
                 .states = others(),
                 .positions = other_positions(),
                 .rates = OthersRates(system)};
  own.parameters.resize(own.rates.arguments[kParameters]->size);
  const Function nothing = TraceLike(own.rates, 0, [](Builder& /*out*/, const auto& /*views*/) {});
  ForEachFunction(own, [&](Function& function, const FunctionTraits& /*traits*/) {
    if (function.arguments.empty()) function = nothing;
  });
  return own;
}

PointInputs::PointInputs(const Definition& system)
    : model(*system.points),
      graph(*system.graph),
      split(system),
      positions(system.positions),
      clock(model.traits.arguments[kClock]),
      state(model.traits.arguments[kState]),
      parameters(model.traits.arguments[kParameters]),
      modes(model.traits.arguments[kModes]),
      others(graph.NewArray(split.others(), kFromState)),
      forces(graph.NewArray(model.obstacles > 0 ? model.coordinates() : 0)),
      common(graph.NewArray(0)),
      ball(model.traits.arguments[kResult]) {
  absl::flat_hash_set<Array> computed;
  absl::flat_hash_map<Array, int64_t> offsets;
  Builder copies(graph);
  Rewriter share([&](const Node& node, const Rewriter::Args& args) {
    if (node.op != Op::kLoad || !computed.contains(node.array)) return Remake(node, args);
    const auto [entry, added] = offsets.try_emplace(node.array, common->size);
    if (added) {
      common->size += node.array->size;
      copies.Copy(View(common).Part(entry->second, node.array->size), node.array);
    }
    return Load(common, args[0] + entry->second);
  });
  bool links_due = !model.links.empty();
  for (const Statement& original : model.traits.body) {
    const Statement statement =
        split.Reading(original, state, others, [&](Expr address) { return Load(state, address); });
    const std::vector<Array> written = WritesOf(statement);
    if (written[0] != ball) {
      computed.insert(written.begin(), written.end());
      prelude.push_back(statement);
    } else if (sets.size() < model.sets.size()) {
      sets.push_back(TraitsIn<PointTraits>(Rewritten(statement, share)));
    } else if (std::exchange(links_due, false)) {
      links = TraitsIn<LinkTraits>(Rewritten(statement, share));
    } else {
      obstacles.push_back(TraitsIn<SurfaceTraits>(Rewritten(statement, share)));
    }
  }
  copies.Argument(common);
  for (Statement& copy : copies.Finish().body) prelude.push_back(std::move(copy));
}

}  // namespace hooke::strands
