// Scenes for the reader's tests.
#pragma once

#include <string>

#include "scene_file/scene_file.h"

namespace hooke::client {

inline absl::StatusOr<SceneFile> ParseScene(const std::string& text) {
  return SceneFile::Parse({.name = "s.yaml", .text = text}, "");
}

// The scene in Protocol Buffers' text format, or else the error.
inline std::string Summary(const absl::StatusOr<SceneFile>& file) {
  return file.ok() ? file->scene().ShortDebugString() : std::string(file.status().message());
}

}  // namespace hooke::client
