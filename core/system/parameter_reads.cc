#include "core/system/parameter_reads.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_set.h"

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

std::vector<bool> ParametersReadBy(const Definition& system,
                                   std::span<const Function* const> functions) {
  std::vector<bool> read(system.parameters.size());
  for (const Function* function : functions) {
    for (const Statement& statement : function->body) MarkLoads(*function, statement, read);
  }
  MarkInputs(system.dependent_parameters, read);
  return read;
}

}  // namespace hooke
