// Rewrites a scene that format 1 or 2 stored, so that it means under format 3 what it meant.
#pragma once

#include "hooke/v1/scene.pb.h"

namespace hooke::server {

// The migration of a SQLite store and the reader of NATS's records both call it. It may fill in old
// defaults, so never give it a scene of format 3.
void UpgradeScene(v1::Scene& scene);

}  // namespace hooke::server
