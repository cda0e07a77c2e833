// A method of your own through the C++ interface: Ralston's of second order, on a bouncing ball.
// The scene names it like any other, and it gets events and sampling without knowing of them.
#include <cstdio>
#include <vector>

#include "core/integrate/methods.h"
#include "core/model/model.h"

namespace {

void RalstonStep(const hooke::RatesFunction& f, double t, double h, std::span<const double> y,
                 std::span<double> next) {
  std::vector<double> k1(y.size());
  std::vector<double> k2(y.size());
  f(t, y, k1);
  for (size_t i = 0; i < y.size(); ++i) next[i] = y[i] + 2 * h / 3 * k1[i];
  f(t + 2 * h / 3, next, k2);
  for (size_t i = 0; i < y.size(); ++i) next[i] = y[i] + h * (k1[i] + 3 * k2[i]) / 4;
}

void Fill(hooke::v1::Assignment* assignment, const char* name, const char* value) {
  assignment->set_name(name);
  assignment->set_value(value);
}

absl::Status Run() {
  hooke::v1::Scene scene;
  scene.add_equations("y'' = -2");
  Fill(scene.add_initial(), "y", "1");
  hooke::v1::Event& bounce = *scene.add_events();
  bounce.set_when("y < 0");
  Fill(bounce.add_set(), "y'", "-y'/2");
  scene.mutable_integrator()->set_method("ralston");
  scene.mutable_integrator()->set_dt("0.07");
  scene.mutable_time()->set_until("1.5");
  scene.mutable_time()->set_every("0.25");

  const auto model =
      hooke::Model::Build(scene, {}, {hooke::FunctionMethod("ralston", 2, RalstonStep)});
  if (!model.ok()) return model.status();
  const auto run = (*model)->StartRun();
  if (!run.ok()) return run.status();
  std::vector<double> rows;
  const auto progress = (*run)->Advance(hooke::Goal::End(), hooke::Slice(), &rows);
  for (size_t at = 0; at < rows.size(); at += (*run)->row_size())
    std::printf("t = %.2f  y = %.6f\n", rows[at], rows[at + 1]);
  return progress.status();
}

}  // namespace

int main() {
  const absl::Status status = Run();
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
