#pragma once

namespace hooke::server {

// What a write survives once it has returned.
enum class Durability {
  kProcessDeath,  // Quick: for progress that can be made again.
  kPowerLoss,     // For whatever a caller is told has happened.
};

}  // namespace hooke::server
