#include "core/model/rates.h"

#include <algorithm>

#include "core/expr/interval.h"
#include "core/model/mass_matrix.h"

namespace hooke {
namespace {

// The velocities after a kick: an Euler step, but for what is under drag.
void TraceKick(Tracer& tracer, World& world, Equations& equations) {
  const int64_t positions = tracer.definition.positions;
  const Array velocities = tracer.graph().NewArray(positions);
  const std::vector<Statement> dragged = world.Kick(velocities);
  if (dragged.empty()) return;
  const Array rates = tracer.graph().NewArray(tracer.state->size);
  std::vector<Statement> statements = equations.Rates(rates);
  const Expr i = tracer.graph().Index(0);
  const Expr kicked =
      Load(tracer.state, i + positions) + Load(tracer.clock, 1) * Load(rates, i + positions);
  if (equations.positions() > 0)
    statements.push_back({{{0, 0, equations.positions() - 1}}, {{velocities, i, kicked}}});
  statements.insert(statements.end(), dragged.begin(), dragged.end());
  tracer.definition.kick = tracer.Assemble(velocities, statements);
}

}  // namespace

void TraceRates(Tracer& tracer, Equations& equations, World* world) {
  Definition& system = tracer.definition;
  const Array rates = tracer.graph().NewArray(system.states);
  equations.CheckHelpers();
  std::vector<Statement> common = equations.Rates(rates);
  const Expr i = tracer.graph().Index(0);
  if (system.positions > 0) {
    common.push_back(
        {{{0, 0, system.positions - 1}}, {{rates, i, Load(tracer.state, i + system.positions)}}});
  }
  const auto all = [&](bool turning) {
    std::vector<Statement> statements = common;
    if (world == nullptr) return statements;
    for (Statement& statement : world->Rates(rates, turning))
      statements.push_back(std::move(statement));
    return statements;
  };
  const std::vector<Statement> statements = all(true);
  std::optional<Lagrangian> lagrangian;
  if (equations.text().lagrangian != nullptr) lagrangian.emplace(tracer, equations);
  DefineUnknowns(tracer, equations, lagrangian ? &*lagrangian : nullptr, rates, statements);
  system.rates = tracer.Assemble(rates, statements);
  if (lagrangian) system.momenta = lagrangian->Momenta(system.rates);
  if (world == nullptr) return;
  TraceKick(tracer, *world, equations);
  if (world->others() == 0) return;
  system.rotations = world->dynamics()->TraceRotations();
  system.rotations->kicks = tracer.Assemble(rates, all(false));
}

}  // namespace hooke
