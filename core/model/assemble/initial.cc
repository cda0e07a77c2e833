#include "core/model/assemble/initial.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/reroll.h"
#include "core/model/language/assignment.h"

namespace hooke {
namespace {

// Stores of a list of assignments to a vector like the state.
struct StateValues {
  std::vector<Statement> statements;
  std::vector<int> given_by;  // For each state, the position of its assignment, or -1.
};

StateValues TraceAssignments(Tracer& tracer,
                             const google::protobuf::RepeatedPtrField<v1::Assignment>& list,
                             const std::string& key, Array result) {
  std::vector<std::pair<int, Assigned>> parts;
  for (int k = 0; k < list.size(); ++k) {
    const std::string field = absl::StrCat(key, "[", k, "]");
    for (Assigned& part : Assign(tracer, list[k], field)) {
      if (part.slice.first.region != Region::kState) {
        throw BadInput({field + ".name"},
                       Quoted(list[k].name()) +
                           " is no continuous state; its value belongs where it is defined");
      }
      if ((part.value.sources() & (kFromState | kComputed)) != 0) {
        throw BadInput(
            {field + ".value"},
            absl::StrCat("a value under `", key, "` can read parameters and `t`, but not a state"));
      }
      parts.emplace_back(k, std::move(part));
    }
  }
  // The value of one element wins over that of its array, whichever is listed first.
  std::stable_sort(parts.begin(), parts.end(),
                   [](const auto& a, const auto& b) { return a.second.count > b.second.count; });
  StateValues values{.given_by = std::vector<int>(tracer.state->size, -1)};
  absl::flat_hash_map<int64_t, size_t> single_of;
  std::vector<Store> singles;
  for (const auto& [k, part] : parts) {
    part.ForEachPosition(tracer.graph(),
                         [&, k = k, first = part.slice.first.offset](int64_t position) {
                           values.given_by[first + position] = k;
                         });
    const Store store{result, part.position + part.slice.first.offset, part.value};
    if (!part.loops.empty()) {
      values.statements.push_back({part.loops, {store}});
    } else if (const auto [entry, added] = single_of.try_emplace(
                   static_cast<int64_t>(store.address.value()), singles.size());
               added) {
      singles.push_back(store);
    } else {
      singles[entry->second] = store;
    }
  }
  for (Statement& statement : Rerolled(singles)) values.statements.push_back(std::move(statement));
  return values;
}

}  // namespace

void TraceInitial(Tracer& tracer, const v1::Scene& scene, const Equations& equations,
                  World* world) {
  const Array result = tracer.graph().NewArray(tracer.state->size);
  std::vector<Statement> statements = {Zeros(result)};
  if (world != nullptr) {
    for (Statement& statement : world->Initial(result)) statements.push_back(std::move(statement));
  }
  StateValues values = TraceAssignments(tracer, scene.initial(), "initial", result);
  for (Statement& statement : values.statements) statements.push_back(std::move(statement));

  const Layout layout{.columns = tracer.state_groups};
  for (const auto& variable : equations.variables()) {
    for (const Piece& piece : variable->pieces) {
      if (piece.order == 0) continue;
      const auto first = values.given_by.begin() + piece.first_state;
      const auto missing = std::find(first, first + piece.count(), -1);
      if (missing == first + piece.count()) continue;
      const std::string name = layout.NameOf({Region::kState, missing - values.given_by.begin()});
      throw BadInput(piece.place,
                     absl::StrCat("the state ", Quoted(name),
                                  " has no starting value; give it one under `initial`"));
    }
  }
  tracer.definition.initial = tracer.Assemble(result, statements);
  tracer.start_state = tracer.Run(tracer.definition.initial);
  for (int64_t i = 0; i < result->size; ++i) {
    if (std::isfinite(tracer.start_state[i])) continue;
    const int k = values.given_by[i];
    throw BadInput(
        {k < 0 ? (!scene.strands().empty() ? "strands"
                                           : (scene.particles().empty() ? "bodies" : "particles"))
               : absl::StrCat("initial[", k, "].value")},
        absl::StrCat("the starting value of ", Quoted(layout.NameOf({Region::kState, i})), " is ",
                     std::isnan(tracer.start_state[i]) ? "NaN" : "infinite",
                     ", not a finite number"));
  }
}

void TraceExact(Tracer& tracer, const v1::Scene& scene) {
  const Array result = tracer.graph().NewArray(scene.exact().empty() ? 0 : tracer.state->size);
  const StateValues values = scene.exact().empty()
                                 ? StateValues()
                                 : TraceAssignments(tracer, scene.exact(), "exact", result);
  tracer.definition.exact = tracer.Assemble(result, values.statements);
  for (size_t i = 0; i < values.given_by.size(); ++i) {
    if (values.given_by[i] >= 0) tracer.definition.exact_states.push_back(static_cast<int64_t>(i));
  }
}

}  // namespace hooke
