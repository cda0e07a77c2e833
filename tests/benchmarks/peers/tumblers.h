// Free rigid bodies under another library.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace hooke::peers {

// Of unit mass, and moving along x at unit speed.
struct Tumbler {
  std::array<double, 3> inertia, spin;
};

class Tumblers {
 public:
  virtual ~Tumblers() = default;

  virtual void Advance(int64_t steps) = 0;
  // The quaternion and then the spin of each.
  virtual std::vector<double> Rotations() = 0;
};

// With RK4, and without the search for contacts and the solver of constraints.
std::unique_ptr<Tumblers> NewMujocoTumblers(const std::vector<Tumbler>& bodies, double dt);

}  // namespace hooke::peers
