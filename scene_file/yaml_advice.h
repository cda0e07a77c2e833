// Explains YAML's traps in terms of what the author of a scene meant.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "scene_file/text_file.h"
#include "scene_file/yaml_node.h"

namespace hooke::client {

// Refuses a scalar that is valid YAML but cannot be what was meant: one that the brackets around it
// cut short at a `,` or `[`, or one in curly quotes.
absl::Status CheckScalar(const TextFile& file, const YamlNode& scalar, bool in_brackets);

// The error for a parser that gave up at `offset` with `complaint`. `parsed` is where the last node
// that it gave starts, and `open_bracket` where the innermost bracket that was still open stands.
absl::Status SyntaxError(const TextFile& file, size_t offset, const std::string& complaint,
                         size_t parsed, std::optional<size_t> open_bracket);

}  // namespace hooke::client
