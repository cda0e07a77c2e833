#include "core/model/objective/search_options.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/expression.h"
#include "core/model/objective/objective.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {
namespace {

// DIRECT divides a box along every side, and a random search keeps ten points for each.
constexpr int64_t kMostExploredValues = 100;

using SearchMethod = SearchOptions::Method;

constexpr auto kOptimizers = std::to_array<OptimizerTraits>({
    {.method = SearchMethod::kDefault},
    {.method = SearchMethod::kLbfgs, .name = "lbfgs"},
    {.method = SearchMethod::kLevenbergMarquardt,
     .name = "levenberg_marquardt",
     .needs_residuals = true,
     .most_values = kMostFittedValues},
    {.method = SearchMethod::kAdam, .name = "adam", .takes_rate = true},
    {.method = SearchMethod::kGradientDescent, .name = "gradient_descent", .takes_rate = true},
    {.method = SearchMethod::kGlobal,
     .name = "global",
     .needs_bounds = true,
     .most_values = kMostExploredValues},
});

const OptimizerTraits& OptimizerNamed(const std::string& name) {
  if (const OptimizerTraits* traits = FindOptimizer(name)) return *traits;
  std::vector<std::string> names;
  for (const OptimizerTraits& traits : std::span(kOptimizers).subspan(1))
    names.emplace_back(traits.name);
  const std::string suggestion = Suggestion(name, names);
  throw BadInput({"optimize.method"},
                 absl::StrCat("unknown optimizer ", Quoted(name),
                              suggestion.empty() ? "; there are `lbfgs`, `levenberg_marquardt`, "
                                                   "`adam`, `gradient_descent` and `global`"
                                                 : suggestion));
}

void CheckVaried(const Tracer& tracer, const v1::Optimize& optimize,
                 const Objective::Varied& varied, const std::string& field,
                 const OptimizerTraits& optimizer) {
  if (varied.each && optimize.fit().by().empty()) {
    throw BadInput({field + ".each"},
                   "`each` gives every experiment its own value, so it needs a `fit` with `by`");
  }
  for (int64_t k = 0; k < varied.count && varied.log; ++k) {
    const double start =
        std::clamp(tracer.definition.parameters[varied.offset + k], varied.min, varied.max);
    if (start > 0) continue;
    throw BadInput({field + ".log"}, absl::StrCat("`log` needs a positive value, but ",
                                                  Quoted(varied.name), " starts at ", start));
  }
  if (optimizer.needs_bounds &&
      !(std::isfinite(varied.max - varied.min) && (!varied.log || varied.min > 0))) {
    throw BadInput(
        {field + ".name"},
        absl::StrCat(Quoted(optimizer.name), " searches between bounds, so ", Quoted(varied.name),
                     " needs a ", varied.log ? "positive " : "", "`min` and a `max`"));
  }
}

}  // namespace

const OptimizerTraits* FindOptimizer(std::string_view name) {
  const auto* const found = std::ranges::find(kOptimizers, name, &OptimizerTraits::name);
  return found == kOptimizers.end() ? nullptr : found;
}

SearchOptions ReadSearchOptions(Tracer& tracer, const v1::Optimize& optimize,
                                const Objective& objective) {
  const OptimizerTraits& optimizer = OptimizerNamed(optimize.method());
  SearchOptions options{.method = optimizer.method, .seed = tracer.seed};
  if (optimizer.needs_residuals && !optimize.has_fit()) {
    throw BadInput(
        {"optimize.method"},
        Quoted(optimizer.name) + " works on the residuals of a `fit`; for a cost, use `lbfgs`");
  }
  if (!optimize.rate().empty()) {
    if (!optimizer.takes_rate)
      throw BadInput({"optimize.rate"},
                     "`rate` belongs with the methods `adam` and `gradient_descent`");
    const Expr rate = EvaluateStartingField(tracer, "optimize.rate", optimize.rate());
    options.rate = tracer.Values({&rate, 1})[0];
    if (!(*options.rate > 0 && std::isfinite(*options.rate))) {
      throw BadInput({"optimize.rate"},
                     absl::StrCat("`rate` is ", *options.rate, " but must be finite and positive"));
    }
  }
  int64_t count = 0;
  for (size_t k = 0; k < objective.varied.size(); ++k) {
    CheckVaried(tracer, optimize, objective.varied[k], absl::StrCat("optimize.vary[", k, "]"),
                optimizer);
    count += objective.varied[k].count * objective.Copies(objective.varied[k]);
  }
  const int64_t limit = optimizer.most_values.value_or(tracer.limits.states);
  if (count > limit) {
    throw BadInput(
        {"optimize.vary"},
        absl::StrCat("this varies ", count, " numbers, past the optimizer's limit of ", limit));
  }
  return options;
}

}  // namespace hooke
