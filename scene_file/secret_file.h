// Files of tokens, keys and certificates, for the client and the server.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace hooke::client {

// What becomes of a file that is neither UTF-16 nor UTF-32.
enum class NarrowText : uint8_t { kDecoded, kAsWritten };

// The text of the file that `flag` names, as by DecodeText. INVALID_ARGUMENT if that fails. The
// path stays out of the error, since it may be a secret that was given in the wrong place.
absl::StatusOr<std::string> ReadSecretFile(const std::string& flag, const std::string& path,
                                           NarrowText narrow = NarrowText::kDecoded);

}  // namespace hooke::client
