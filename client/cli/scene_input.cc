#include "client/cli/scene_input.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/scene/overrides.h"

namespace hooke::client {
namespace {

absl::Status ApplySet(const std::string& text, SceneFile& file) {
  HOOKE_ASSIGN_OR_RETURN(const v1::Parameter setting, ParseSetting(text));
  HOOKE_ASSIGN_OR_RETURN(const std::string path, ApplySetting(setting, file.scene()));
  file.Attribute(path, "--set " + text);
  return absl::OkStatus();
}

void ApplyOverride(const FieldOverride& change, SceneFile& file) {
  google::protobuf::Message& section = *v1::Scene::GetReflection()->MutableMessage(
      &file.scene(), v1::Scene::descriptor()->FindFieldByName(change.section));
  section.GetReflection()->SetString(
      &section, section.GetDescriptor()->FindFieldByName(change.field), change.value);
  if (change.field == "method") file.scene().mutable_integrator()->clear_tableau();
  file.Attribute(change.section + "." + change.field, change.flag + " " + change.value);
}

}  // namespace

absl::StatusOr<SceneFile> LoadScene(const std::string& path, const Options& options) {
  HOOKE_ASSIGN_OR_RETURN(SceneFile file, SceneFile::Read(path));
  for (const std::string& text : options.settings) {
    if (const absl::Status status = ApplySet(text, file); !status.ok()) {
      return BlameArgument(
          absl::StrCat(options.scenes.size() > 1 ? path + ": " : "", "--set ", text), status);
    }
  }
  for (const FieldOverride& change : options.overrides) ApplyOverride(change, file);
  return file;
}

absl::Status PlaceError(const absl::Status& status, std::span<const SceneFile> scenes) {
  std::optional<v1::ErrorInfo> info = ErrorInfoOf(status);
  if (!info || info->reason() != "INVALID_SCENE") return status;
  auto& metadata = *info->mutable_metadata();
  size_t index = 0;
  if (metadata.contains("scene") && !absl::SimpleAtoi(metadata["scene"], &index)) return status;
  if (index >= scenes.size()) return status;
  Place place{.field = metadata["field"]};
  if (!absl::SimpleAtoi(metadata["offset"], &place.offset)) place.offset = -1;
  return scenes[index].Blame(place, metadata["cause"]);
}

absl::Status BlameArgument(const std::string& origin, const absl::Status& status) {
  return absl::InvalidArgumentError(absl::StrCat(origin, ": ", status.message()));
}

}  // namespace hooke::client
