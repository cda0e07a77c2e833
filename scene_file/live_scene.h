// What a session needs so that the viewer can draw it.
#pragma once

#include "hooke/v1/results.pb.h"
#include "hooke/v1/scene.pb.h"

namespace hooke::client {

// The `live_scene` that scene_service.proto describes. `model` is the description of `scene`.
v1::Scene LiveScene(v1::Scene scene, const v1::ModelDescription& model);

}  // namespace hooke::client
