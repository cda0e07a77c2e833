#include "core/model/objective/cost.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/builtins.h"
#include "core/model/language/expression.h"
#include "core/model/mechanics/contact.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {
namespace {

// Adds the statements of `more` to `function`, which has the same arguments, but for those that
// fill a temporary that it has filled already.
void Extend(Function& function, const Function& more) {
  absl::flat_hash_set<Array> filled;
  for (const Statement& statement : function.body) {
    for (const Array array : WritesOf(statement)) filled.insert(array);
  }
  filled.erase(function.arguments[kResult]);
  for (Statement statement : more.body) {
    std::erase_if(statement.stores,
                  [&](const Store& store) { return filled.contains(store.array); });
    if (statement.solve ? !filled.contains(statement.solve->solution) : !statement.stores.empty())
      function.body.push_back(std::move(statement));
  }
}

class PathTerms {
 public:
  PathTerms(Tracer& tracer, Objective& objective)
      : tracer_(tracer),
        system_(tracer.definition),
        objective_(objective),
        maxima_(tracer.graph().NewArray(0)) {}

  Expr Read(const Syntax& call, const Scope& scope) {
    if (std::exchange(reading_, true)) {
      scope.source->Fail(call, Quoted(call.name) +
                                   " is known only when the run has ended, so it cannot stand "
                                   "inside `at`, `integral`, `highest` or `lowest`");
    }
    const size_t count = call.name == "at" ? 2 : 1;
    const std::vector<Expr> arguments = EvaluateArguments(tracer_, call, scope, count, count);
    reading_ = false;
    objective_.reads_path = true;
    // Inside a sum, it stands for one term for each pass.
    Term term{
        .text = scope.source->TextOf(call),
        .loops = LoopsFor(arguments.front().levels() | arguments.back().levels(), scope.loops),
        .value = arguments.back()};
    term.entries = Flatten(tracer_.graph(), term.loops);
    tracer_.CheckCount(static_cast<double>(term.entries.count + objective_.integrals),
                       "terms of the cost", scope.source->At(call));
    if (term.entries.count == 0) return 0;
    WarnOfImpacts(term.loops, term.value);
    if (call.name == "integral") return Integral(term);
    if (call.name != "at") return call.name == "highest" ? Highest(term, 1) : -Highest(term, -1);
    if ((arguments[0].sources() & kFromMotion) != 0) {
      scope.source->Fail(call.operands[0],
                         "the time in at(time, value) can read parameters, but not `t` or a state");
    }
    return At(term, arguments[0]);
  }

  // Warns once, if a part of the cost reads an acceleration that impacts are missing from.
  void WarnOfImpacts(const std::vector<Loop>& loops, Expr value) {
    if (warned_) return;
    const std::optional<std::string> body = StruckBodyIn(tracer_, loops, value);
    if (!body) return;
    warned_ = true;
    tracer_.warnings.push_back(absl::StrCat(
        "the cost reads the acceleration of ", Quoted(*body),
        ", which leaves out its impacts on obstacles, since they take no time; to count them, "
        "replace the obstacle with a spring or a penalty `force`"));
  }

  void Finish() {
    if (!tracer_.for_cost) return;
    Extend(system_.rates, tracer_.Assemble(system_.rates.arguments[kResult], integrands_));
    if (maxima_->size > 0) system_.running_maxima = tracer_.Assemble(maxima_, maximized_);
  }

 private:
  struct Term {
    std::string text;
    std::vector<Loop> loops;
    Expr value;
    Flattening entries;
  };

  // Stores a value for each entry of `term`, and `absent` for those that its loops skip.
  void Store(const Term& term, const View& target, Expr value, const Entry& absent,
             std::vector<Statement>& statements) const {
    if (!term.loops.empty()) {
      const Expr i = tracer_.graph().Index(0);
      statements.push_back(
          {{{0, 0, term.entries.count - 1}}, {{target.array, target.Address(i), absent(i)}}});
    }
    statements.push_back(
        {term.loops, {{target.array, target.Address(term.entries.position), value}}});
  }

  static Expr Zero(Expr /*entry*/) { return 0; }

  View Slots(const Term& term, int64_t count) {
    ParameterBlock& block = tracer_.AddParameters(count * term.entries.count, {"optimize"});
    block.changes = true;
    return View(tracer_.parameters).Part(block.offset, block.count);
  }

  Expr Integral(const Term& term) {
    const int64_t count = term.entries.count;
    const int64_t first = system_.states - system_.integrals + objective_.integrals;
    objective_.integrals += count;
    if (!tracer_.for_cost) return Load(tracer_.clock, 0);  // There is no such state yet.
    Store(term, View(system_.rates.arguments[kResult]).Part(first, count), term.value, Zero,
          integrands_);
    objective_.hidden.push_back(
        {.name = term.text,
         .ranges = std::vector<Range>(count > 1 ? 1 : 0, {0, static_cast<double>(count - 1)}),
         .quantities = {{.first = {Region::kState, first}}}});
    return Load(tracer_.state, term.entries.position + first);
  }

  Expr Highest(const Term& term, double sign) {
    // With its integral beside it, steps are short enough to follow it and end at its switches.
    Integral(term);
    const View slots = Slots(term, 1);
    const int64_t first = std::exchange(maxima_->size, maxima_->size + slots.size);
    Store(term, View(maxima_).Part(first, slots.size), sign * term.value, Zero, maximized_);
    for (int64_t k = 0; tracer_.for_cost && k < slots.size; ++k) {
      system_.maximum_slots.push_back(slots.offset + k);
      system_.parameters[slots.offset + k] = -kInfinity;
    }
    return slots[term.entries.position];
  }

  // An event, after all others, keeps the value and notes that it has.
  Expr At(const Term& term, Expr time) {
    const int64_t count = term.entries.count;
    const View slots = Slots(term, 2);
    const Expr entry = term.entries.position;
    const Expr value = Select(slots[entry + count], slots[entry], kNan);
    if (!tracer_.for_cost) return value;
    objective_.waypoints.push_back({term.text, slots.offset + count, count});

    EventRule rule{.label = Quoted(term.text),
                   .trigger = EventRule::Trigger::kAt,
                   .entry = ResultSize(system_.schedule),
                   .entries = count};
    for (int64_t k = 0; k < slots.size; ++k)
      rule.targets.push_back({Region::kParameter, slots.offset + k});
    const View result = tracer_.graph().NewArray(slots.size);
    const Expr due = Equal(Load(tracer_.clock, 1), entry);
    std::vector<Statement> action;
    Store(term, result, Select(due, term.value, slots[entry]), Zero, action);
    Store(term, result.Part(count, count), Select(due, 1, slots[entry + count]), Zero, action);
    rule.action = tracer_.Assemble(result.array, action);

    const View times = tracer_.graph().NewArray(count);
    std::vector<Statement> statements;
    Store(
        term, times, time, [](Expr /*entry*/) { return kInfinity; }, statements);
    const Function earlier = system_.schedule;
    system_.schedule =
        TraceLike(earlier, rule.entry + count, [&](Builder& out, std::vector<View> arguments) {
          out.Call(earlier, arguments);
          arguments[kResult] = arguments[kResult].Part(rule.entry, count);
          out.Call(tracer_.Assemble(times.array, statements), arguments);
        });
    system_.events.push_back(std::move(rule));
    return value;
  }

  Tracer& tracer_;
  Definition& system_;
  Objective& objective_;
  ArrayInfo* maxima_;
  std::vector<Statement> integrands_, maximized_;
  bool reading_ = false;
  bool warned_ = false;
};

GradientMode ReadGradientMode(const std::string& text) {
  const std::vector<std::string> modes = {"auto", "forward", "adjoint"};
  const auto found = std::find(modes.begin(), modes.end(), text.empty() ? "auto" : text);
  if (found != modes.end()) return static_cast<GradientMode>(found - modes.begin());
  throw BadInput({"optimize.gradient"},
                 Quoted(text) + " is not `auto`, `forward` or `adjoint`" + Suggestion(text, modes));
}

}  // namespace

void TraceCost(Tracer& tracer, const v1::Optimize& optimize, Objective& objective) {
  objective.gradient = ReadGradientMode(optimize.gradient());
  PathTerms terms(tracer, objective);
  tracer.path_term = [&](const Syntax& call, const Scope& scope) {
    return terms.Read(call, scope);
  };
  const Expr cost = objective.maximize
                        ? EvaluateField(tracer, "optimize.maximize", optimize.maximize())
                        : EvaluateField(tracer, "optimize.minimize", optimize.minimize());
  tracer.path_term = nullptr;
  terms.WarnOfImpacts({}, cost);
  terms.Finish();
  if (tracer.for_cost || !objective.reads_path)
    tracer.definition.cost = tracer.FunctionOf({&cost, 1});
}

}  // namespace hooke
