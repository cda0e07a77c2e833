#include "server/scenes/scene_handlers.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "scene_file/live_scene.h"
#include "scene_file/overrides.h"
#include "scene_file/scene_file.h"
#include "server/base/errors.h"
#include "server/base/log.h"
#include "server/scenes/shared_folder.h"
#include "server/simulation/simulation_handlers.h"

namespace hooke::server {
namespace {

namespace fs = std::filesystem;
using client::SceneFile;
using client::TextFile;

constexpr size_t kMostTextMebibytes = 16;

absl::Status CheckTextSize(const char* field, size_t bytes) {
  if (bytes <= kMostTextMebibytes << 20) return absl::OkStatus();
  return RequestError(field, absl::StrCat("it is past the limit of ", kMostTextMebibytes, " MiB"));
}

absl::StatusOr<TextFile> Attachment(const v1::ReadSceneRequest& request, const std::string& name) {
  for (const std::string& wanted : {name, fs::path(name).filename().string()}) {
    for (const v1::SceneAttachment& file : request.attachments()) {
      if (file.name() == wanted) return client::DecodeText(file.name(), file.content());
    }
  }
  return absl::InvalidArgumentError(Quoted(name) + " is not among the files attached to the scene");
}

// Takes apart what TextFile::ErrorAt put together. The scene's own file has an empty name.
v1::SceneProblem ProblemOf(const absl::Status& status, const v1::ReadSceneRequest& request) {
  v1::SceneProblem problem;
  problem.set_line(1);
  problem.set_column(1);
  absl::string_view message = status.message();
  if (client::IsPlacedInFile(status)) {
    for (const v1::SceneAttachment& file : request.attachments()) {
      if (file.name().size() > problem.file().size() &&
          absl::StartsWith(message, file.name() + ":")) {
        problem.set_file(file.name());
      }
    }
    const std::vector<absl::string_view> parts =
        absl::StrSplit(message.substr(problem.file().size() + 1), absl::MaxSplits(':', 2));
    int64_t line = 0;
    int64_t column = 0;
    if (parts.size() == 3 && absl::SimpleAtoi(parts[0], &line) &&
        absl::SimpleAtoi(parts[1], &column)) {
      problem.set_line(line);
      problem.set_column(column);
      message = absl::StripPrefix(parts[2], " ");
    }
    if (absl::EndsWith(message, " ^")) {  // The last two lines are the excerpt and its caret.
      message = message.substr(0, message.rfind('\n'));
      message = message.substr(0, message.rfind('\n'));
    }
  }
  problem.set_message(std::string(message));
  return problem;
}

absl::StatusOr<SceneFile> ParseRequest(const v1::ReadSceneRequest& request, std::string& decoded) {
  HOOKE_ASSIGN_OR_RETURN(TextFile text, client::DecodeText("", request.text()));
  decoded = text.text;
  const SceneFile::DataReader read = [&](const std::string& name) {
    return Attachment(request, name);
  };
  return SceneFile::Parse(std::move(text), read);
}

absl::StatusOr<v1::Example> ReadExample(const fs::path& path) {
  v1::Example example;
  example.set_name(path.stem());
  HOOKE_ASSIGN_OR_RETURN(const TextFile text, client::ReadTextFile(path));
  example.set_text(text.text);
  HOOKE_RETURN_IF_ERROR(client::ReadMessage(text, *example.mutable_scene()).status());
  const SceneFile::DataReader read = [&](const std::string& name) -> absl::StatusOr<TextFile> {
    HOOKE_ASSIGN_OR_RETURN(TextFile data, client::ReadTextFile(path.parent_path() / name));
    v1::SceneAttachment& attachment = *example.add_attachments();
    attachment.set_name(name);
    attachment.set_content(data.text);
    return data;
  };
  HOOKE_RETURN_IF_ERROR(SceneFile::Parse(text, read).status());
  return example;
}

bool FitsItsShape(const v1::NamedValues& values) {
  double count = 1;
  for (const int64_t length : values.shape()) count *= length > 0 ? static_cast<double>(length) : 0;
  return values.shape_size() <= 2 && count > 0 && count == values.values_size();
}

}  // namespace

void SceneHandlers::SetViewerUrl(std::string url) {
  const std::lock_guard lock(mutex_);
  viewer_url_ = std::move(url);
}

Task<> SceneHandlers::ReadScene(Routine& routine, const v1::ReadSceneRequest& request,
                                v1::ReadSceneResponse& response) {
  HOOKE_CO_RETURN_IF_ERROR(CheckTextSize("text", request.text().size()));
  absl::StatusOr<SceneFile> file = ParseRequest(request, *response.mutable_text());
  if (!file.ok()) {
    *response.mutable_problem() = ProblemOf(file.status(), request);
    co_return absl::OkStatus();
  }
  v1::CheckRequest check;
  check.mutable_scene()->Swap(&file->scene());
  v1::CheckResponse checked;
  const absl::Status status = co_await simulations_.Check(routine, check, checked);
  if (absl::IsInvalidArgument(status)) {
    const Place place = PlaceOf(status).value_or(Place{});
    *response.mutable_problem() =
        ProblemOf(file->Blame(place, std::string(status.message())), request);
    co_return absl::OkStatus();
  }
  HOOKE_CO_RETURN_IF_ERROR(status);
  response.mutable_scene()->Swap(check.mutable_scene());
  response.mutable_scene()->set_source_text(response.text());
  response.mutable_model()->Swap(checked.mutable_model());
  for (const std::string& warning : file->Warnings())
    response.mutable_model()->add_warnings(warning);
  *response.mutable_live_scene() = client::LiveScene(response.scene(), response.model());
  co_return absl::OkStatus();
}

Task<> SceneHandlers::WriteScene(Routine& /*routine*/, const v1::WriteSceneRequest& request,
                                 v1::WriteSceneResponse& response) {
  HOOKE_CO_RETURN_IF_ERROR(
      CheckTextSize("scene.source_text", request.scene().source_text().size()));
  v1::Scene& scene = *response.mutable_scene() = request.scene();
  for (const v1::NamedValues& values : request.values()) {
    if (!FitsItsShape(values)) {
      co_return RequestError("values", Quoted(values.name()) + " does not fit its shape");
    }
    HOOKE_CO_RETURN_IF_ERROR(BlameRequestField("values", client::ApplyValues(values, scene)));
  }
  const absl::StatusOr<std::string> text = client::SpellScene(scene);
  if (!text.ok()) co_return RequestError("scene", std::string(text.status().message()));
  response.set_text(*text);
  scene.set_source_text(*text);
  co_return absl::OkStatus();
}

Task<> SceneHandlers::ListExamples(Routine& /*routine*/, const v1::ListExamplesRequest& /*request*/,
                                   v1::ListExamplesResponse& response) {
  std::vector<fs::path> paths;
  std::error_code none_installed;
  for (const auto& entry : fs::directory_iterator(SharedFolder() / "examples", none_installed)) {
    if (entry.path().extension() == ".yaml") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  for (const fs::path& path : paths) {
    absl::StatusOr<v1::Example> example = ReadExample(path);
    if (example.ok()) {
      *response.add_examples() = *std::move(example);
    } else {
      LogError("cannot read an example", example.status());
    }
  }
  co_return absl::OkStatus();
}

Task<> SceneHandlers::LocateViewer(Routine& /*routine*/, const v1::LocateViewerRequest& /*request*/,
                                   v1::LocateViewerResponse& response) {
  const std::lock_guard lock(mutex_);
  response.set_url(viewer_url_);
  co_return absl::OkStatus();
}

}  // namespace hooke::server
