#include "core/system/switches.h"

#include <algorithm>
#include <numbers>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/system/functions.h"
#include "core/system/observers.h"
#include "core/system/wraps.h"

namespace hooke {
namespace {

// The most switches that one place in a model may stand for and still be located.
constexpr int64_t kMostJumps = 4096;
constexpr int64_t kMostKinks = 64;
// The same under an adaptive method, for those between which a pulse can hide.
constexpr int64_t kMostPulseEdges = 1 << 20;

// The first five add the switches that they meet, and kImpulse's are located under every method.
// kUntimed is kOther, but leaves the switches that read only time as written.
enum class Use : uint8_t { kRates, kCondition, kObserved, kWatched, kImpulse, kOther, kUntimed };

class Freezer {
 public:
  Freezer(Definition& definition, Array modes, std::optional<int> wrap_label, bool adaptive)
      : definition_(definition), modes_(modes), wrap_label_(wrap_label), adaptive_(adaptive) {}

  Function Freeze(const Function& function, Use use) {
    Function frozen{.arguments = function.arguments};
    for (Statement statement : function.body) {
      if (wrap_label_) statement = WithWrapsMarked(statement, *wrap_label_);
      Rewriter rewrite([&](const Node& node, const Rewriter::Args& args) {
        return node.op == Op::kSwitch ? Frozen(node, args, statement.loops, use)
                                      : Remake(node, args);
      });
      frozen.body.push_back(Rewritten(statement, rewrite));
      if (use < Use::kOther) surface_body_.push_back(frozen.body.back());
    }
    return frozen;
  }

  // Notes one more use of switches that have been added already.
  void MarkUses(const Function& function, Use use) {
    const size_t statements = surface_body_.size();
    Freeze(function, use);
    surface_body_.resize(statements);
  }

  Function Surfaces() {
    surfaces_->size = definition_.switches;
    Builder out(*definition_.graph);
    for (int k = 0; k < kResult; ++k) out.Argument(definition_.rates.arguments[k]);
    out.Fill(out.Argument(surfaces_), 0.5);  // For the passes that a triangular loop skips.
    for (const Statement& statement : surface_body_) out.Add(statement);
    return out.Finish();
  }

  std::set<std::string> unlocated;  // Jumps that are too many to locate.

 private:
  Expr Frozen(const Node& node, const Rewriter::Args& args, const std::vector<Loop>& outer,
              Use use) {
    const SwitchKind kind = KindOf(node);
    const bool in_condition = use == Use::kCondition || use == Use::kObserved;
    if (kind == SwitchKind::kPole && use != Use::kRates) return args[0];
    const bool two_sided = kind != SwitchKind::kFloor && kind != SwitchKind::kSegment;
    const bool flipped = two_sided && node.args[1].Is(Op::kNeg);
    const Expr surface = flipped ? -node.args[1] : node.args[1];
    const std::vector<Loop> loops = LoopsFor(surface.levels(), outer);
    const auto [member, count] = Flatten(*definition_.graph, loops);
    SwitchBlock wanted{.kind = kind == SwitchKind::kStep ? SwitchKind::kSign : kind,
                       .first = definition_.switches,
                       .count = count,
                       .knots = node.array,
                       .label = node.payload / kLabelUnit,
                       .reads_state = (surface.sources() & (kFromState | kComputed)) != 0};
    if (use == Use::kUntimed && !wanted.reads_state) return args[0];
    uint64_t extent = 0;
    for (const Loop& loop : loops)
      extent = MixBits(MixBits(extent + loop.first.hash()) + loop.last.hash());

    const Key key(wanted.kind, surface.node(), wanted.knots, extent);
    auto found = blocks_.find(key);
    if (found == blocks_.end()) {
      const bool bends = !Jumps(kind) || kind == SwitchKind::kSegment;
      // A state's own sign has one threshold, whose crossing the error control sees. The corners
      // of states are left to PulseFeatures.
      const bool makes_pulses =
          kind != SwitchKind::kPole && (bends ? !wanted.reads_state : !surface.Is(Op::kLoad));
      const bool usual = !(adaptive_ && makes_pulses);
      const bool too_many =
          !in_condition &&
          wanted.count > (usual ? (bends ? kMostKinks : kMostJumps) : kMostPulseEdges);
      if (too_many && use == Use::kRates && (adaptive_ ? makes_pulses : !bends))
        unlocated.insert(definition_.switch_labels[wanted.label]);
      if (too_many && use == Use::kRates && adaptive_ && kind != SwitchKind::kPole &&
          !args[0].is_constant())
        return Copied(node, args);
      if (use >= Use::kOther || too_many || surface.is_constant()) return args[0];
      wanted.only_observed = use == Use::kObserved;
      found = blocks_.emplace(key, definition_.switch_blocks.size()).first;
      definition_.switch_blocks.push_back(wanted);
      definition_.switches += wanted.count;
      surface_body_.push_back(
          {loops, {{surfaces_, member + wanted.first, flipped ? -args[1] : args[1]}}});
    }
    SwitchBlock& block = definition_.switch_blocks[found->second];
    block.in_rates |= use == Use::kRates;
    block.in_condition |= in_condition;
    block.only_observed &= use == Use::kObserved || use >= Use::kOther;
    block.gives_impulse |= use == Use::kImpulse;
    block.holds_on_boundary |= in_condition && IncludesBoundary(node.args[0]);
    if (kind == SwitchKind::kPole) return args[0];

    const Expr mode = Load(modes_, member + block.first);
    if (kind == SwitchKind::kWrap)
      return args[0] + Select(Less(mode * args[0], 0), 2 * std::numbers::pi * mode, 0);
    const Expr side = flipped ? -mode : mode;
    Expr value = kind == SwitchKind::kStep || kind == SwitchKind::kKink ? 0.5 * side + 0.5 : side;
    // While the state slides, a condition holds if it includes its boundary.
    if (in_condition && kind == SwitchKind::kStep) {
      value = Select(Equal(mode, 0), IncludesBoundary(node.args[0]) ? 1 : 0, value);
    }
    return Select(Equal(mode, mode), value, args[0]);
  }

  static bool IncludesBoundary(Expr truth) {
    while (truth.Is(Op::kSelect)) truth = truth.arg(1);
    return truth.Is(Op::kLessEqual);
  }

  using Key = std::tuple<SwitchKind, const Node*, Array, uint64_t>;

  Definition& definition_;
  Array modes_;
  std::optional<int> wrap_label_;
  bool adaptive_;
  ArrayInfo* surfaces_ = definition_.graph->NewArray(0);
  absl::flat_hash_map<Key, size_t> blocks_;
  std::vector<Statement> surface_body_;
};

}  // namespace

Expr Marked(SwitchKind kind, Expr value, Expr surface, int label, Array knots) {
  if (value.is_constant() || (surface.sources() & kFromMotion) == 0) return value;
  return surface.node()->graph->Intern({.op = Op::kSwitch,
                                        .payload = static_cast<int32_t>(kind) + label * kLabelUnit,
                                        .array = knots,
                                        .args = {value, surface}});
}

Expr Blend(Expr truth, Expr a, Expr b) {
  if ((truth.sources() & kFromMotion) == 0) return Select(truth, a, b);
  return Select(Equal(truth, 1), a, Select(Equal(truth, 0), b, b + truth * (a - b)));
}

void FreezeSwitches(Definition& definition, ArrayInfo* modes, bool adaptive,
                    std::vector<std::string>& warnings) {
  std::optional<int> wrap_label;
  if (ReadsAngles(definition)) {
    wrap_label = static_cast<int>(definition.switch_labels.size());
    definition.switch_labels.emplace_back("an angle's wrap from pi to -pi");
  }
  Freezer freezer(definition, modes, wrap_label, adaptive);
  // These add the switches, which are numbered in this order.
  if (std::ranges::any_of(definition.events, &EventRule::only_looks)) {
    const Function acting = ActingConditions(definition);
    definition.conditions = freezer.Freeze(definition.conditions, Use::kObserved);
    freezer.MarkUses(acting, Use::kCondition);
  } else {
    definition.conditions = freezer.Freeze(definition.conditions, Use::kCondition);
  }
  definition.rates = freezer.Freeze(definition.rates, Use::kRates);
  if (auto& lagrangian = definition.lagrangian) {
    lagrangian->momenta = freezer.Freeze(lagrangian->momenta, Use::kImpulse);
    lagrangian->value = freezer.Freeze(lagrangian->value, Use::kWatched);
  }
  if (auto& contact = definition.contact)
    contact->geometry = freezer.Freeze(contact->geometry, Use::kImpulse);
  ForEachFunction(definition, [&](Function& function, const FunctionTraits& traits) {
    if (!traits.shares_modes) return;
    // A variational step then carries the momenta across a jump in time, and so gives its impulse.
    const bool carries = definition.lagrangian && &function == &*definition.momenta;
    function = freezer.Freeze(function, carries ? Use::kUntimed : Use::kOther);
  });
  definition.frozen_outputs = freezer.Freeze(definition.outputs, Use::kOther);
  modes->size = 2 * definition.switches;
  definition.watch = definition.surfaces = freezer.Surfaces();
  for (const std::string& label : freezer.unlocated) {
    if (adaptive) {
      throw LimitExceeded(absl::StrCat(
          Quoted(label), " stands for more switches than the limit of ", kMostPulseEdges,
          ", so adaptive steps could miss a short pulse; give a `dt`, or `switches: ignore` with a "
          "`max_dt`"));
    }
    warnings.push_back(
        absl::StrCat(Quoted(label), " stands for more than ", kMostJumps,
                     " switches, so steps do not end at them and may miss a short pulse"));
  }
}

}  // namespace hooke
