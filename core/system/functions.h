// The one list of a Definition's functions. A derived system visits them through it, so a new
// function is described once, in functions.cc.
#pragma once

#include <functional>

#include "core/system/definition.h"

namespace hooke {

// What derived systems need to know about a function.
struct FunctionTraits {
  // What a system with sensitivities makes of it.
  enum class Derivatives : uint8_t {
    kUnchanged,    // Only the plain system's is used.
    kNone,         // It reads the wider state, and gives its values alone.
    kAtFixedTime,  // Each result is followed by its derivatives.
    kAtInstant,    // The same, and they include the shift of the present instant.
  };
  Derivatives derivatives = Derivatives::kNone;
  // Whether methods integrate it: it is the rates, or another form of them.
  bool moves_state = false;
  // Whether it reads the modes of switches that other functions have, and adds none of its own.
  bool shares_modes = false;
  // Whether it takes the fractional modes of a sliding state.
  bool slides = false;
  // Whether a parameter that it reads matters after the start. That is false too of a function
  // which only restates others.
  bool reads_during_run = false;
};

// Calls `visit` for each function that `definition` has.
void ForEachFunction(Definition& definition,
                     const std::function<void(Function&, const FunctionTraits&)>& visit);
void ForEachFunction(const Definition& definition,
                     const std::function<void(const Function&, const FunctionTraits&)>& visit);

}  // namespace hooke
