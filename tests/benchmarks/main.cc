// Each figure is measured beside its peer in this one run. docs/performance.md explains the rows.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/benchmarks/gradients.h"
#include "tests/benchmarks/measure.h"
#include "tests/benchmarks/peers/peers.h"
#include "tests/benchmarks/problems.h"

namespace hooke::benchmarks {
namespace {

using Solver = std::function<std::vector<double>(double rtol, double atol)>;

void Lorenz() {
  const auto model = [](int64_t steps) {
    return Build(absl::StrCat(
        "equations: [x' = 10*(y - x), y' = x*(28 - z) - y, z' = x*y - 8/3*z]\n"
        "initial: {x: 1, y: 1, z: 1}\nintegrator: {method: rk4, dt: 0.001}\ntime: {until: ",
        steps, "/1000}"));
  };
  if (!(std::abs(Solve(*model(1000), {"x"})[0] - peers::OdeintLorenz(1000, 0.001)[0]) < 1e-10)) {
    throw std::runtime_error("hooke and odeint disagree on Lorenz");
  }
  constexpr int64_t kSteps = 10'000'000;
  const auto lorenz = model(kSteps);
  const auto best =
      BestSeconds(7, {[&] { Solve(*lorenz, {"x"}); }, [] { peers::OdeintLorenz(kSteps, 0.001); }});
  absl::PrintF("Lorenz, rk4: %.1f ns a step; odeint %.1f ns; %.2fx its time (at most 1: %s)\n",
               best[0] / kSteps * 1e9, best[1] / kSteps * 1e9, best[0] / best[1],
               Verdict(best[0] <= best[1]));
}

// The loosest quarter decade that meets the problem's error, as the next two do.
double ToleranceFor(const Problem& problem, const Solver& solve) {
  int streak = 0;
  for (int quarter = 12; quarter < 60; ++quarter) {
    const double rtol = std::pow(10, -quarter / 4.0);
    const std::vector<double> end = solve(rtol, rtol * problem.atol_per_rtol);
    bool met = true;
    for (size_t k = 0; k < end.size(); ++k) {
      met &= std::abs(end[k] - problem.reference[k]) <=
             problem.error * (problem.relative ? std::abs(problem.reference[k]) : 1);
    }
    streak = met ? streak + 1 : 0;
    if (streak == 3) return std::pow(10, -(quarter - 2) / 4.0);
  }
  throw std::runtime_error("no tolerance meets the error of " + problem.name);
}

void Race(const Problem& problem, const std::string& method, const std::string& peer_name,
          const Solver& peer, double target) {
  const auto build = [&](double rtol, double atol) {
    return Build(
        absl::StrFormat("%sintegrator: {method: %s, rtol: %.17g, atol: %.17g, engine: compiled}",
                        problem.scene, method, rtol, atol));
  };
  const double compiling = Seconds([&] { Advance(*Start(*build(1e-6, 1e-6)), Goal::Steps(1)); });
  const double rtol = ToleranceFor(
      problem, [&](double r, double a) { return Solve(*build(r, a), problem.columns); });
  const double peer_rtol = ToleranceFor(problem, peer);
  const auto model = build(rtol, rtol * problem.atol_per_rtol);
  const auto best = BestSeconds(300, {[&] { Solve(*model, problem.columns); },
                                      [&] { peer(peer_rtol, peer_rtol * problem.atol_per_rtol); }});
  absl::PrintF(
      "%s to %g, %s: %.0f us at rtol %.1e, after %.0f ms of compiling; %s %.0f us at %.1e; %.2fx "
      "its speed (at least %.2f: %s)\n",
      problem.name, problem.error, method, best[0] * 1e6, rtol, compiling * 1e3, peer_name,
      best[1] * 1e6, peer_rtol, best[1] / best[0], target, Verdict(best[1] / best[0] >= target));
}

void Scale(const std::string& name, const std::string& primes, const std::string& integrator,
           int64_t steps) {
  struct Size {
    std::unique_ptr<Simulation> simulation;
    double set_up = 0;
    double bytes = 0;
  };
  const auto prepare = [&](int64_t points) {
    Size size;
    const double before = HeapBytes();
    size.set_up = Seconds([&] {
      size.simulation = Start(*Build(absl::StrCat(
          "parameters: {n: ", points, ", dx: 1/n}\nequations: |\n  u[i]", primes,
          " = (u[i-1] - 2*u[i] + u[i+1])/dx^2 for i in 1..n-1\n"
          "  u[0] = 0\n  u[n] = 0\ninitial:\n  u[i]: sin(pi*i*dx)\nintegrator: {engine: compiled, ",
          integrator, "}")));
      Advance(*size.simulation, Goal::Steps(1));
    });
    size.bytes = HeapBytes() - before;
    return size;
  };
  const Size large = prepare(1'000'000);
  const Size small = prepare(100'000);
  const auto stepping = [&](const Size& size) {
    return [&] { Advance(*size.simulation, Goal::Steps(size.simulation->steps() + steps)); };
  };
  const auto best = BestSeconds(5, {stepping(small), stepping(large)});
  const double growth = best[1] / best[0];
  const double per_step = 1e3 / static_cast<double>(steps);
  absl::PrintF(
      "%s, 1e5 to 1e6 points: %.2f to %.2f ms a step, %.1fx; %.0f to %.0f MB, %.1fx (at most 15: "
      "%s)\n",
      name, best[0] * per_step, best[1] * per_step, growth, small.bytes / 1e6, large.bytes / 1e6,
      large.bytes / small.bytes, Verdict(growth <= 15 && large.bytes <= 15 * small.bytes));
  absl::PrintF("%s, 1e6 points: built, compiled and stepped once in %.2f s\n", name, large.set_up);
}

// What the caches alone make of the same change of size.
void PlainWave() {
  constexpr int64_t kSteps = 50;
  peers::PlainWave small(100'000);
  peers::PlainWave large(1'000'000);
  const auto best =
      BestSeconds(5, {[&] { small.Advance(kSteps); }, [&] { large.Advance(kSteps); }});
  absl::PrintF("Wave, a plain C++ loop, 1e5 to 1e6 points: %.2f to %.2f ms a step, %.1fx\n",
               best[0] * 1e3 / kSteps, best[1] * 1e3 / kSteps, best[1] / best[0]);
}

void ColdStart() {
  unsetenv("HOOKE_SERVER");
  for (const std::string engine : {"auto", "compiled"}) {
    std::vector<double> times(21);
    for (double& time : times)
      time = Seconds([&] {
        RunCommand({HOOKE_CLI, "run", (HOOKE_EXAMPLES "/oscillator.yaml"), "--engine", engine});
      });
    std::sort(times.begin(), times.end());
    const double median = times[times.size() / 2];
    absl::PrintF("Cold `hooke run` of the oscillator, engine %s: %.0f ms (under 150: %s)\n", engine,
                 median * 1e3, Verdict(median < 0.15));
  }
}

const std::vector<std::pair<std::string, std::function<void()>>> kRows = {
    {"lorenz", Lorenz},
    {"pleiades",
     [] { Race(Pleiades(), "dop853", "odeint's fehlberg78", peers::OdeintPleiades, 1 / 1.5); }},
    {"stiff", [] { Race(Rober(), "rodas", "CVODE", peers::CvodeRober, 3); }},
    {"stiff", [] { Race(Hires(), "rodas", "CVODE", peers::CvodeHires, 3); }},
    {"scale", [] { Scale("Wave, verlet", "''", "method: verlet, dt: dx/2", 200); }},
    {"scale", PlainWave},
    {"scale", [] { Scale("Heat, rodas", "'", "method: rodas, rtol: 1e-6, max_dt: 1e-4", 3); }},
    {"start", ColdStart},
    {"gradient", TriangleGradient},
    {"gradient", TriangleColdStart},
    {"adjoint", ManyParameters},
    {"adjoint", LongGradient},
};

}  // namespace
}  // namespace hooke::benchmarks

int main(int argc, char** argv) {
  using hooke::benchmarks::kRows;
  const std::vector<std::string> wanted(argv + 1, argv + argc);
  for (const std::string& name : wanted) {
    if (std::any_of(kRows.begin(), kRows.end(), [&](const auto& row) { return row.first == name; }))
      continue;
    absl::FPrintF(stderr, "unknown benchmark %s; tests/benchmarks/run lists them\n", name);
    return 2;
  }
  for (const auto& [name, run] : kRows) {
    if (wanted.empty() || std::find(wanted.begin(), wanted.end(), name) != wanted.end()) run();
    std::fflush(stdout);
  }
}
