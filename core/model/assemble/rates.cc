#include "core/model/assemble/rates.h"

#include <algorithm>

#include "core/expr/passes/interval.h"
#include "core/model/equations/mass_matrix.h"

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

// The rates of the slow bodies alone.
Function SlowRates(Tracer& tracer, Array rates, const Statement& slow) {
  const int64_t positions = tracer.definition.positions;
  const Expr i = tracer.graph().Index(0);
  return tracer.Assemble(
      rates, {Zeros(rates),
              {{{0, 0, positions - 1}}, {{rates, i, Load(tracer.state, i + positions)}}},
              slow});
}

// The rates of all but the slow bodies. Theirs are worked out only for a strand that one carries.
Function FastRates(Tracer& tracer, Array rates, RateStatements parts) {
  Statement stilled = parts.slow.value();
  for (Store& store : stilled.stores) store.value = 0;
  if (!parts.slow_carries) parts.slow.reset();
  std::vector<Statement> statements = parts.All();
  statements.push_back(std::move(stilled));
  return tracer.Assemble(rates, statements);
}

void TraceSubsteps(Tracer& tracer, Bodies& bodies, Array rates, const RateStatements& whole,
                   const RateStatements& kicks) {
  Substeps& substeps = tracer.definition.substeps;
  for (const BodyEntry& entry : bodies.entries())
    substeps.count = std::max(substeps.count, entry.substeps());
  if (!whole.slow || !kicks.slow) return;
  substeps.slow.resize(tracer.definition.states);
  for (int quantity = 0; quantity < Bodies::kQuantities; ++quantity) {
    const Expr first = bodies.Address(bodies.runs().back().first(), quantity);
    std::fill_n(substeps.slow.begin() + static_cast<int64_t>(first.value()),
                bodies.runs().back().count(), true);
  }
  substeps.slow_rates = SlowRates(tracer, rates, *whole.slow);
  substeps.fast_rates = FastRates(tracer, rates, whole);
  substeps.slow_kicks = SlowRates(tracer, rates, *kicks.slow);
  substeps.fast_kicks = FastRates(tracer, rates, kicks);
  substeps.slow_reads_fast = ReadsAnyBut(tracer.Assemble(rates, {*whole.slow}), substeps.slow);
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
    RateStatements parts = world != nullptr ? world->Rates(rates, turning) : RateStatements{};
    parts.leading.insert(parts.leading.begin(), common.begin(), common.end());
    return parts;
  };
  const RateStatements whole = all(true);
  const std::vector<Statement> statements = whole.All();
  std::optional<Lagrangian> lagrangian;
  if (equations.text().lagrangian != nullptr) lagrangian.emplace(tracer, equations);
  DefineUnknowns(tracer, equations, lagrangian ? &*lagrangian : nullptr, rates, statements);
  system.rates = tracer.Assemble(rates, statements);
  if (lagrangian) system.momenta = lagrangian->Momenta(system.rates);
  if (lagrangian) system.lagrangian = lagrangian->Terms();
  if (world == nullptr) return;
  TraceKick(tracer, *world, equations);
  if (world->others() == 0) return;
  system.rotations = world->dynamics()->TraceRotations();
  const RateStatements kicks = all(false);
  system.rotations->kicks = tracer.Assemble(rates, kicks.All());
  TraceSubsteps(tracer, *world->bodies(), rates, whole, kicks);
}

}  // namespace hooke
