#include <mujoco/mujoco.h>

#include <stdexcept>

#include "tests/benchmarks/peers/tumblers.h"

namespace hooke::peers {
namespace {

class MujocoTumblers final : public Tumblers {
 public:
  MujocoTumblers(const std::vector<Tumbler>& bodies, double dt) {
    const std::unique_ptr<mjSpec, decltype(&mj_deleteSpec)> spec(mj_makeSpec(), mj_deleteSpec);
    spec->option.timestep = dt;
    spec->option.integrator = mjINT_RK4;
    spec->option.gravity[2] = 0;
    spec->option.jacobian = mjJAC_SPARSE;
    spec->option.disableflags =
        mjDSBL_CONSTRAINT | mjDSBL_CONTACT | mjDSBL_SENSOR | mjDSBL_ACTUATION;
    for (const Tumbler& each : bodies) {
      mjsBody* body = mjs_addBody(mjs_findBody(spec.get(), "world"), nullptr);
      body->mass = 1;
      body->explicitinertial = 1;
      std::fill_n(body->ipos, 3, 0);
      std::copy(each.inertia.begin(), each.inertia.end(), body->inertia);
      mjs_addFreeJoint(body);
    }
    model_.reset(mj_compile(spec.get(), nullptr));
    if (!model_) throw std::runtime_error(mjs_getError(spec.get()));
    data_.reset(mj_makeData(model_.get()));
    for (size_t k = 0; k < bodies.size(); ++k) {
      data_->qvel[6 * k] = 1;
      std::copy(bodies[k].spin.begin(), bodies[k].spin.end(), data_->qvel + 6 * k + 3);
    }
  }

  void Advance(int64_t steps) override {
    for (int64_t k = 0; k < steps; ++k) mj_step(model_.get(), data_.get());
  }

  std::vector<double> Rotations() override {
    std::vector<double> values;
    for (ptrdiff_t k = 0; k < model_->njnt; ++k) {
      values.insert(values.end(), data_->qpos + 7 * k + 3, data_->qpos + 7 * k + 7);
      values.insert(values.end(), data_->qvel + 6 * k + 3, data_->qvel + 6 * k + 6);
    }
    return values;
  }

 private:
  std::unique_ptr<mjModel, decltype(&mj_deleteModel)> model_{nullptr, mj_deleteModel};
  std::unique_ptr<mjData, decltype(&mj_deleteData)> data_{nullptr, mj_deleteData};
};

}  // namespace

std::unique_ptr<Tumblers> NewMujocoTumblers(const std::vector<Tumbler>& bodies, double dt) {
  return std::make_unique<MujocoTumblers>(bodies, dt);
}

}  // namespace hooke::peers
