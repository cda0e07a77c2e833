// Writes a run's frames as ParaView opens them: a collection that lists a PolyData file for each.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "client/picture/figure.h"

namespace hooke::client {

class VtkFrames {
 public:
  // The frames of `NAME.pvd` go in the folder `NAME_frames` beside it.
  explicit VtkFrames(std::filesystem::path collection);

  // Writes the next frame. ABORTED if that fails.
  absl::Status Add(double time, const Mesh& mesh);

  // Writes the collection of the frames so far. ABORTED if that fails.
  absl::Status Finish() const;

 private:
  std::filesystem::path collection_;
  std::filesystem::path folder_;
  std::string entries_;
  size_t count_ = 0;
};

}  // namespace hooke::client
