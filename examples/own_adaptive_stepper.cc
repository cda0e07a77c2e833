// An adaptive method of your own: Bogacki and Shampine's pair of orders 3 and 2, on y' = -2ty².
// Its memory is the rate at the start of a step, which is the last stage of the step before (FSAL).
#include <algorithm>
#include <cstdio>
#include <memory>
#include <vector>

#include "core/integrate/stepper.h"
#include "core/model/model.h"

namespace {

class BogackiShampine final : public hooke::Stepper {
 public:
  explicit BogackiShampine(const hooke::System& system)
      : f_(system), n_(f_.size()), k2_(n_), k3_(n_), error_(n_) {}

  int64_t memory_size() const override { return static_cast<int64_t>(n_); }

  void Start(const hooke::Step& step, double* z) override { f_(step, step.t, z, z + n_); }

  hooke::Trial Try(const hooke::Step& step, double* z, double* next) override {
    const double h = step.h;
    const double* k1 = z + n_;
    double* k4 = next + n_;
    for (size_t i = 0; i < n_; ++i) next[i] = z[i] + h / 2 * k1[i];
    f_(step, step.t + h / 2, next, k2_.data());
    for (size_t i = 0; i < n_; ++i) next[i] = z[i] + 3 * h / 4 * k2_[i];
    f_(step, step.t + 3 * h / 4, next, k3_.data());
    for (size_t i = 0; i < n_; ++i) next[i] = z[i] + h * (2 * k1[i] + 3 * k2_[i] + 4 * k3_[i]) / 9;
    f_(step, step.end, next, k4);
    for (size_t i = 0; i < n_; ++i)
      error_[i] = h * (-5 * k1[i] + 6 * k2_[i] + 8 * k3_[i] - 9 * k4[i]) / 72;
    work_.evaluations += 3;
    return {.squared_error = hooke::SquaredError(step, {z, n_}, {next, n_}, error_),
            .error_order = 3};
  }

  void Interpolate(const hooke::Step& step, const double* z, const double* next,
                   hooke::Interpolant& result) override {
    result.SetHermite(step.h, {z, n_}, {z + n_, n_}, {next, n_}, {next + n_, n_});
  }

 private:
  hooke::RightHandSide f_;
  size_t n_;
  std::vector<double> k2_, k3_, error_;
};

absl::Status Run() {
  hooke::v1::Scene scene;
  scene.add_equations("y' = -2*t*y^2");
  hooke::v1::Assignment& start = *scene.add_initial();
  start.set_name("y");
  start.set_value("1");
  scene.mutable_integrator()->set_method("bs3");
  scene.mutable_time()->set_until("3");
  scene.mutable_time()->set_every("1");

  const hooke::Method method{.name = "bs3",
                             .order = 3,
                             .adaptive = true,
                             .make = [](const hooke::System& system, double /*rtol*/) {
                               return std::make_unique<BogackiShampine>(system);
                             }};
  const auto model = hooke::Model::Build(scene, {}, {method});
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
