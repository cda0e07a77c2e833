#include "client/cli/scene_input.h"

#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/console.h"
#include "core/base/text.h"
#include "scene_file/overrides.h"

namespace hooke::client {
namespace {

absl::Status ApplySet(const std::string& text, SceneFile& file) {
  HOOKE_ASSIGN_OR_RETURN(const v1::Parameter setting, ParseSetting(text));
  HOOKE_ASSIGN_OR_RETURN(const std::string path, ApplySetting(setting, file.scene()));
  file.Attribute(path, "--set " + text);
  return absl::OkStatus();
}

// What the user typed for a field of a request, or "" if that is no one thing.
std::string OriginOf(const std::string& field, const Options& options) {
  constexpr size_t kLongestOrigin = 200;
  if (field == "changes") {
    const std::string flag = options.steps || options.to || options.by ? "--set " : "";
    return Shortened(flag + absl::StrJoin(options.settings, " " + flag), kLongestOrigin);
  }
  if (field == "axes") return "--vary";
  if (field == "request_id") return "--request-id";
  for (const char* same : {"speed", "steps", "to", "by", "columns", "methods"}) {
    if (field == same) return "--" + field;
  }
  return "";
}

}  // namespace

absl::StatusOr<SceneFile> LoadScene(const std::string& path, const Options& options) {
  HOOKE_ASSIGN_OR_RETURN(SceneFile file, SceneFile::Read(path));
  Warn(file.Warnings());
  for (const std::string& text : options.settings) {
    if (const absl::Status status = ApplySet(text, file); !status.ok()) {
      return BlameArgument(
          absl::StrCat(options.scenes.size() > 1 ? path + ": " : "", "--set ", text), status);
    }
  }
  for (const FieldOverride& change : options.overrides) {
    HOOKE_RETURN_IF_ERROR(ReplaceField(change.section, change.field, change.value, file.scene()));
    file.Attribute(absl::StrCat(change.section, ".", change.field),
                   absl::StrCat(change.flag, " ", change.value));
  }
  return file;
}

std::string TitleOf(const v1::Scene& scene, const std::string& path) {
  if (!scene.name().empty() || path == "-") return scene.name();
  // A file's name need not be UTF-8.
  const auto name = DecodeText("", std::filesystem::path(path).stem().string());
  return name.ok() ? name->text : "";
}

absl::StatusOr<v1::Scene> VariedScene(SceneFile& file, const std::vector<std::string>& point) {
  v1::Scene scene = file.scene();
  for (const std::string& text : point) {
    HOOKE_ASSIGN_OR_RETURN(const v1::Parameter setting, ParseSetting(text));
    const absl::StatusOr<std::string> path = ApplySetting(setting, scene);
    if (!path.ok()) return BlameArgument("--vary " + setting.name(), path.status());
    file.Attribute(*path, "--vary " + setting.name());
    absl::StrAppend(scene.mutable_name(), scene.name().empty() ? "" : " ", text);
  }
  return scene;
}

absl::Status PlaceError(const absl::Status& status, std::span<const SceneFile> scenes,
                        size_t copies) {
  std::optional<v1::ErrorInfo> info = ErrorInfoOf(status);
  if (!info || info->reason() != "INVALID_SCENE") return status;
  auto& metadata = *info->mutable_metadata();
  size_t index = 0;
  if (metadata.contains("scene") && !absl::SimpleAtoi(metadata["scene"], &index)) return status;
  index /= copies;
  if (index >= scenes.size()) return status;
  Place place{.field = metadata["field"]};
  if (!absl::SimpleAtoi(metadata["offset"], &place.offset)) place.offset = -1;
  return scenes[index].Blame(place, metadata["cause"]);
}

absl::Status BlameArgument(const std::string& origin, const absl::Status& status) {
  return absl::InvalidArgumentError(absl::StrCat(origin, ": ", status.message()));
}

absl::Status BlameFlag(const absl::Status& status, const Options& options) {
  std::optional<v1::ErrorInfo> info = ErrorInfoOf(status);
  if (!info || info->reason() != "INVALID_REQUEST") return status;
  auto& metadata = *info->mutable_metadata();
  const std::string origin = OriginOf(metadata["field"], options);
  return origin.empty() ? status
                        : BlameArgument(origin, absl::InvalidArgumentError(metadata["cause"]));
}

}  // namespace hooke::client
