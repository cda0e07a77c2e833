#include "core/model/objective/objective.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"
#include "core/model/objective/cost.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {
namespace {

constexpr double kDefaultIterations = 200;

double Number(Tracer& tracer, const std::string& field, const std::string& text, double absent) {
  const Expr value = EvaluateStartingField(tracer, field, text, absent);
  return tracer.Values({&value, 1})[0];
}

Objective::Varied ReadVaried(Tracer& tracer, const v1::Variable& variable,
                             const std::string& field) {
  const std::string& name = variable.name();
  const Place place{field + ".name"};
  Symbol* symbol = tracer.Find(name.substr(0, name.find('[')));
  const ParameterBlock* block = symbol == nullptr ? nullptr : symbol->Tunable();
  if (block == nullptr) {
    throw BadInput(place, symbol == nullptr ? "unknown parameter " + Quoted(name) +
                                                  Suggestion(name, tracer.Names(false))
                                            : absl::StrCat(Quoted(name), " is ", symbol->Kind(),
                                                           ", and only parameters can be varied"));
  }
  if (name != block->group.name && symbol->IsVariedWhole())
    throw BadInput(place,
                   "a network's weights are varied all at once, as " + Quoted(block->group.name));
  const Layout layout{.parameters = {block->group}};
  const Group& group = layout.parameters[0];
  const std::optional<Selection> selection = layout.Find(name);
  if (!selection || selection->cells.empty())
    throw BadInput(place, absl::StrCat(Quoted(name), " is not part of ", Quoted(group.Summary())));
  if (!group.fixed_because.empty())
    throw BadInput(
        place,
        Quoted(name) +
            " decides a size or an index of the model, or a table's `x`, so it cannot be varied");

  Objective::Varied varied{.name = name,
                           .offset = selection->cells[0].offset,
                           .count = std::ssize(selection->cells),
                           .min = Number(tracer, field + ".min", variable.min(), -kInfinity),
                           .max = Number(tracer, field + ".max", variable.max(), kInfinity),
                           .log = variable.log(),
                           .each = variable.each()};
  if (group.set_flags) varied.set_flags = *group.set_flags + selection->first_member;
  for (const Range& range : group.ranges) {
    if (name != group.name) break;
    varied.shape.push_back(range.count());
    varied.first_index.push_back(static_cast<int64_t>(range.low));
  }
  if (!(varied.min <= varied.max))
    throw BadInput({field + ".min"}, "`min` must not be above `max` for " + Quoted(name));
  return varied;
}

}  // namespace

Objective TraceObjective(Tracer& tracer, const v1::Optimize& optimize) {
  Objective objective{.maximize = !optimize.maximize().empty()};
  if (!optimize.minimize().empty() + !optimize.maximize().empty() + optimize.has_fit() != 1) {
    throw BadInput({"optimize"},
                   "`optimize` needs exactly one of `minimize`, `maximize` and `fit`");
  }
  if (!optimize.has_fit()) {
    TraceCost(tracer, optimize, objective);
  } else if (!optimize.gradient().empty() && optimize.gradient() != "auto" &&
             optimize.gradient() != "forward") {
    throw BadInput({"optimize.gradient"}, "a fit takes its derivatives `forward`");
  }
  const double given =
      Number(tracer, "optimize.iterations", optimize.iterations(), kDefaultIterations);
  const double iterations = WholeOrNan(given);
  if (!(iterations >= 1 && iterations < 1e15)) {
    throw BadInput({"optimize.iterations"}, absl::StrCat("`iterations` is ", ExactText(given),
                                                         " but must be a whole number from 1 up"));
  }
  objective.iterations = static_cast<int64_t>(iterations);
  objective.iterations_given = !optimize.iterations().empty();
  if (optimize.vary().empty())
    throw BadInput({"optimize.vary"}, "`optimize` needs `vary`: the parameters to change");
  for (const v1::Variable& variable : optimize.vary()) {
    const std::string field = absl::StrCat("optimize.vary[", objective.varied.size(), "]");
    Objective::Varied varied = ReadVaried(tracer, variable, field);
    for (const Objective::Varied& other : objective.varied) {
      if (varied.offset < other.offset + other.count &&
          other.offset < varied.offset + varied.count) {
        throw BadInput({field + ".name"}, Quoted(varied.name) + " is varied twice");
      }
    }
    objective.varied.push_back(std::move(varied));
  }
  return objective;
}

void CompleteObjective(Tracer& tracer, const v1::Optimize& optimize, Objective& objective) {
  if (optimize.has_fit()) objective.fit = ReadMeasurements(tracer, optimize.fit(), objective);
  objective.search = ReadSearchOptions(tracer, optimize, objective);
}

}  // namespace hooke
