// A scene file with the data files that it names: the way into the scene reader.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/input_error.h"
#include "hooke/v1/scene.pb.h"
#include "scene_file/csv_table.h"
#include "scene_file/message_reader.h"
#include "scene_file/text_file.h"

namespace hooke::client {

// Holds a Scene, and knows where each of its fields came from. It checks the file's shape; what the
// expressions mean is for the server to check. Use it from one thread at a time.
class SceneFile {
 public:
  // Reads YAML or JSON from `path`, or from standard input for `-`. Each message that has the
  // fields `file` and `data` gets the columns of that CSV file, which is found relative to the
  // scene. Errors are INVALID_ARGUMENT, placed in the file at fault.
  static absl::StatusOr<SceneFile> Read(const std::string& path);

  // The same for text that is at hand, whose data files are relative to `folder`.
  static absl::StatusOr<SceneFile> Parse(TextFile text, const std::filesystem::path& folder);

  // The same, where `read` gives each data file by the name that the scene has for it.
  using DataReader = std::function<absl::StatusOr<TextFile>(const std::string& name)>;
  static absl::StatusOr<SceneFile> Parse(TextFile text, const DataReader& read);

  const std::string& text() const { return text_.text; }
  const v1::Scene& scene() const { return scene_; }
  v1::Scene& scene() { return scene_; }

  // About its data files. Each starts with a place in one.
  std::vector<std::string> Warnings() const;

  // Records that the field at `path`, with all inside it, now comes from `origin`, such as a flag.
  void Attribute(std::string path, std::string origin);

  // INVALID_ARGUMENT for a fault at `place`, which names the origin of that field, or else its line
  // and column in the scene or a data file, or else those of the nearest field around it.
  absl::Status Blame(const Place& place, const std::string& cause) const;

  // Writes the scene as it now stands, with the paths of its data files made to hold from there.
  // Returns whether the text and comments around the changed values could be kept. Fails as
  // WriteTextFile does.
  absl::StatusOr<bool> Save(const std::string& path) const;

 private:
  struct DataFile {
    // The path of the message that names it, ending in a dot.
    std::string prefix;
    TextFile text;
    CsvTable table;
  };

  SceneFile(TextFile text, Provenance provenance);

  absl::Status LoadDataFiles(const DataReader& read);
  static absl::Status BlameData(const DataFile& data, const std::string& path,
                                const std::string& cause);

  TextFile text_;
  std::filesystem::path folder_;
  Provenance provenance_;
  v1::Scene scene_;
  std::vector<DataFile> data_files_;
  std::vector<std::pair<std::string, std::string>> origins_;
};

// `scene` as a file: its `source_text` with the values that differ replaced, where that can be
// done.
absl::StatusOr<std::string> SpellScene(v1::Scene scene);

}  // namespace hooke::client
