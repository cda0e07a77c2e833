// A saved run as bytes: the message hooke.store.v1.Checkpoint.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/integrate/run/portable_state.h"
#include "core/integrate/run/run.h"

namespace hooke {

struct Checkpoint {
  std::string method;
  std::optional<PortableState> portable;  // None if the run had not started.
  std::string snapshot;                   // The private part. Empty if another build wrote it.
  std::string failure;                    // Why the run cannot go on, if it cannot.
};

std::string Encode(const Checkpoint& checkpoint, const Run& run);

// `run` must not have started, and gives the values of what has no name. DATA_LOSS if the bytes are
// damaged or belong to another scene, and FAILED_PRECONDITION if a later release wrote them.
absl::StatusOr<Checkpoint> Decode(const std::string& saved, const Run& run);

// Whether the bytes carry the stamp of this build, on this family of processors.
bool HasThisBuildsStamp(const std::string& saved);

// The error for a saved state that does not fit its scene.
absl::Status ForeignState();

}  // namespace hooke
