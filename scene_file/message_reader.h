// Reads YAML into any message, by its descriptor and its `spelling` options alone.
#pragma once

#include <google/protobuf/message.h>

#include "absl/status/statusor.h"
#include "scene_file/source_map.h"
#include "scene_file/text_file.h"
#include "scene_file/yaml_document.h"

namespace hooke::client {

// Where a message came from.
struct Provenance {
  YamlDocument document;
  SourceMap map;
};

// Fills the empty `message` from `file`. Besides the spellings that the options allow, it takes
// that of Protocol Buffers' JSON, one value in place of a list of one, `null` for a field that is
// left out, and YAML's `<<` merge key. Errors are INVALID_ARGUMENT, placed in `file`.
absl::StatusOr<Provenance> ReadMessage(const TextFile& file, google::protobuf::Message& message);

}  // namespace hooke::client
