// Each figure is measured beside its peer in this one run. docs/performance.md explains the rows.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/benchmarks/bodies.h"
#include "tests/benchmarks/gradients.h"
#include "tests/benchmarks/hair.h"
#include "tests/benchmarks/measure.h"
#include "tests/benchmarks/peers/peers.h"
#include "tests/benchmarks/races.h"
#include "tests/benchmarks/sweeps.h"

namespace hooke::benchmarks {
namespace {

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
  absl::PrintF("Lorenz, rk4: %.1f ns a step; odeint %.1f ns; %.2fx its speed (at least 1.33: %s)\n",
               best[0] / kSteps * 1e9, best[1] / kSteps * 1e9, best[1] / best[0],
               Verdict(best[1] >= 1.33 * best[0]));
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
        RunCommand(
            {HOOKE_CLI, "run", (HOOKE_SOURCES "/examples/oscillator.yaml"), "--engine", engine});
      });
    std::sort(times.begin(), times.end());
    const double median = times[times.size() / 2];
    absl::PrintF("Cold `hooke run` of the oscillator, engine %s: %.0f ms (under 150: %s)\n", engine,
                 median * 1e3, Verdict(median < 0.15));
  }
}

std::vector<Row> Rows() {
  std::vector<Row> rows = {
      // First, since the peak memory of a child starts at that of this process.
      {"adjoint", LongGradient},
      {"lorenz", Lorenz},
      {"pleiades", RacePleiades},
      {"stiff", RaceStiff},
      {"sweep", LorenzSweep},
      {"gradient", TriangleGradient},
      {"adjoint", ManyParameters},
      {"bodies", TumblingBodies},
      {"scale", [] { Scale("Wave, verlet", "''", "method: verlet, dt: dx/2", 200); }},
      {"scale", PlainWave},
      {"scale", [] { Scale("Heat, rodas", "'", "method: rodas, rtol: 1e-6, max_dt: 1e-4", 3); }},
      {"start", ColdStart},
      {"start", TriangleColdStart},
      {"plot", PlotWorkPrecision}};
  for (Row& row : HairRows()) rows.push_back(std::move(row));
  return rows;
}

}  // namespace
}  // namespace hooke::benchmarks

int main(int argc, char** argv) {
  const std::vector<hooke::benchmarks::Row> rows = hooke::benchmarks::Rows();
  const std::vector<std::string> wanted(argv + 1, argv + argc);
  for (const std::string& name : wanted) {
    if (std::ranges::any_of(rows, [&](const auto& row) { return row.first == name; })) continue;
    absl::FPrintF(stderr, "unknown benchmark %s; docs/performance.md lists them\n", name);
    return 2;
  }
  for (const auto& [name, run] : rows) {
    // The plot changes a file of the manual, so it is made only on request.
    if (wanted.empty() ? name != "plot" : std::ranges::count(wanted, name) > 0) run();
    std::fflush(stdout);
  }
}
