#include "tests/benchmarks/gradients.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/optimize/optimization.h"
#include "tests/benchmarks/measure.h"

namespace hooke::benchmarks {
namespace {

constexpr const char* kTriangle = HOOKE_SOURCES "/examples/triangle.yaml";

v1::Gradient GradientOf(const std::shared_ptr<const Model>& model) {
  const std::unique_ptr<GradientRun> run = GradientRun::Start(model).value();
  while (!run->Advance(Slice::For(std::chrono::milliseconds(5))).value()) {
  }
  return run->Result();
}

std::vector<double> Peer(const std::string& task) {
  return RunPeer("JAX_PYTHON", "triangle.py", {task});
}

double CostIn(const std::string& json) { return std::stod(json.substr(json.find(':') + 1)); }

}  // namespace

void TriangleGradient() {
  std::ostringstream text;
  text << std::ifstream(kTriangle).rdbuf();
  const auto model = Build(text.str());
  const v1::Gradient own = GradientOf(model);
  const auto own_seconds = [&] { return BestSeconds(3000, {[&] { GradientOf(model); }})[0]; };
  for (const auto& [peer, name, target] :
       {std::tuple("jax", "jitted JAX", 30), std::tuple("casadi", "CasADi compiled to C", 4)}) {
    double best = own_seconds();
    double peer_best = 1;
    for (int round = 0; round < 3; ++round) {
      const std::vector<double> theirs = Peer(peer);
      bool same = std::abs(theirs.at(1) - own.cost()) < 1e-12;
      for (int k = 0; k < 3; ++k)
        same &= std::abs(theirs.at(2 + k) - own.gradient(0).values(k)) < 1e-12;
      if (!same) throw std::runtime_error(absl::StrCat("hooke and ", name, " disagree"));
      peer_best = std::min(peer_best, theirs[0]);
      best = std::min(best, own_seconds());
    }
    absl::PrintF(
        "Triangle, cost and gradient: %.0f us; %s %.0f us; %.1fx its speed (at least %d: %s)\n",
        best * 1e6, name, peer_best * 1e6, peer_best / best, target,
        Verdict(peer_best >= target * best));
  }
}

void TriangleColdStart() {
  unsetenv("HOOKE_SERVER");
  double cost = 0;
  double peer_cost = 0;
  const auto best = BestSeconds(
      7,
      {[&] {
         cost = CostIn(RunCommand({HOOKE_CLI, "optimize", kTriangle, "--format", "json"}).printed);
       },
       [&] { peer_cost = Peer("optimize").at(0); }});
  if (!(std::max(cost, peer_cost) < 1e-18)) throw std::runtime_error("the optimum was not reached");
  absl::PrintF(
      "Triangle, cold start to its optimum: %.0f ms; a JAX script %.0f ms; %.1fx its speed (at "
      "least 10: %s)\n",
      best[0] * 1e3, best[1] * 1e3, best[1] / best[0], Verdict(best[1] >= 10 * best[0]));
}

void ManyParameters() {
  const std::string pendulum =
      "initial: {x: 1}\ntime: {until: 10}\noptimize: {vary: [w], minimize: x^2 + x'^2}\n";
  const std::vector<std::pair<std::string, std::string>> scenes = {
      {"knots",
       "parameters:\n  w[i]: sin(i/100) for i in 0..9999\ntables: {u: {from: 0, to: 10, y: w}}\n"
       "equations: [x'' = u(t) - sin(x)]\nintegrator: {dt: 1e-4}\n" +
           pendulum},
      {"weights",
       "networks: {w: {inputs: [x, x'], layers: [98, 98, 1]}}\nequations: [x'' = w - "
       "sin(x)]\nintegrator: {dt: 0.01}\n" +
           pendulum},
      {"stiffnesses",
       "parameters:\n  w[i]: 1 + sin(i)/9 for i in 0..9999\nequations: |\n"
       "  u[i]'' = w[i]*(u[i+1] - u[i]) - w[i-1]*(u[i] - u[i-1]) for i in 1..9999\n  u[0] = 0\n  "
       "u[10000] = 0\n"
       "initial:\n  u[i]: sin(i/20)\nintegrator: {dt: 0.1}\ntime: {until: 100}\n"
       "optimize: {vary: [w], minimize: \"sum(u[i]^2 for i in 1..9999)\"}"}};
  for (const auto& [name, scene] : scenes) {
    const auto model = Build(scene);
    const int count = GradientOf(model).gradient(0).values_size();
    const auto best = BestSeconds(
        15, {[&] { Advance(*Start(*model), Goal::End()); }, [&] { GradientOf(model); }});
    absl::PrintF("Gradient by %d %s: %.1f ms; one simulation %.1f ms; %.1fx (at most 6: %s)\n",
                 count, name, best[1] * 1e3, best[0] * 1e3, best[1] / best[0],
                 Verdict(best[1] <= 6 * best[0]));
  }
}

void LongGradient() {
  unsetenv("HOOKE_SERVER");
  Finished finished;
  const double seconds = Seconds([&] {
    finished =
        RunCommand({HOOKE_CLI, "gradient", kTriangle, "--dt", "1.024e-7", "--format", "json"});
  });
  if (finished.printed.find("adjoint") == std::string::npos)
    throw std::runtime_error("the long gradient was not taken by the adjoint");
  absl::PrintF(
      "Triangle, gradient over 10,000,000 steps: %.2f s, and %.0f MB in the whole server (under "
      "100: %s)\n",
      seconds, finished.peak_bytes / 1e6, Verdict(finished.peak_bytes < 100e6));
}

}  // namespace hooke::benchmarks
