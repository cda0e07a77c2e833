// What readers see of a session.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hooke/v1/session_service.pb.h"
#include "server/base/sample_sender.h"

namespace hooke::server {

// A session at one instant. Immutable once shared, so readers never touch the simulation.
struct Frame {
  v1::Session session;
  std::shared_ptr<const std::vector<std::string>> columns;
  std::vector<double> row;
  // The warnings since the session was loaded, up to a limit. Each list extends the one before.
  std::shared_ptr<const std::vector<std::string>> warnings;
  // Rises by one with each new row.
  int64_t sequence = 0;
  // Rises when a row does not follow from the one before by advancing.
  int64_t revision = 0;
};

using SharedFrame = std::shared_ptr<const Frame>;

// One reader's table of a session's frames, narrowed to the columns that it asked for.
class FrameTable {
 public:
  // INVALID_ARGUMENT, for the field `columns`, if a pattern matches nothing.
  static absl::StatusOr<FrameTable> Select(
      const Frame& frame, const google::protobuf::RepeatedPtrField<std::string>& patterns);

  // The row of `frame`, after the header if it is the first. Valid until the next call, and while
  // `frame` is.
  SampleCutter Add(const Frame& frame);

 private:
  std::vector<size_t> indices_;  // Empty for all.
  std::vector<std::string> header_;
  std::vector<double> row_;
  bool started_ = false;
};

}  // namespace hooke::server
