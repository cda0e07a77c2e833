#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "absl/strings/str_replace.h"
#include "client/cli/commands.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/scene_input.h"
#include "hooke/v1/scene_service.pb.h"
#include "hooke/v1/session_service.pb.h"
#include "hooke/v1/simulation_service.pb.h"
#include "scene_file/live_scene.h"

namespace hooke::client {
namespace {

// A server that listens on every address is reached by the name that this client used for it.
std::string ReachableUrl(const std::string& url, std::string server) {
  if (server.starts_with("tls://")) server.erase(0, server.find("//") + 2);
  const bool local = server.empty() || server.starts_with("unix:");
  const std::string host = "//" + (local ? "localhost" : server.substr(0, server.rfind(':'))) + ":";
  return absl::StrReplaceAll(url, {{"//0.0.0.0:", host}, {"//[::]:", host}});
}

// Returns the new session's name.
absl::StatusOr<std::string> CreateLiveSession(const Options& options, Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(SceneFile file, LoadScene(options.scenes.front(), options));
  v1::CheckRequest check;
  v1::Scene& scene = *check.mutable_scene();
  scene.Swap(&file.scene());
  const auto checked = server.Call<v1::CheckResponse>(check);
  if (!checked.ok()) return PlaceError(checked.status(), {&file, 1});
  scene.set_source_text(file.text());
  if (!options.settings.empty() || !options.overrides.empty()) {
    HOOKE_ASSIGN_OR_RETURN(*scene.mutable_source_text(), SpellScene(scene));
  }
  scene.set_name(TitleOf(scene, options.scenes.front()));
  v1::CreateSessionRequest request;
  *request.mutable_scene() = LiveScene(std::move(scene), checked->model());
  const auto created = server.Call<v1::CreateSessionResponse>(request);
  if (!created.ok()) return PlaceError(created.status(), {&file, 1});
  Warn(created->warnings());
  return created->session().name();
}

// The address is printed anyway, so it is no error if there is no browser.
void OpenBrowser(std::string url) {
  const char* chosen = std::getenv("BROWSER");
  if (chosen == nullptr && std::getenv("DISPLAY") == nullptr &&
      std::getenv("WAYLAND_DISPLAY") == nullptr) {
    return;
  }
  std::string program = chosen != nullptr ? chosen : "xdg-open";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  // In a process group of its own, it outlives Ctrl-C.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const std::array<char*, 3> arguments = {program.data(), url.data(), nullptr};
  posix_spawnp(nullptr, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
}

}  // namespace

absl::Status ViewScene(const Options& options, Connection& server) {
  const v1::LocateViewerRequest locate;
  HOOKE_ASSIGN_OR_RETURN(const auto viewer, server.Call<v1::LocateViewerResponse>(locate));
  // Nothing else that a server may answer is handed to the desktop to open.
  if (!viewer.url().starts_with("http://") && !viewer.url().starts_with("https://")) {
    return absl::UnavailableError("the server at " + options.server +
                                  " offers no viewer: start it with `--http HOST:PORT`");
  }
  std::string url = ReachableUrl(viewer.url(), options.server);
  if (!options.scenes.empty()) {
    HOOKE_ASSIGN_OR_RETURN(const std::string session, CreateLiveSession(options, server));
    url += "#/" + session + "?play";
  }
  HOOKE_RETURN_IF_ERROR(Print(url + "\n"));
  if (!options.no_open) OpenBrowser(url);
  if (!options.server.empty()) return absl::OkStatus();
  Say("The viewer is at that address until you press Ctrl-C.");
  while (true) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    HOOKE_RETURN_IF_ERROR(server.Call<v1::LocateViewerResponse>(locate).status());
  }
}

}  // namespace hooke::client
