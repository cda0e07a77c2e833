#pragma once

#include <memory>

#include "core/base/status_macros.h"
#include "core/model/model.h"
#include "server/base/memory.h"

namespace hooke::server {

// Model::Build, unless the server's memory is at its limit.
inline absl::StatusOr<std::shared_ptr<const Model>> BuildModel(const v1::Scene& scene,
                                                               const Limits& limits) {
  HOOKE_RETURN_IF_ERROR(CheckMemory());
  return Model::Build(scene, limits);
}

}  // namespace hooke::server
