#include "scene_file/scene_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "scene_file/message_writer.h"

namespace hooke::client {
namespace {

namespace fs = std::filesystem;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// A message that names a data file.
struct FileReference {
  // Its path in the scene, ending in a dot.
  std::string prefix;
  Message* message;
  const FieldDescriptor* file;
  const FieldDescriptor* data;

  std::string Name() const { return message->GetReflection()->GetString(*message, file); }
};

// Whether a message of this type can name a file, itself or in its parts.
bool CanHoldData(const google::protobuf::Descriptor* type,
                 std::vector<const google::protobuf::Descriptor*>& seen) {
  if (type == v1::DataColumn::descriptor()) return true;
  if (type == nullptr || std::ranges::find(seen, type) != seen.end()) return false;
  seen.push_back(type);
  for (int f = 0; f < type->field_count(); ++f) {
    if (CanHoldData(type->field(f)->message_type(), seen)) return true;
  }
  return false;
}

void FindReferences(Message& message, const std::string& prefix,
                    std::vector<FileReference>& found) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  const FieldDescriptor* file = type.FindFieldByName("file");
  const FieldDescriptor* data = type.FindFieldByName("data");
  if (file != nullptr && data != nullptr && data->message_type() == v1::DataColumn::descriptor() &&
      reflection.HasField(message, file)) {
    found.push_back({prefix, &message, file, data});
  }
  for (int f = 0; f < type.field_count(); ++f) {
    const FieldDescriptor* field = type.field(f);
    std::vector<const google::protobuf::Descriptor*> seen;
    if (field == data || !CanHoldData(field->message_type(), seen)) continue;
    if (field->is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        FindReferences(*reflection.MutableRepeatedMessage(&message, field, i),
                       absl::StrCat(prefix, field->name(), "[", i, "]."), found);
      }
    } else if (reflection.HasField(message, field)) {
      FindReferences(*reflection.MutableMessage(&message, field),
                     absl::StrCat(prefix, field->name(), "."), found);
    }
  }
}

std::vector<FileReference> ReferencesIn(v1::Scene& scene) {
  std::vector<FileReference> found;
  FindReferences(scene, "", found);
  return found;
}

bool Encloses(const std::string& outer, const std::string& path) {
  return path.starts_with(outer) &&
         (path.size() == outer.size() || path[outer.size()] == '.' || path[outer.size()] == '[');
}

// The folder with its links resolved, or as it is given if that fails.
fs::path RealFolder(const fs::path& folder) {
  std::error_code error;
  fs::path real = fs::canonical(folder.empty() ? "." : folder, error);
  return error ? folder : real;
}

}  // namespace

SceneFile::SceneFile(TextFile text, Provenance provenance)
    : text_(std::move(text)), provenance_(std::move(provenance)) {}

absl::StatusOr<SceneFile> SceneFile::Read(const std::string& path) {
  HOOKE_ASSIGN_OR_RETURN(TextFile text, ReadTextFile(path));
  return Parse(std::move(text), fs::path(path).parent_path());
}

absl::StatusOr<SceneFile> SceneFile::Parse(TextFile text, const fs::path& folder) {
  const DataReader read = [&](const std::string& name) {
    const std::string path = folder / name;
    return ReadTextFile(path == "-" ? "./-" : path);
  };
  HOOKE_ASSIGN_OR_RETURN(SceneFile file, Parse(std::move(text), read));
  file.folder_ = folder;
  return file;
}

absl::StatusOr<SceneFile> SceneFile::Parse(TextFile text, const DataReader& read) {
  v1::Scene scene;
  HOOKE_ASSIGN_OR_RETURN(Provenance provenance, ReadMessage(text, scene));
  SceneFile file(std::move(text), std::move(provenance));
  file.scene_ = std::move(scene);
  HOOKE_RETURN_IF_ERROR(file.LoadDataFiles(read));
  return file;
}

absl::Status SceneFile::LoadDataFiles(const DataReader& read) {
  for (const FileReference& reference : ReferencesIn(scene_)) {
    absl::StatusOr<TextFile> text = read(reference.Name());
    if (!text.ok()) {
      if (IsPlacedInFile(text.status())) return text.status();
      return Blame({reference.prefix + "file"}, std::string(text.status().message()));
    }
    HOOKE_ASSIGN_OR_RETURN(CsvTable table, ReadCsvTable(*text));
    const google::protobuf::Reflection& reflection = *reference.message->GetReflection();
    reflection.ClearField(reference.message, reference.data);
    for (const CsvColumn& column : table.columns) {
      v1::DataColumn data;
      data.set_name(column.name);
      data.mutable_values()->Add(column.values.begin(), column.values.end());
      data.mutable_cells()->Add(column.cells.begin(), column.cells.end());
      reflection.AddMessage(reference.message, reference.data)->CopyFrom(data);
    }
    data_files_.push_back({reference.prefix, *std::move(text), std::move(table)});
  }
  return absl::OkStatus();
}

std::vector<std::string> SceneFile::Warnings() const {
  std::vector<std::string> warnings;
  for (const DataFile& data : data_files_) {
    const std::string& warning = data.table.warning;
    if (!warning.empty() && std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
  return warnings;
}

void SceneFile::Attribute(std::string path, std::string origin) {
  std::erase_if(origins_, [&](const auto& earlier) { return earlier.first == path; });
  origins_.emplace(origins_.begin(), std::move(path), std::move(origin));
}

absl::Status SceneFile::Blame(const Place& place, const std::string& cause) const {
  for (const auto& [path, origin] : origins_) {
    if (Encloses(path, place.field)) {
      return absl::InvalidArgumentError(absl::StrCat(origin, ": ", cause));
    }
  }
  for (const DataFile& data : data_files_) {
    if (Encloses(data.prefix + "data", place.field) || place.field == data.prefix + "file") {
      return BlameData(data, place.field.substr(data.prefix.size()), cause);
    }
  }
  const auto [entry, exact] = provenance_.map.Find(place.field);
  if (entry.parent < 0) return text_.Error(cause);
  const YamlNode& node = *entry.node;
  if (exact && node.kind == YamlNode::Kind::kScalar && place.offset >= 0) {
    return text_.ErrorAt(node.SourceOffset(text_.text, place.offset), cause);
  }
  const bool at_key =
      entry.key != nullptr && (!exact || entry.index >= 0 || node.kind != YamlNode::Kind::kScalar);
  return text_.ErrorAt((at_key ? *entry.key : node).begin, cause);
}

// `path` is `file`, `data`, `data[COLUMN]...` or `data[COLUMN].values[ROW]`.
absl::Status SceneFile::BlameData(const DataFile& data, const std::string& path,
                                  const std::string& cause) {
  const std::vector<std::string> steps =
      absl::StrSplit(path, absl::ByAnyChar(".[]"), absl::SkipEmpty());
  size_t column = 0;
  size_t row = 0;
  const std::vector<CsvColumn>& columns = data.table.columns;
  if (steps.size() < 2 || !absl::SimpleAtoi(steps[1], &column) || column >= columns.size())
    return data.text.Error(cause);
  const std::vector<uint32_t>& offsets = columns[column].offsets;
  if (steps.size() < 4 || !absl::SimpleAtoi(steps[3], &row) || row >= offsets.size()) row = 0;
  return data.text.ErrorAt(offsets[row], cause);
}

absl::StatusOr<bool> SceneFile::Save(const std::string& path) const {
  v1::Scene saved = scene_;
  const fs::path destination = RealFolder(fs::path(path).parent_path());
  for (const FileReference& reference : ReferencesIn(saved)) {
    const google::protobuf::Reflection& reflection = *reference.message->GetReflection();
    reflection.ClearField(reference.message, reference.data);
    const fs::path name = reference.Name();
    if (name.is_absolute() || destination == RealFolder(folder_)) continue;
    const fs::path data = RealFolder((folder_ / name).parent_path()) / name.filename();
    reflection.SetString(reference.message, reference.file, data.lexically_proximate(destination));
  }
  HOOKE_ASSIGN_OR_RETURN(const Rewritten rewritten, RewriteMessage(text_, saved));
  HOOKE_RETURN_IF_ERROR(WriteTextFile(path, rewritten.file));
  return rewritten.kept_layout;
}

absl::StatusOr<std::string> SpellScene(v1::Scene scene) {
  // The writer needs a text to start from, and any mapping in block style will do.
  const std::string start = scene.source_text().empty() ? "seed: 0\n" : scene.source_text();
  HOOKE_ASSIGN_OR_RETURN(const TextFile original, DecodeText("source_text", start));
  scene.clear_source_text();
  for (const FileReference& reference : ReferencesIn(scene)) {
    reference.message->GetReflection()->ClearField(reference.message, reference.data);
  }
  HOOKE_ASSIGN_OR_RETURN(Rewritten rewritten, RewriteMessage(original, scene));
  return std::move(rewritten.file.text);
}

}  // namespace hooke::client
