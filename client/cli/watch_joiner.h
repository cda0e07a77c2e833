// Joins the streams of a watch that lost its server, so that they read as one.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hooke/v1/session_service.pb.h"

namespace hooke::client {

// A new stream repeats the header and the present frame, and after a crash a playing session goes
// over its last second again. Those are left out.
class WatchJoiner {
 public:
  // Before each stream.
  void Restart() {
    rejoining_ = !row_.empty();
    pending_.Clear();
  }

  // Returns a message with a whole frame, or with none, or else null. Valid until the next call.
  const v1::WatchSessionResponse* Add(const v1::WatchSessionResponse& part) {
    if (pending_.has_session()) pending_.Clear();
    pending_.MergeFrom(part);
    if (!part.has_session()) return nullptr;
    if (pending_.samples().values().empty()) return &pending_;
    if (!row_.empty()) {
      pending_.mutable_samples()->clear_columns();
      pending_.mutable_samples()->clear_column_count();
    }
    if (rejoining_ && !pending_.revised() && WasShown()) {
      pending_.clear_samples();
      return &pending_;
    }
    rejoining_ = false;
    steps_ = part.session().steps();
    row_ = pending_.samples().values();
    return &pending_;
  }

 private:
  bool WasShown() const {
    const auto& row = pending_.samples().values();
    if (std::equal(row.begin(), row.end(), row_.begin(), row_.end())) return true;
    return pending_.session().state() == v1::SESSION_STATE_PLAYING &&
           pending_.session().steps() <= steps_;
  }

  v1::WatchSessionResponse pending_;
  bool rejoining_ = false;
  // Of the last frame that was shown.
  int64_t steps_ = 0;
  google::protobuf::RepeatedField<double> row_;
};

}  // namespace hooke::client
