#include "tests/benchmarks/bodies.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/benchmarks/measure.h"
#include "tests/benchmarks/peers/tumblers.h"

namespace hooke::benchmarks {
namespace {

constexpr double kDt = 0.01;
constexpr int64_t kSteps = 200;

std::shared_ptr<const Model> Tumbling(int count, const std::string& integrator) {
  return Build(absl::StrCat(
      "bodies:\n  - {name: b, count: ", count,
      ", mass: 1, inertia: [2 + sin(i)/2, 3, 4 + cos(i)/3], velocity: [1, 0, 0],\n"
      "     angular_velocity: [3*cos(i), 2, 3*sin(2*i)]}\nintegrator: {engine: compiled, ",
      integrator, "}\ntime: {until: ", kSteps * kDt, "}"));
}

double LargestDifference(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = 0;
  for (size_t k = 0; k < b.size(); ++k) largest = std::max(largest, std::abs(a.at(k) - b[k]));
  return largest;
}

}  // namespace

void TumblingBodies() {
  constexpr int kCount = 1000;
  const std::string rk4 = absl::StrCat("method: rk4, dt: ", kDt);
  std::unique_ptr<Simulation> many;
  const double set_up =
      Seconds([&] { Advance(*(many = Start(*Tumbling(10 * kCount, rk4))), Goal::Steps(8)); });

  std::vector<peers::Tumbler> bodies;
  std::vector<std::string> columns;
  for (int i = 0; i < kCount; ++i) {
    bodies.push_back(
        {{2 + std::sin(i) / 2, 3, 4 + std::cos(i) / 3}, {3 * std::cos(i), 2, 3 * std::sin(2 * i)}});
    for (const char* field : {"qw", "qx", "qy", "qz", "wx", "wy", "wz"})
      columns.push_back(absl::StrCat("b[", i, "].", field));
  }
  const std::vector<double> exact =
      Solve(*Tumbling(kCount, "method: dop853, rtol: 1e-13, atol: 1e-14"), columns);
  const double error = LargestDifference(Solve(*Tumbling(kCount, rk4), columns), exact);
  const std::unique_ptr<peers::Tumblers> peer = peers::NewMujocoTumblers(bodies, kDt);
  peer->Advance(kSteps);
  const double peer_error = LargestDifference(peer->Rotations(), exact);

  const std::unique_ptr<Simulation> few = Start(*Tumbling(kCount, rk4));
  const auto stepping = [](Simulation& simulation) {
    return [&simulation] { Advance(simulation, Goal::Steps(simulation.steps() + kSteps)); };
  };
  const auto best =
      BestSeconds(9, {stepping(*few), [&] { peer->Advance(kSteps); }, stepping(*many)});
  absl::PrintF(
      "1,000 bodies, rk4: %.1f us a step, error %.1e; MuJoCo %.0f us, error %.1e; %.1fx its speed "
      "(at least 5: %s)\n",
      best[0] / kSteps * 1e6, error, best[1] / kSteps * 1e6, peer_error, best[1] / best[0],
      Verdict(best[1] >= 5 * best[0] && error <= peer_error));
  absl::PrintF(
      "10,000 bodies: %.0f us a step, %.1fx the time (at most 12: %s); built and compiled in %.2f "
      "s (under 1: %s)\n",
      best[2] / kSteps * 1e6, best[2] / best[0], Verdict(best[2] <= 12 * best[0]), set_up,
      Verdict(set_up < 1));
}

}  // namespace hooke::benchmarks
