// Events that only look: those that count or note something, and leave the motion alone.
#pragma once

#include "core/system/definition.h"

namespace hooke {

// Sets EventRule::only_looks for each event whose `set` reaches no rate, directly or through the
// parameters that follow others. It may still set off another event, which then acts as usual.
void MarkObservers(Definition& system);

// Definition::conditions without those of the events that only look.
Function ActingConditions(const Definition& system);

}  // namespace hooke
