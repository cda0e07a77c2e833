#include "server/store/migration/scene_upgrade.h"

#include <array>

#include "google/protobuf/unknown_field_set.h"

namespace hooke::server {
namespace {

// The field is reserved, so it arrives as an unknown one.
void DropEdition(v1::Scene& scene) {
  constexpr int kEditionField = 14;
  if (!scene.has_integrator()) return;
  v1::Integrator& integrator = *scene.mutable_integrator();
  v1::Integrator::GetReflection()->MutableUnknownFields(&integrator)->DeleteByNumber(kEditionField);
  if (integrator.ByteSizeLong() == 0) scene.clear_integrator();
}

// In order. A change to what a scene means, such as a new default, adds its rewrite here.
constexpr std::array kRewrites = {DropEdition};

}  // namespace

void UpgradeScene(v1::Scene& scene) {
  for (const auto rewrite : kRewrites) rewrite(scene);
}

}  // namespace hooke::server
