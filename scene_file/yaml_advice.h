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

// Why the parser gave up, in its own words, and at which part of the file.
struct Complaint {
  std::string text;
  size_t begin = 0;
  size_t end = 0;
};

// `text` with spaces for the tabs on blank lines and before comments, which the parser would take
// for indentation.
std::string WithoutIdleTabs(std::string text);

// If `complaint` is of a comment with no space before it, as in `[1]# one`, puts spaces in its
// place and returns true.
bool BlankTouchingComment(const Complaint& complaint, std::string& text);

// Refuses a scalar without quotes that is valid YAML but cannot be what was meant: one that the
// brackets around it cut short at a `,` or `[`, or one in curly quotes.
absl::Status CheckPlainScalar(const TextFile& file, const YamlNode& scalar, bool in_brackets);

// The error for a `complaint`. `parsed` is where the last token that the parser gave ends, and
// `open_bracket` where the innermost bracket that was still open stands.
absl::Status SyntaxError(const TextFile& file, const Complaint& complaint, size_t parsed,
                         std::optional<size_t> open_bracket);

}  // namespace hooke::client
