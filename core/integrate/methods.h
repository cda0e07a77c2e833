// The methods that a scene can name, and two ways to make one of your own.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/integrate/stepper.h"
#include "core/integrate/tableau.h"

namespace hooke {

const std::vector<Method>& BuiltInMethods();

// By its name or an alias. Null if there is none.
const Method* FindMethod(std::string_view name);

// Whether a system has the form that `method` needs.
bool Suits(const Method& method, const Definition& system);

Method TableauMethod(std::string name, const Tableau& tableau);

// Writes the derivative of the state `y` at time `t` to `rates`.
using RatesFunction =
    std::function<void(double t, std::span<const double> y, std::span<double> rates)>;

// Writes the state one step of `h` after `y` to `next`. It is called from several threads at once,
// and must keep nothing between calls.
using StepFunction = std::function<void(const RatesFunction& f, double t, double h,
                                        std::span<const double> y, std::span<double> next)>;

// A fixed-step method from a plain function. It gets sampling, events and gradients like any other.
// For a method with memory or an error estimate, derive from Stepper and fill in a Method.
Method FunctionMethod(std::string name, int order, StepFunction step);

}  // namespace hooke
