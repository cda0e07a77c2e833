#include "core/model/unread_parameters.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/ir/traverse.h"
#include "core/integrate/driver/driver.h"
#include "core/system/functions.h"

namespace hooke {
namespace {

// The flags that these addresses may have, as a pair of iterators.
auto FlagsAt(std::vector<bool>& flags, Range addresses) {
  const auto size = static_cast<double>(flags.size());
  const double first = std::fmin(std::fmax(addresses.low, 0), size);
  const double end = std::fmax(std::fmin(addresses.high + 1, size), first);
  return std::pair(flags.begin() + static_cast<int64_t>(first),
                   flags.begin() + static_cast<int64_t>(end));
}

void MarkLoads(const Function& function, const Statement& statement, std::vector<bool>& read) {
  for (const Node* node : PostOrder(RootsOf(statement))) {
    if (node->array != function.arguments[kParameters]) continue;
    const auto [first, end] = FlagsAt(read, RangeOver(statement.loops, node->args[0]));
    std::fill(first, end, true);
  }
}

// Marks the inputs of the marked dependent parameters. Each is computed after its inputs, so one
// pass back will do.
void MarkInputs(const Function& dependent, std::vector<bool>& read) {
  absl::flat_hash_set<Array> needed;
  for (auto statement = dependent.body.rbegin(); statement != dependent.body.rend(); ++statement) {
    const auto matters = [&](const Store& store) {
      if (store.array != dependent.arguments[kParameters]) return needed.contains(store.array);
      const auto [first, end] = FlagsAt(read, RangeOver(statement->loops, store.address));
      return std::find(first, end, true) != end;
    };
    if (!statement->solve && std::ranges::none_of(statement->stores, matters)) continue;
    MarkLoads(dependent, *statement, read);
    for (const Array array : ReadsOf(*statement)) needed.insert(array);
  }
}

}  // namespace

UnreadParameters::UnreadParameters(const Model& model)
    : layout_((*model.request().system)->layout) {
  const Definition& system = **model.cost_request().system;
  silent_.resize(system.parameters.size());
  ForEachFunction(system, [&](const Function& function, const FunctionTraits& traits) {
    if (!traits.reads_during_run) return;
    for (const Statement& statement : function.body) MarkLoads(function, statement, silent_);
  });
  MarkInputs(system.dependent_parameters, silent_);
}

std::optional<std::string> UnreadParameters::WarnOnce(const std::string& name) {
  const std::optional<Selection> selection = layout_->Find(name);
  const auto is_it = [&](const Group& group) { return &group == selection->group; };
  const auto is_silent = [&](Cell cell) -> bool { return silent_[cell.offset]; };
  if (!selection || std::ranges::none_of(layout_->parameters, is_it) ||
      std::ranges::any_of(selection->cells, is_silent)) {
    return std::nullopt;
  }
  for (const Cell cell : selection->cells) silent_[cell.offset] = true;
  return absl::StrCat("setting ", Quoted(name),
                      " has no effect, since nothing reads it after the start; set a state "
                      "itself, or create a session with the new value");
}

}  // namespace hooke
