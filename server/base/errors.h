// The statuses that the server itself raises. The core's are in core/base/input_error.h.
#pragma once

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "hooke/v1/errors.pb.h"

namespace hooke::server {

// INVALID_ARGUMENT for a field of the request outside its scene. `cause` does not repeat `field`.
absl::Status RequestError(std::string_view field, std::string_view cause);

// `status`, blamed on a field of the request if it is INVALID_ARGUMENT, and otherwise unchanged.
absl::Status BlameRequestField(std::string_view field, const absl::Status& status);

// `status`, marked as arising from the scene at `index` of a batch.
absl::Status InBatch(size_t index, absl::Status status);

// What a caller is told about `status`, which is not OK. It is small enough for a trailer.
v1::ErrorTrailer DescribeError(const absl::Status& status);

}  // namespace hooke::server
