// Parses YAML, and so JSON, into nodes that remember their places.
#pragma once

#include <deque>

#include "absl/status/statusor.h"
#include "scene_file/text_file.h"
#include "scene_file/yaml_node.h"

namespace hooke::client {

// Immutable. Its nodes stay where they are when it is moved.
class YamlDocument {
 public:
  // INVALID_ARGUMENT, placed in `file`, for bad syntax, for more than one document, and past the
  // limits on nesting and on what aliases expand to. So it is safe to recurse through the result.
  static absl::StatusOr<YamlDocument> Parse(const TextFile& file);

  YamlDocument(YamlDocument&&) = default;
  YamlDocument& operator=(YamlDocument&&) = default;

  // A null for a file that holds nothing but comments.
  const YamlNode& root() const { return nodes_.front(); }

 private:
  YamlDocument() = default;

  std::deque<YamlNode> nodes_;
};

}  // namespace hooke::client
