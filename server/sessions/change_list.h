// Changes as the API and the store hold them.
#pragma once

#include <vector>

#include "core/integrate/simulation.h"
#include "hooke/v1/session_service.pb.h"

namespace hooke::server {

using ChangeList = google::protobuf::RepeatedPtrField<v1::Change>;

inline std::vector<Change> PlainChanges(const ChangeList& changes) {
  std::vector<Change> plain;
  plain.reserve(changes.size());
  for (const v1::Change& change : changes) {
    plain.push_back({change.name(), {change.values().begin(), change.values().end()}});
  }
  return plain;
}

}  // namespace hooke::server
