#include "core/integrate/methods.h"

#include <algorithm>

#include "core/integrate/schemes/adams.h"
#include "core/integrate/schemes/automatic.h"
#include "core/integrate/schemes/lie.h"
#include "core/integrate/schemes/newton.h"
#include "core/integrate/schemes/point_stepper.h"
#include "core/integrate/schemes/radau.h"
#include "core/integrate/schemes/rosenbrock.h"
#include "core/integrate/schemes/runge_kutta.h"
#include "core/integrate/schemes/splitting.h"

namespace hooke {
namespace {

using StepperFactory = decltype(Method::make);
using Needs = Method::Needs;

StepperFactory FromScheme(std::function<Scheme(const System&)> scheme) {
  return [scheme = std::move(scheme)](const System& system, double /*rtol*/) {
    return std::make_unique<SchemeStepper>(system, scheme(system));
  };
}

StepperFactory FromStepper(std::unique_ptr<Stepper> (*make)(const System&)) {
  return [make](const System& system, double /*rtol*/) { return make(system); };
}

std::unique_ptr<Stepper> NewLinearizedStepper(const System& system) {
  return std::make_unique<SchemeStepper>(system, LinearizedBackwardEulerScheme(system));
}

// `make`, but with particles left to their own solver if they have one.
StepperFactory WithPoints(StepperMaker make, bool linearized) {
  return [=](const System& system, double /*rtol*/) {
    return system->points ? NewPointStepper(system, linearized, make) : make(system);
  };
}

Method EmbeddedMethod(const std::string& name, int order, const EmbeddedTableau& tableau) {
  return {.name = name,
          .order = order,
          .adaptive = true,
          .make = FromScheme([name, &tableau](const System& system) {
            return EmbeddedScheme(name, tableau, system);
          }),
          .traced = true,
          .reverse_order = order};
}

class FunctionStepper final : public SchemeStepper {
 public:
  FunctionStepper(const System& system, StepFunction step)
      : SchemeStepper(system, {.key = "function", .interpolate = HermiteInterpolation}),
        step_(std::move(step)),
        rates_(system) {}

  Trial Try(const Step& step, double* z, double* next) override {
    const RatesFunction f = [&](double t, std::span<const double> y, std::span<double> rates) {
      rates_(step, t, y.data(), rates.data());
      ++work_.evaluations;
    };
    step_(f, step.t, step.h, {z, rates_.size()}, {next, rates_.size()});
    return {};
  }

 private:
  StepFunction step_;
  RightHandSide rates_;
};

}  // namespace

const std::vector<Method>& BuiltInMethods() {
  static const auto* const methods = new std::vector<Method>{
      TableauMethod("euler", EulerTableau()),
      TableauMethod("midpoint", MidpointTableau()),
      TableauMethod("heun", HeunTableau()),
      TableauMethod("rk4", Rk4Tableau()),
      {.name = "abm4", .order = 4, .make = FromStepper(NewAdamsStepper)},
      {.name = "semi_implicit_euler",
       .needs = Needs::kSomeSecondOrder,
       .make = FromScheme([](const System& /*system*/) { return SemiImplicitEulerScheme(); }),
       .traced = true},
      {.name = "verlet",
       .order = 2,
       .needs = Needs::kAllSecondOrder,
       .make = FromScheme(VerletScheme),
       .traced = true},
      // Central differences for both x'' and x', in the summed form that keeps rounding errors
      // small, are the same steps as Verlet's.
      {.name = "stormer",
       .order = 2,
       .needs = Needs::kAllSecondOrder,
       .make = FromScheme(VerletScheme),
       .traced = true},
      {.name = "yoshida4",
       .order = 4,
       .needs = Needs::kAllSecondOrder,
       .make = FromScheme(Yoshida4Scheme),
       .traced = true},
      {.name = "variational",
       .order = 2,
       .implicit = true,
       .needs = Needs::kOnlyPositions,
       .make = FromStepper(NewVariationalStepper),
       .carries_momenta = true},
      {.name = "backward_euler",
       .implicit = true,
       .make = WithPoints(NewBackwardEulerStepper, false),
       .solves_points = true},
      {.name = "linearized_backward_euler",
       .implicit = true,
       .make = WithPoints(NewLinearizedStepper, true),
       .solves_points = true},
      {.name = "implicit_midpoint",
       .order = 2,
       .implicit = true,
       .make = FromStepper(NewImplicitMidpointStepper)},
      {.name = "lie_rk4", .order = 4, .make = FromScheme(LieRk4Scheme), .traced = true},
      {.name = "lie_verlet",
       .order = 2,
       .needs = Needs::kSomeSecondOrder,
       .make = FromScheme(VerletScheme),
       .traced = true},
      EmbeddedMethod("dopri5", 5, Dopri5Tableau()),
      EmbeddedMethod("dop853", 8, Dop853Tableau()),
      {.name = "rodas",
       .order = 4,
       .adaptive = true,
       .implicit = true,
       .make = FromScheme(RodasScheme),
       .traced = true},
      {.name = "radau",
       .order = 5,
       .adaptive = true,
       .implicit = true,
       .make = FromStepper(NewRadauStepper)},
      {.name = "auto", .order = 5, .adaptive = true, .implicit = true, .make = NewAutomaticStepper},
  };
  return *methods;
}

const Method* FindMethod(std::string_view name) {
  if (name == "rk2") name = "heun";
  if (name == "euler_cromer") name = "semi_implicit_euler";
  const std::vector<Method>& methods = BuiltInMethods();
  const auto found =
      std::find_if(methods.begin(), methods.end(), [&](const Method& m) { return m.name == name; });
  return found == methods.end() ? nullptr : &*found;
}

bool Suits(const Method& method, const Definition& system) {
  const int64_t turning = system.rotations && method.needs != Needs::kOnlyPositions
                              ? Rotations::kStatesEach * system.rotations->count
                              : 0;
  return method.needs == Needs::kNothing ||
         system.states - system.integrals == 2 * system.positions + turning ||
         (method.needs == Needs::kSomeSecondOrder && system.positions > 0);
}

Method TableauMethod(std::string name, const Tableau& tableau) {
  const Scheme scheme = RungeKuttaScheme(name, tableau);
  return {.name = std::move(name),
          .order = OrderOf(tableau),
          .make = FromScheme([scheme](const System& /*system*/) { return scheme; }),
          .traced = true};
}

Method FunctionMethod(std::string name, int order, StepFunction step) {
  return {.name = std::move(name),
          .order = order,
          .make = [step = std::move(step)](const System& system, double /*rtol*/) {
            return std::make_unique<FunctionStepper>(system, step);
          }};
}

}  // namespace hooke
