#include <BulletSoftBody/btSoftBodyHelpers.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <BulletSoftBody/btSoftRigidDynamicsWorld.h>
#include <btBulletDynamicsCommon.h>

#include "tests/benchmarks/peers/ropes.h"

namespace hooke::peers {
namespace {

class Bullet final : public RopeEngine {
 public:
  Bullet(const Rope& rope, int substeps, int iterations)
      : dispatcher_(&configuration_),
        world_(&dispatcher_, &broadphase_, &solver_, &configuration_),
        substeps_(substeps),
        dt_(rope.frame / substeps) {
    btSoftBodyWorldInfo& info = world_.getWorldInfo();
    info.m_gravity = {0, 0, -rope.gravity};
    info.air_density = 0;
    body_.reset(
        btSoftBodyHelpers::CreateRope(info, {0, 0, 0}, {rope.length, 0, 0}, rope.particles - 2, 0));
    body_->setTotalMass(rope.mass);
    for (const int held : {0, 1}) body_->setMass(held, 0);
    body_->m_cfg.piterations = iterations;
    body_->m_cfg.collisions = 0;
    world_.addSoftBody(body_.get());
  }
  ~Bullet() override { world_.removeSoftBody(body_.get()); }

  void Frame() override {
    for (int k = 0; k < substeps_; ++k) world_.stepSimulation(dt_, 0);
  }

  double Length() const override {
    const auto& nodes = body_->m_nodes;
    double length = 0;
    for (int k = 1; k < nodes.size(); ++k) length += nodes[k].m_x.distance(nodes[k - 1].m_x);
    return length;
  }

 private:
  btSoftBodyRigidBodyCollisionConfiguration configuration_;
  btCollisionDispatcher dispatcher_;
  btDbvtBroadphase broadphase_;
  btSequentialImpulseConstraintSolver solver_;
  btSoftRigidDynamicsWorld world_;
  std::unique_ptr<btSoftBody> body_;
  int substeps_;
  double dt_;
};

}  // namespace

std::unique_ptr<RopeEngine> BulletRope(const Rope& rope, int substeps, int iterations) {
  return std::make_unique<Bullet>(rope, substeps, iterations);
}

}  // namespace hooke::peers
