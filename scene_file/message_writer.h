// Writes a changed message back into the text that it was read from.
#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "absl/status/statusor.h"
#include "scene_file/text_file.h"

namespace hooke::client {

struct Rewritten {
  // ReadMessage gives exactly the wanted message from it. JSON stays JSON.
  TextFile file;
  // False if edits alone could not give that, as when a changed value has aliases. The message was
  // then spelled afresh, without comments.
  bool kept_layout;
};

// Edits the values in `original` that differ from those in `wanted`, and leaves the rest of the
// text as it is. Fails as ReadMessage does on `original`.
absl::StatusOr<Rewritten> RewriteMessage(const TextFile& original,
                                         const google::protobuf::Message& wanted);

}  // namespace hooke::client
