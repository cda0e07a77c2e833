#include <chrono>
#include <thread>

#include "absl/strings/str_replace.h"
#include "client/cli/browser.h"
#include "client/cli/commands.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/scene_input.h"
#include "client/cli/signals.h"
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

// Keeps a private viewer until Ctrl-C, or until its server fails.
absl::Status ServePrivately(const std::string& link, const Options& options, Connection& server) {
  constexpr std::chrono::milliseconds kPollInterval(200);
  const DeferInterrupt until_the_browsers_page_is_removed;
  Browser browser;
  if (const absl::Status opened = options.no_open ? absl::OkStatus() : browser.OpenSecretly(link);
      !opened.ok()) {
    Say("warning: no browser is opened: " + std::string(opened.message()));
  }
  Say("The viewer is at that address until you press Ctrl-C. It lets in whoever has the link.");
  while (!Interrupted()) {
    HOOKE_RETURN_IF_ERROR(
        server.Call<v1::LocateViewerResponse>(v1::LocateViewerRequest()).status());
    std::this_thread::sleep_for(kPollInterval);
  }
  return absl::CancelledError();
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
    url += (url.find('#') == std::string::npos ? "#/" : "/") + session + "?play";
  }
  HOOKE_RETURN_IF_ERROR(Print(Printable(url) + "\n"));
  if (options.server.empty()) return ServePrivately(url, options, server);
  if (!options.no_open) Browser::Open(url);
  return absl::OkStatus();
}

}  // namespace hooke::client
