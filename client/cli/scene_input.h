// A scene as the command line gives it: a file, and the flags that change it.
#pragma once

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/connection.h"
#include "client/cli/options.h"
#include "core/base/status_macros.h"
#include "scene_file/scene_file.h"

namespace hooke::client {

// Reads the scene at `path`, and applies `--set` and the other overrides to it.
absl::StatusOr<SceneFile> LoadScene(const std::string& path, const Options& options);

// The scene's name, or else that of its file at `path`.
std::string TitleOf(const v1::Scene& scene, const std::string& path);

// The scene of `file` at one point of a grid, given as `NAME=VALUE` settings, which are added to
// its name. `file` then blames `--vary` for those fields.
absl::StatusOr<v1::Scene> VariedScene(SceneFile& file, const std::vector<std::string>& point);

// If the server found fault with one of the `scenes` that a call sent, the error placed in its file
// or blamed on a flag. Otherwise `status` itself.
// The call sent `copies` of each, one after another.
absl::Status PlaceError(const absl::Status& status, std::span<const SceneFile> scenes,
                        size_t copies = 1);

// `status`, as an error in the argument `origin`.
absl::Status BlameArgument(const std::string& origin, const absl::Status& status);

// If the server found fault with a field of the request outside its scene, the error blamed on the
// flag or the arguments that gave it. Otherwise `status` itself.
absl::Status BlameFlag(const absl::Status& status, const Options& options);

// Loads the one scene of `options` into `request`, makes the call, and places any error.
template <typename Response, typename Request>
absl::StatusOr<Response> CallWithScene(Request request, const Options& options,
                                       Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(SceneFile file, LoadScene(options.scenes.front(), options));
  request.mutable_scene()->Swap(&file.scene());
  absl::StatusOr<Response> response = server.Call<Response>(request);
  if (!response.ok()) return PlaceError(response.status(), {&file, 1});
  return response;
}

}  // namespace hooke::client
