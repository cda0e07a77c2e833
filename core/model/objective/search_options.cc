#include "core/model/objective/search_options.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/expression.h"
#include "core/model/objective/objective.h"
#include "core/model/objective/optimizer_names.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {
namespace {

// DIRECT divides a box along every side, and a random search keeps ten points for each.
constexpr int64_t kMostExploredValues = 100;

SearchOptions::Method OptimizerNamed(const std::string& name) {
  const std::vector<std::string> names = OptimizerNames();
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<SearchOptions::Method>(found - names.begin());
  const std::string suggestion = Suggestion(name, std::span(names).subspan(1));
  throw BadInput({"optimize.method"},
                 absl::StrCat("unknown optimizer ", Quoted(name),
                              suggestion.empty() ? "; there are `lbfgs`, `levenberg_marquardt`, "
                                                   "`adam`, `gradient_descent` and `global`"
                                                 : suggestion));
}

void CheckVaried(const Tracer& tracer, const v1::Optimize& optimize,
                 const Objective::Varied& varied, const std::string& field, bool global) {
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
  if (global && !(std::isfinite(varied.max - varied.min) && (!varied.log || varied.min > 0))) {
    throw BadInput({field + ".name"},
                   absl::StrCat("`global` searches between bounds, so ", Quoted(varied.name),
                                " needs a ", varied.log ? "positive " : "", "`min` and a `max`"));
  }
}

}  // namespace

SearchOptions ReadSearchOptions(Tracer& tracer, const v1::Optimize& optimize,
                                const Objective& objective) {
  using Kind = SearchOptions::Method;
  SearchOptions options{.method = OptimizerNamed(optimize.method()), .seed = tracer.seed};
  if (options.method == Kind::kLevenbergMarquardt && !optimize.has_fit()) {
    throw BadInput(
        {"optimize.method"},
        "`levenberg_marquardt` works on the residuals of a `fit`; for a cost, use `lbfgs`");
  }
  if (!optimize.rate().empty()) {
    if (options.method != Kind::kAdam && options.method != Kind::kGradientDescent)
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
                options.method == Kind::kGlobal);
    count += objective.varied[k].count * objective.Copies(objective.varied[k]);
  }
  const int64_t limit = options.method == Kind::kGlobal               ? kMostExploredValues
                        : options.method == Kind::kLevenbergMarquardt ? kMostFittedValues
                                                                      : tracer.limits.states;
  if (count > limit) {
    throw BadInput(
        {"optimize.vary"},
        absl::StrCat("this varies ", count, " numbers, past the optimizer's limit of ", limit));
  }
  return options;
}

}  // namespace hooke
