#include "core/system/observers.h"

#include <algorithm>
#include <utility>

#include "core/system/functions.h"
#include "core/system/parameter_reads.h"

namespace hooke {

void MarkObservers(Definition& system) {
  // Contact amends every step by itself.
  if (system.events.empty() || system.contact) return;
  std::vector<const Function*> motions;
  ForEachFunction(std::as_const(system),
                  [&](const Function& function, const FunctionTraits& traits) {
                    if (traits.moves_state) motions.push_back(&function);
                  });
  if (system.step_size) motions.push_back(&*system.step_size);
  if (system.points) motions.push_back(&system.points->traits);
  const std::vector<bool> read = ParametersReadBy(system, motions);
  for (EventRule& event : system.events) {
    event.only_looks = !event.stop && std::ranges::none_of(event.targets, [&](Cell target) {
      return target.region == Region::kState || read[target.offset] ||
             system.IsHandle(target.offset);
    });
  }
}

Function ActingConditions(const Definition& system) {
  Function acting = system.conditions;
  std::vector<bool> looks(ResultSize(acting));
  for (const EventRule& event : system.events) {
    if (event.trigger == EventRule::Trigger::kWhen) looks[event.entry] = event.only_looks;
  }
  for (Statement& statement : acting.body) {
    std::erase_if(statement.stores, [&](const Store& store) {
      return store.array == acting.arguments[kResult] && store.address.is_constant() &&
             looks[static_cast<size_t>(store.address.value())];
    });
  }
  return Pruned(std::move(acting));
}

}  // namespace hooke
