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

bool ReadsAnyBut(const Function& function, const std::vector<bool>& allowed) {
  for (const Statement& statement : function.body) {
    for (const Node* node : PostOrder(RootsOf(statement))) {
      if (node->op != Op::kLoad || node->array != function.arguments[kState]) continue;
      const Range range = RangeOver(statement.loops, node->args[0]);
      const auto last = static_cast<double>(allowed.size());
      const auto begin = allowed.begin() + static_cast<int64_t>(std::clamp(range.low, 0.0, last));
      const auto end =
          allowed.begin() + static_cast<int64_t>(std::clamp(range.high + 1, 0.0, last));
      if (std::find(begin, end, false) != end) return true;
    }
  }
  return false;
}

// The rates of all but the slow bodies, and of those alone. The last statement is theirs.
void SplitRates(Tracer& tracer, Array rates, std::vector<Statement> statements,
                std::optional<Function>& fast, std::optional<Function>& slow) {
  const int64_t positions = tracer.definition.positions;
  const Expr i = tracer.graph().Index(0);
  slow = tracer.Assemble(
      rates, {Zeros(rates),
              {{{0, 0, positions - 1}}, {{rates, i, Load(tracer.state, i + positions)}}},
              statements.back()});
  for (Store& store : statements.back().stores) store.value = 0;
  fast = tracer.Assemble(rates, statements);
}

void TraceSubsteps(Tracer& tracer, Bodies& bodies, Array rates, const std::vector<Statement>& whole,
                   const std::vector<Statement>& kicks) {
  Substeps& substeps = tracer.definition.substeps;
  for (const BodyEntry& entry : bodies.entries())
    substeps.count = std::max(substeps.count, entry.substeps());
  if (bodies.runs().size() < 2) return;
  substeps.slow.resize(tracer.definition.states);
  for (int quantity = 0; quantity < Bodies::kQuantities; ++quantity) {
    const Expr first = bodies.Address(bodies.runs().back().first(), quantity);
    std::fill_n(substeps.slow.begin() + static_cast<int64_t>(first.value()),
                bodies.runs().back().count(), true);
  }
  SplitRates(tracer, rates, whole, substeps.fast_rates, substeps.slow_rates);
  SplitRates(tracer, rates, kicks, substeps.fast_kicks, substeps.slow_kicks);
  substeps.slow_reads_fast = ReadsAnyBut(tracer.Assemble(rates, {whole.back()}), substeps.slow);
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
  const std::vector<Statement> kicks = all(false);
  system.rotations->kicks = tracer.Assemble(rates, kicks);
  TraceSubsteps(tracer, *world->bodies(), rates, statements, kicks);
}

}  // namespace hooke
