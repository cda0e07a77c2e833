#include "tests/benchmarks/sweeps.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "core/jit/lanes.h"
#include "core/optimize/sweep.h"
#include "tests/benchmarks/measure.h"
#include "tests/benchmarks/peers/peers.h"

namespace hooke::benchmarks {
namespace {

constexpr int64_t kMembers = 10'000;
constexpr int64_t kSweptSteps = 1000;
constexpr double kSweptDt = 0.01;

std::string LorenzAt(double rho) {
  return absl::StrCat("parameters: {rho: ", ExactText(rho),
                      "}\nequations: [x' = 10*(y - x), y' = x*(rho - z) - y, z' = x*y - 8/3*z]\n"
                      "initial: {x: 1, y: 1, z: 1}\nintegrator: {method: rk4, dt: ",
                      kSweptDt, "}\ntime: {until: ", kSweptSteps * kSweptDt, "}");
}

// Rows of rho, t, x, y and z.
std::vector<double> RowsOf(const std::shared_ptr<const Sweep>& sweep) {
  SweepPart part(sweep, 0, sweep->members());
  while (!part.Advance(Slice::For(std::chrono::milliseconds(5)))) {
  }
  return std::move(part.rows().values);
}

// The least seconds, and the last member's x.
std::pair<double, double> JaxSweep() {
  const std::vector<double> printed =
      RunPeer("JAX_PYTHON", "lorenz_sweep.py",
              {absl::StrCat(kMembers), absl::StrCat(kSweptSteps), absl::StrCat(kSweptDt)});
  return {printed.at(0), printed.at(1)};
}

}  // namespace

void LorenzSweep() {
  const auto sweep = Sweep::Plan(SceneOf(LorenzAt(28)),
                                 {{.name = "rho", .from = 20, .to = 40, .count = kMembers}}, {})
                         .value();
  std::vector<double> rows;
  const double first = Seconds([&] { rows = RowsOf(sweep); });
  for (const double* row = rows.data(); row != rows.data() + rows.size(); row += 5) {
    if (!std::ranges::equal(Solve(*Build(LorenzAt(row[0])), {"x", "y", "z"}),
                            std::span(row + 2, 3)))
      throw std::runtime_error("a member differs from its single run");
  }
  const double last_x = rows[rows.size() - 3];
  double odeint_x = 0;
  const auto own = [&] { RowsOf(sweep); };
  std::vector<double> best = BestSeconds(
      7,
      {own, [&] { odeint_x = peers::OdeintLorenzSweep(kMembers, kSweptSteps, kSweptDt).back(); }});
  double jax = kInfinity;
  for (int round = 0; round < 3; ++round) {
    const auto [seconds, jax_x] = JaxSweep();
    if (!(std::abs(jax_x - last_x) + std::abs(odeint_x - last_x) < 1e-6))
      throw std::runtime_error("hooke and its peers disagree on the sweep");
    jax = std::min(jax, seconds);
    best[0] = std::min(best[0], BestSeconds(7, {own})[0]);
  }
  const double per_step = 1e9 / (kMembers * kSweptSteps);
  absl::PrintF(
      "Lorenz sweep, %d lanes a vector: %.2f ns a member-step, and %.0f ms more at first; each "
      "member equals its single run\n",
      NativeLanes(), best[0] * per_step, (first - best[0]) * 1e3);
  for (const auto& [name, seconds, target] :
       {std::tuple("odeint", best[1], NativeLanes() >= 8 ? 14 : 8),
        std::tuple("JAX's vmap", jax, 3)}) {
    absl::PrintF("Lorenz sweep: %s %.2f ns; %.1fx its speed (at least %d: %s)\n", name,
                 seconds * per_step, seconds / best[0], target,
                 Verdict(seconds >= target * best[0]));
  }
}

}  // namespace hooke::benchmarks
