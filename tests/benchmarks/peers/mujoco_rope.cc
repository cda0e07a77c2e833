#include <mujoco/mujoco.h>

#include <array>
#include <stdexcept>

#include "absl/strings/str_format.h"
#include "tests/benchmarks/peers/ropes.h"

namespace hooke::peers {
namespace {

class Mujoco final : public RopeEngine {
 public:
  Mujoco(const Rope& rope, int substeps, const std::string& solver) : substeps_(substeps) {
    const double dt = rope.frame / substeps;
    // The stiffest constraint that its manual allows: a time constant of two steps.
    const std::string xml = absl::StrFormat(
        R"(<mujoco><size memory="200M"/>
             <option timestep="%.17g" gravity="0 0 %g" solver="%s" jacobian="sparse"><flag contact="disable"/></option>
             <worldbody><flexcomp name="rope" type="grid" dim="1" count="%d 1 1" spacing="%.17g 1 1" mass="%g" radius="1e-4">
               <edge equality="true" solref="%.17g 1" solimp="0.9999 0.9999 0.001"/>
               <contact contype="0" conaffinity="0" selfcollide="none"/><pin id="0 1"/>
             </flexcomp></worldbody></mujoco>)",
        dt, -rope.gravity, solver, rope.particles, rope.length / (rope.particles - 1), rope.mass,
        2 * dt);
    std::array<char, 1000> error = {};
    const std::unique_ptr<mjSpec, decltype(&mj_deleteSpec)> spec(
        mj_parseXMLString(xml.c_str(), nullptr, error.data(), error.size()), mj_deleteSpec);
    if (!spec) throw std::runtime_error(error.data());
    model_.reset(mj_compile(spec.get(), nullptr));
    if (!model_) throw std::runtime_error(mjs_getError(spec.get()));
    data_.reset(mj_makeData(model_.get()));
  }

  void Frame() override {
    for (int k = 0; k < substeps_; ++k) mj_step(model_.get(), data_.get());
  }

  double Length() const override {
    // It starts over after a blow-up, which must not pass for a rope that kept its length.
    if (data_->warning[mjWARN_BADQACC].number > 0) return 0;
    double length = 0;
    for (int k = 0; k < model_->nflexedge; ++k) length += data_->flexedge_length[k];
    return length;
  }

 private:
  int substeps_;
  std::unique_ptr<mjModel, decltype(&mj_deleteModel)> model_{nullptr, mj_deleteModel};
  std::unique_ptr<mjData, decltype(&mj_deleteData)> data_{nullptr, mj_deleteData};
};

}  // namespace

std::unique_ptr<RopeEngine> MujocoRope(const Rope& rope, int substeps, const std::string& solver) {
  mju_user_warning = [](const char* /*message*/) {};  // Otherwise it writes a log file.
  return std::make_unique<Mujoco>(rope, substeps, solver);
}

}  // namespace hooke::peers
