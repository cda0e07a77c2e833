#include "tests/benchmarks/races.h"

#include <cmath>
#include <fstream>
#include <map>
#include <span>
#include <stdexcept>

#include "absl/strings/str_format.h"
#include "client/picture/chart.h"
#include "tests/benchmarks/measure.h"
#include "tests/benchmarks/peers/peers.h"
#include "tests/benchmarks/problems.h"

namespace hooke::benchmarks {
namespace {

constexpr int kRounds = 300;

struct Solver {
  std::string name;
  std::function<std::vector<double>(double rtol, double atol)> solve;
  double target = 0;  // How many times faster hooke is to be.
};

struct Race {
  Problem problem;
  std::string method;
  std::vector<Solver> peers;
};

struct Result {
  double rtol = 0;
  double error = 0;
  double seconds = 0;
};

std::vector<Race> Races() {
  return {{Pleiades(),
           "dop853",
           {{"odeint's fehlberg78", peers::OdeintPleiades, 1.25},
            {"GSL's rk8pd", peers::GslPleiades, 2}}},
          {Rober(),
           "rodas",
           {{"CVODE", peers::CvodeRober, 5}, {"odeint's rosenbrock4", peers::OdeintRober, 3}}},
          {Hires(),
           "rodas",
           {{"CVODE", peers::CvodeHires, 5}, {"odeint's rosenbrock4", peers::OdeintHires, 3}}}};
}

// It keeps the model of each tolerance, so that a second call only runs it.
Solver Own(const Race& race) {
  return {"hooke's " + race.method,
          [&race, models = std::map<double, std::shared_ptr<const Model>>()](double rtol,
                                                                             double atol) mutable {
            std::shared_ptr<const Model>& model = models[rtol];
            if (!model) {
              model = Build(absl::StrFormat(
                  "%sintegrator: {method: %s, rtol: %.17g, atol: %.17g, engine: compiled}",
                  race.problem.scene, race.method, rtol, atol));
            }
            return Solve(*model, race.problem.columns);
          }};
}

double ErrorOf(const Problem& problem, std::span<const double> end) {
  double largest = 0;
  for (size_t k = 0; k < problem.reference.size(); ++k) {
    const double error = std::abs(end[k] - problem.reference[k]) /
                         (problem.relative ? std::abs(problem.reference[k]) : 1);
    largest = error <= largest ? largest : error;
  }
  return largest;
}

std::function<void()> At(const Problem& problem, const Solver& solver, double rtol) {
  return [&problem, &solver, rtol] { solver.solve(rtol, rtol * problem.atol_per_rtol); };
}

// Untimed, for quarter decades of the tolerance.
std::vector<Result> Errors(const Problem& problem, const Solver& solver) {
  std::vector<Result> results;
  for (int quarter = problem.relative ? 16 : 28; quarter <= (problem.relative ? 40 : 52);
       ++quarter) {
    const double rtol = std::pow(10, -quarter / 4.0);
    results.push_back({rtol, ErrorOf(problem, solver.solve(rtol, rtol * problem.atol_per_rtol))});
  }
  return results;
}

// The loosest that meets the problem's error, as the next two do.
Result Loosest(const Problem& problem, const std::vector<Result>& results) {
  int streak = 0;
  for (size_t k = 0; k < results.size(); ++k) {
    streak = results[k].error <= problem.error ? streak + 1 : 0;
    if (streak == 3) return results[k - 2];
  }
  throw std::runtime_error("no tolerance meets the error of " + problem.name);
}

std::vector<Result> Heyoka(const Problem& problem) {
  const std::vector<double> printed = RunPeer("HEYOKA_PYTHON", "pleiades.py");
  std::vector<Result> results;
  for (size_t k = 0; k < printed.size(); k += 2 + problem.reference.size())
    results.push_back(
        {printed[k], ErrorOf(problem, std::span(printed).subspan(k + 2)), printed[k + 1]});
  return results;
}

void Report(const std::string& peer, const Result& theirs, double own, double target) {
  absl::PrintF("  %s %.0f us at %.1e; %.2fx its speed (at least %g: %s)\n", peer,
               theirs.seconds * 1e6, theirs.rtol, theirs.seconds / own, target,
               Verdict(theirs.seconds >= target * own));
}

// Returns hooke's time.
double Run(const Race& race) {
  const Problem& problem = race.problem;
  std::vector<Solver> solvers = race.peers;
  solvers.insert(solvers.begin(), Own(race));
  const double compiling = Seconds(At(problem, solvers[0], 1e-4));
  std::vector<Result> chosen;
  std::vector<std::function<void()>> works;
  works.reserve(solvers.size());
  for (const Solver& solver : solvers)
    works.push_back(
        At(problem, solver, chosen.emplace_back(Loosest(problem, Errors(problem, solver))).rtol));
  const std::vector<double> best = BestSeconds(kRounds, works);
  absl::PrintF("%s to %g, %s: %.0f us at rtol %.1e, after %.0f ms of compiling\n", problem.name,
               problem.error, race.method, best[0] * 1e6, chosen[0].rtol, compiling * 1e3);
  for (size_t k = 1; k < solvers.size(); ++k)
    Report(solvers[k].name, {.rtol = chosen[k].rtol, .seconds = best[k]}, best[0],
           solvers[k].target);
  return best[0];
}

void AddCurve(client::Panel& panel, const std::string& name, const std::vector<Result>& results) {
  client::Series series{.label = name, .color = client::SeriesColor(panel.series.size())};
  for (const Result& result : results)
    series.points.push_back({result.error, result.seconds * 1e6});
  panel.series.push_back(std::move(series));
}

}  // namespace

void RacePleiades() {
  const Race race = Races()[0];
  const double own = Run(race);
  Report("heyoka", Loosest(race.problem, Heyoka(race.problem)), own, 2);
}

void RaceStiff() {
  for (const Race& race : Races()) {
    if (race.problem.relative) Run(race);
  }
}

void PlotWorkPrecision() {
  client::Chart chart{.title = "Time against error", .note = "One core, warm. Lower is faster."};
  for (const Race& race : Races()) {
    const Problem& problem = race.problem;
    client::Panel& panel = chart.panels.emplace_back(
        client::Panel{.title = problem.name,
                      .x = {.label = problem.relative ? "largest relative error" : "largest error",
                            .log = true,
                            .reversed = true},
                      .y = {.label = "microseconds", .log = true}});
    std::vector<Solver> solvers = race.peers;
    solvers.insert(solvers.begin(), Own(race));
    for (const Solver& solver : solvers) {
      std::vector<Result> results = Errors(problem, solver);
      std::erase_if(results, [k = 0](const Result& /*result*/) mutable { return k++ % 2 == 1; });
      for (Result& result : results)
        result.seconds = BestSeconds(kRounds / 10, {At(problem, solver, result.rtol)})[0];
      AddCurve(panel, solver.name, results);
    }
    if (!problem.relative) AddCurve(panel, "heyoka", Heyoka(problem));
  }
  std::ofstream(HOOKE_SOURCES "/docs/pictures/work-precision.svg") << client::Svg(chart);
}

}  // namespace hooke::benchmarks
