// Lends the scene reader to another process. See proto/hooke/pipe/v1/scene_pipe.proto.
#pragma once

#include <string_view>

namespace hooke::client {

inline constexpr std::string_view kScenePipeFlag = "--scene-pipe";

// Answers the requests on standard input until it ends, and returns the exit status.
int ServeScenePipe();

}  // namespace hooke::client
