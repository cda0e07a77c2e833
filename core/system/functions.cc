#include "core/system/functions.h"

namespace hooke {
namespace {

template <typename AnyDefinition, typename Visit>
void VisitFunctions(AnyDefinition& d, const Visit& visit) {
  using enum FunctionTraits::Derivatives;
  const auto visit_any = [&](auto& function, const FunctionTraits& traits) {
    if (function) visit(*function, traits);
  };
  const FunctionTraits motion{
      .derivatives = kAtFixedTime, .moves_state = true, .shares_modes = true, .slides = true};

  visit(
      d.rates,
      {.derivatives = kAtFixedTime, .moves_state = true, .slides = true, .reads_during_run = true});
  for (auto* function : {&d.momenta, &d.kick, &d.substeps.fast_rates, &d.substeps.slow_rates,
                         &d.substeps.fast_kicks, &d.substeps.slow_kicks})
    visit_any(*function, motion);

  visit(d.initial, {.derivatives = kAtInstant});
  for (auto* function : {&d.dependent_parameters, &d.set_up, &d.settings})
    visit(*function, {.derivatives = kAtFixedTime});

  for (auto* function : {&d.outputs, &d.conserved, &d.conditions})
    visit(*function, {.reads_during_run = true});
  visit_any(d.step_size, {.reads_during_run = true});
  visit(d.exact, {});

  visit(d.schedule, {.derivatives = kAtFixedTime, .reads_during_run = true});
  for (auto& event : d.events)
    visit(event.action, {.derivatives = kAtInstant, .reads_during_run = true});

  visit_any(d.cost, {.derivatives = kAtInstant, .reads_during_run = true});
  visit_any(
      d.running_maxima,
      {.derivatives = kAtInstant, .shares_modes = true, .slides = true, .reads_during_run = true});

  visit(d.surfaces, {.slides = true, .reads_during_run = true});
  visit(d.watch, {});
  visit_any(d.smoothed_norms, {.derivatives = kUnchanged});
  visit(d.frozen_outputs, {.derivatives = kUnchanged});
  visit(d.surface_tangents, {.derivatives = kUnchanged});

  if (d.lagrangian) {
    visit(d.lagrangian->value, {});
    visit(d.lagrangian->momenta, {});
  }
  if (d.rotations) {
    visit(d.rotations->kicks, motion);
    visit(d.rotations->coast, motion);
    visit(d.rotations->unit, {.derivatives = kAtFixedTime});
    visit(d.rotations->turn, {.derivatives = kAtFixedTime});
  }
  if (d.contact) {
    visit(d.contact->geometry, {.derivatives = kAtInstant, .reads_during_run = true});
    visit(d.contact->gaps, {.shares_modes = true});
  }
  if (d.points)
    visit(d.points->traits,
          {.derivatives = kUnchanged, .shares_modes = true, .reads_during_run = true});
  if (d.energy) visit(d.energy->values, {});
}

}  // namespace

void ForEachFunction(Definition& definition,
                     const std::function<void(Function&, const FunctionTraits&)>& visit) {
  VisitFunctions(definition, visit);
}

void ForEachFunction(const Definition& definition,
                     const std::function<void(const Function&, const FunctionTraits&)>& visit) {
  VisitFunctions(definition, visit);
}

}  // namespace hooke
