#include "core/model/assemble/integrator.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/integrate/methods.h"
#include "core/integrate/run/clock.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"
#include "core/model/objective/measurements.h"
#include "core/model/objective/search_options.h"

namespace hooke {
namespace {

constexpr int kMostStages = 64;
constexpr double kStrandStep = 1.0 / 60;

void Require(bool holds, const std::string& field, double value, const std::string& rule) {
  if (!holds)
    throw BadInput({field}, absl::StrFormat("`%s` is %g but must be %s",
                                            field.substr(field.find('.') + 1), value, rule));
}

// Intervals must be longer than the rounding of the times that they lie between.
void RequireInterval(const std::string& field, double value, const std::vector<double>& settings) {
  Require(value > 0 && std::isfinite(value), field, value, "finite and positive");
  const double latest = std::fmax(std::abs(settings[kStart]), std::abs(settings[kUntil]));
  Require(!(value <= 4 * Timeline().Rounding(latest)), field, value,
          absl::StrFormat("within the limit of what rounding can tell apart near t = %g", latest));
}

Tableau ReadTableau(Tracer& tracer, const v1::Tableau& given) {
  const std::string field = "integrator.tableau";
  if (given.b().empty() || given.b_size() != given.a_size() || given.b_size() > kMostStages) {
    throw BadInput(
        {field},
        absl::StrCat("a tableau needs a row of `a` for each entry of `b`, up to the limit of ",
                     kMostStages, ", but has ", given.a_size(), " and ", given.b_size()));
  }
  Tableau tableau;
  for (int i = 0; i < given.b_size(); ++i) {
    const std::string row_field = absl::StrCat(field, ".a[", i, "]");
    std::vector<double>& row = tableau.a.emplace_back();
    for (const v1::Value& item : given.a(i).items()) {
      row.push_back(StructuralField(tracer,
                                    absl::StrCat(row_field, ".items[", row.size(), "].expression"),
                                    item.expression()));
    }
    if (!given.a(i).expression().empty() || std::ssize(row) < i ||
        std::any_of(row.begin() + i, row.end(), [](double a) { return a != 0; })) {
      throw BadInput({row_field}, absl::StrCat("a tableau must be explicit: row ", i + 1,
                                               " of `a` is a list of ", i,
                                               " weights, one for each earlier stage"));
    }
    row.resize(i);
    tableau.b.push_back(StructuralField(tracer, absl::StrCat(field, ".b[", i, "]"), given.b(i)));
  }
  if (OrderOf(tableau) == 0) {
    throw BadInput({field + ".b"},
                   absl::StrFormat("the tableau's `b` must sum to 1, but sums to %.12g",
                                   std::accumulate(tableau.b.begin(), tableau.b.end(), 0.0)));
  }
  return tableau;
}

Method NamedMethod(Tracer& tracer, const v1::Scene& scene, std::span<const Method> own_methods) {
  const v1::Integrator& integrator = scene.integrator();
  if (integrator.has_tableau()) {
    if (!integrator.method().empty())
      throw BadInput({"integrator.tableau"}, "give a `tableau` or a `method`, but not both");
    return TableauMethod("tableau", ReadTableau(tracer, integrator.tableau()));
  }
  std::string name = integrator.dt().empty() ? "auto" : "rk4";
  if (!scene.strands().empty()) name = "backward_euler";
  if (!integrator.method().empty()) name = integrator.method();
  std::vector<std::string> known;
  for (const Method& method : own_methods) {
    if (method.name == name) return method;
    known.push_back(method.name);
  }
  if (const Method* method = FindMethod(name)) return *method;
  if (FindOptimizer(name) != nullptr) {
    throw BadInput(
        {"integrator.method"},
        Quoted(name) +
            " is an optimizer, not an integrator; choose it with `optimize.method` in the scene");
  }
  for (const Method& method : BuiltInMethods()) known.push_back(method.name);
  const std::string suggestion = Suggestion(name, known);
  throw BadInput({"integrator.method"},
                 absl::StrCat("unknown method ", Quoted(name),
                              suggestion.empty() ? "; the methods are " + absl::StrJoin(known, ", ")
                                                 : suggestion));
}

// An adaptive step would shrink without end on noise that differs at every instant.
void RefuseWhiteNoise(const Definition& system) {
  for (const Statement& statement : system.rates.body) {
    for (const Node* node : PostOrder(RootsOf(statement))) {
      if (node->op != Op::kHash || IsStepwise(Expr(node))) continue;
      throw BadInput(
          {"equations"},
          "`uniform` or `normal` of `t` or of a state is different at every instant, so no step is "
          "accurate; hold it for a while, as in normal(floor(t/0.01)), or set it in an event with "
          "`every`");
    }
  }
}

}  // namespace

bool ReadOptions(Tracer& tracer, const v1::Integrator& integrator) {
  tracer.definition.engine = static_cast<Engine>(
      ChoiceIn("integrator.engine", integrator.engine(), {"auto", "compiled", "interpreted"}));
  tracer.definition.single_precision =
      ChoiceIn("integrator.precision", integrator.precision(), {"double", "float"}) == 1;
  return ChoiceIn("integrator.switches", integrator.switches(), {"locate", "ignore"}) == 0;
}

Expr TraceSettings(Tracer& tracer, const v1::Scene& scene) {
  const v1::Integrator& integrator = scene.integrator();
  const std::string until = scene.time().until().empty() && scene.optimize().has_fit()
                                ? ExactText(LatestTime(tracer))
                                : scene.time().until();
  const std::array<std::pair<std::string, const std::string*>, kSettingCount> fields = {{
      {"time.start", &scene.time().start()},
      {"time.until", &until},
      {"time.every", &scene.time().every()},
      {"integrator.rtol", &integrator.rtol()},
      {"integrator.atol", &integrator.atol()},
      {"integrator.max_dt", &integrator.max_dt()},
  }};
  std::vector<Expr> settings;
  settings.reserve(kSettingCount);
  for (const auto& [field, text] : fields)
    settings.push_back(EvaluateStartingField(tracer, field, *text, settings.empty() ? 0 : kNan));
  tracer.definition.settings = tracer.FunctionOf(settings);
  const std::vector<double> values = tracer.Values(settings);
  const double least_rtol = tracer.definition.single_precision ? 1e-7 : 1e-15;
  for (size_t k = 0; k < fields.size(); ++k) {
    const auto& [field, text] = fields[k];
    if (text->empty()) continue;
    Require(std::isfinite(values[k]), field, values[k], "finite");
    if (k == kEvery || k == kMaxDt) RequireInterval(field, values[k], values);
    if (k == kRtol)
      Require(values[k] >= least_rtol && values[k] < 1, field, values[k],
              absl::StrFormat("at least %g, which rounding allows, and below 1", least_rtol));
    if (k == kAtol) Require(values[k] >= 0, field, values[k], "0 or more");
  }
  tracer.start_time = values[kStart];
  return settings[kStart];
}

Method ChooseMethod(Tracer& tracer, const v1::Scene& scene, std::span<const Method> own_methods) {
  const v1::Integrator& integrator = scene.integrator();
  Definition& system = tracer.definition;
  Method method = NamedMethod(tracer, scene, own_methods);
  const Place place{integrator.has_tableau() ? "integrator.tableau" : "integrator.method"};
  if (!Suits(method, system)) {
    const std::string name =
        Layout{.columns = tracer.state_groups}.NameOf({Region::kState, 2 * system.positions});
    throw BadInput(place,
                   absl::StrCat(Quoted(method.name),
                                " is for second-order equations such as x'' = -x, and that of ",
                                Quoted(name), " is not one; use `rk4`, or `auto`"));
  }
  const bool of_points = method.solves_points;
  if (system.points && system.points->solver.method != LinearMethod::kDirect && !of_points) {
    tracer.warnings.push_back(
        "`solver` is for `backward_euler` and `linearized_backward_euler`, so it has no effect "
        "on " +
        Quoted(method.name));
  }
  if (!integrator.dt().empty() || (of_points && !scene.strands().empty())) {
    const Expr dt = EvaluateField(tracer, "integrator.dt", integrator.dt(), kStrandStep);
    system.step_size = tracer.FunctionOf({&dt, 1});
    system.step_size_reads_state = (dt.sources() & kFromMotion) != 0;
    const std::vector<double> settings = tracer.Run(system.settings);
    const double first = tracer.Run(*system.step_size)[0];
    RequireInterval("integrator.dt", first > settings[kMaxDt] ? settings[kMaxDt] : first, settings);
  } else if (!method.adaptive) {
    throw BadInput(place, Quoted(method.name) +
                              " takes a fixed step, so it needs a `dt`; `auto` chooses its own");
  }
  if (method.adaptive) RefuseWhiteNoise(system);
  if (method.adaptive && system.substeps.count > 1) {
    tracer.warnings.push_back(Quoted(method.name) +
                              " chooses one step for everything, so `substeps` has no effect; give "
                              "a `dt` and a method with a fixed step");
  }
  if (!method.adaptive && integrator.method().empty() &&
      !(integrator.rtol().empty() && integrator.atol().empty())) {
    tracer.warnings.emplace_back(
        "with a `dt` the step is fixed, so `rtol` and `atol` have no effect; name the method "
        "`auto` to use them");
  }
  return method;
}

}  // namespace hooke
