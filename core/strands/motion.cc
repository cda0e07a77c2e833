#include "core/strands/motion.h"

namespace hooke::strands {
namespace {

// A segment that a move shortens past this share has no direction to keep.
constexpr double kShortestShare = 0.1;

// Adds the stores for a chain whose particles are counted at level 1.
Statement Loading(const Tables& tables, size_t set, Expr chain, Expr row, Statement statement) {
  const PointInputs& inputs = tables.inputs;
  const ChainSet& chains = inputs.model.sets[set];
  const Expr j = inputs.graph.Index(1);
  const PointTraits traits = Substituted(inputs.sets[set], {inputs.graph.Index(0)}, {chain});
  const Rod& rod = traits.rod;
  const Expr particle = chain * chains.length + j + chains.first;
  const Expr rate = 1 / inputs.step_length();
  const Table& given = tables[Slot::kGiven];
  statement.loops.push_back({1, 0, chains.length - 1});
  given.Put(statement, Given::kWeight, row,
            {(traits.mass * rate + traits.damper) * rate + traits.spring, traits.free,
             Less(j, chains.length - 1), rod.stretch, rod.rest, rod.bend});
  if (tables.form.damped) given.Put(statement, Given::kDamping, row, {rod.damping});
  if (tables.form.curled)
    given.Put(statement, Given::kCurl, row,
              {rod.turn_cos, rod.turn_sin, rod.twist_cos, rod.twist_sin});
  if (inputs.model.obstacles > 0) given.Put(statement, Given::kRadius, row, {traits.radius});
  for (int axis = 0; axis < tables.axes; ++axis) {
    const Expr address = inputs.model.Address(particle, axis);
    const Expr x = Load(inputs.state, address);
    const Expr v = Load(inputs.state, address + inputs.positions);
    given.Put(statement, Given::kStart + axis, row, {x});
    given.Put(statement, Given::kLoad + axis, row, {(traits.mass * rate) * v + traits.force[axis]});
    given.Put(statement, Given::kVelocity + axis, row,
              {Select(traits.free, v, (traits.target[axis] - x) * rate)});
    if (inputs.model.obstacles == 0) continue;
    given.Put(statement, Given::kContactForce + axis, row,
              {Load(inputs.forces, particle * tables.axes + axis)});
  }
  return statement;
}

Expr LargestPart(const Vector& vector) {
  Expr largest = Abs(vector[0]);
  for (const Expr part : vector) largest = Max(largest, Abs(part));
  return largest;
}

}  // namespace

Statements TraceLoad(const Tables& tables, size_t set) {
  return {
      Loading(tables, set, Load(tables[Slot::kWhich].array, 0), tables.inputs.graph.Index(1), {})};
}

Statements TraceLoad(const Tables& tables, std::span<const ChainRun> runs) {
  Graph& graph = tables.inputs.graph;
  const Expr k = graph.Index(0);
  Statements statements;
  for (const auto& [set, chains, first_node] : runs) {
    const Expr row = k * tables.inputs.model.sets[set].length + graph.Index(1) + first_node;
    statements.push_back(Loading(tables, set, Load(IndexTable(graph, chains), k), row,
                                 {.loops = {{0, 0, std::ssize(chains) - 1}}}));
  }
  if (tables.form.links.empty()) return statements;
  LinkTraits link =
      Substituted(tables.inputs.links, {k}, {Load(IndexTable(graph, tables.form.links), k)});
  Statement& links = statements.emplace_back(tables.EachLink());
  int field = 0;
  for (const Expr* trait : link.Members())
    tables[Slot::kGiven].Put(links, field++, tables.LinkRow(k), {*trait});
  return statements;
}

Statements TraceBegin(const Tables& tables) {
  const Expr i = tables.node;
  const Expr free = tables.given(Given::kFree);
  const Expr joined = tables.given(Given::kJoined);
  const Vector velocity = tables.Get(Slot::kGiven, Given::kVelocity, i);
  Statement start = tables.EachNode();
  tables[Slot::kTrialShift].Put(start, 0, i, Vector(tables.axes));
  tables[Slot::kDirection].Put(start, 0, i, tables.inputs.step_length() * velocity);

  Statement survey = tables.EachNode();
  survey.carried = true;
  const Expr size = joined * tables.given(Given::kRest);
  survey.stores = {
      tables.form.network ? tables.Largest(Report::kSize, size)
                          : tables.Reported(Report::kSize, tables.report(Report::kSize) + size),
      tables.Largest(Report::kTethered,
                     free * joined * (1 - tables[Slot::kGiven](Given::kFree, i + 1))),
      tables.Largest(Report::kHeld, 1 - free),
      tables.Largest(Report::kDragged, (1 - free) * LargestPart(velocity)),
      tables.Largest(Report::kExtent, LargestPart(tables.Get(Slot::kGiven, Given::kStart, i)))};
  if (tables.form.network || tables.form.segments == 0) {
    survey.stores.push_back(tables.Largest(
        Report::kFlight,
        LargestPart(tables.Get(Slot::kGiven, Given::kLoad, i)) / tables.given(Given::kWeight)));
  }
  return {start,
          tables.Cleared({Report::kSize, Report::kTethered, Report::kHeld, Report::kDragged,
                          Report::kExtent, Report::kFlight}),
          survey};
}

Statements TraceTrialPose(const Tables& tables) {
  if (tables.form.segments == 0) return {};
  const Expr i = tables.node;
  const auto span = [&](int slot, int field) {
    return tables.Get(slot, field, i + 1) - tables.Get(slot, field, i);
  };
  const auto [direction, length, inverse] = Segment::Of(
      span(Slot::kGiven, Given::kStart) + span(Slot::kTrialShift, 0), tables.given(Given::kRest));
  Statement statement = tables.EachNode();
  tables[Slot::kTrialPose].Put(statement, 0, i, direction);
  tables[Slot::kTrialPose].Put(statement, tables.axes, i, {length, inverse});
  return {statement};
}

Statements TraceCurve(const Tables& tables) {
  const Expr i = tables.node;
  const Vector direction = tables.Get(Slot::kPose, 0, i);
  const Expr length = tables[Slot::kPose](tables.axes, i);
  const Vector change =
      tables.control(Control::kFraction) *
      (tables.Get(Slot::kDirection, 0, i + 1) - tables.Get(Slot::kDirection, 0, i));
  const Vector straight = length * direction + change;
  const Expr reached = Norm(straight);
  const Expr wanted = length + tables.control(Control::kStretching) * Dot(direction, change);
  const Expr sound = Less(kShortestShare * Max(length, tables.given(Given::kRest)),
                          Min(Min(wanted, reached), length));
  Statement each = tables.EachNode();
  tables[Slot::kPulls].Put(each, 0, i, Select(sound, wanted / reached - 1, 0) * straight);

  Statement sum = tables.EachNode();
  sum.carried = true;
  const Vector own = tables.Get(Slot::kCorrection, 0, i);
  const Vector total = tables.given(Given::kFree) * (tables.Get(Slot::kCorrection, 0, i - 1) +
                                                     tables.Get(Slot::kPulls, 0, i - 1));
  // A lane that is not curved keeps its second-order correction here.
  tables[Slot::kCorrection].Put(
      sum, 0, i,
      tables.form.lanes > 1 ? Select(tables.control(Control::kCurved), total, own) : total);
  for (int axis = 0; axis < tables.axes; ++axis) {
    sum.stores.push_back(
        tables.Reported(Report::kDrift + axis, tables.report(Report::kDrift + axis) + total[axis]));
  }
  return {each, tables.Cleared({Report::kDrift, Report::kDrift + 1, Report::kDrift + 2}), sum};
}

Statements TraceMove(const Tables& tables) {
  const Expr i = tables.node;
  const Expr fraction = tables.control(Control::kFraction);
  const Expr weight =
      Select(tables.control(Control::kCurved), 1, tables.control(Control::kCorrecting));
  const Expr centring = tables.control(Control::kCentred) / tables.form.nodes;
  Statement statement = tables.EachNode();
  for (int axis = 0; axis < tables.axes; ++axis) {
    const Expr shift = tables[Slot::kShift](axis, i);
    const Expr correction = Select(weight, weight * tables[Slot::kCorrection](axis, i), 0) -
                            Select(centring, centring * tables.report(Report::kDrift + axis), 0);
    const Expr moved = shift + (fraction * tables[Slot::kDirection](axis, i) + correction);
    tables[Slot::kTrialShift].Put(statement, axis, i, {Select(fraction, moved, shift)});
  }
  return {statement};
}

Statements TraceHeldMove(const Tables& tables) {
  Statement statement = tables.EachNode();
  tables[Slot::kTrialShift].Put(
      statement, 0, tables.node,
      (1 - tables.given(Given::kFree)) * tables.Get(Slot::kDirection, 0, tables.node));
  return {statement};
}

Statements TraceMeasure(const Tables& tables) {
  const Vector direction = tables.Get(Slot::kDirection, 0, tables.node);
  Statement statement = tables.EachNode();
  statement.carried = true;

  const Expr slope = Dot(direction, tables.Get(Slot::kGradient, 0, tables.node));
  statement.stores = {tables.Largest(Report::kMove, LargestPart(direction)),
                      tables.Reported(Report::kSlope, tables.report(Report::kSlope) + slope)};
  return {tables.Cleared({Report::kMove, Report::kSlope}), statement};
}

Statements TraceOutcome(const Tables& tables) {
  const Expr i = tables.node;
  const Vector shift = tables.Get(Slot::kShift, 0, i);
  const Table& outcome = tables[Slot::kOutcome];
  Statement statement = tables.EachNode();
  outcome.Put(statement, Outcome::kPosition, i, tables.Get(Slot::kGiven, Given::kStart, i) + shift);
  outcome.Put(statement, Outcome::kVelocity, i, (1 / tables.inputs.step_length()) * shift);
  if (tables.inputs.model.obstacles > 0)
    outcome.Put(statement, Outcome::kContactForce, i, Vector(tables.axes));
  return {statement};
}

}  // namespace hooke::strands
