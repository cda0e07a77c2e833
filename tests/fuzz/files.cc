#include <algorithm>
#include <cmath>

#include "hooke/v1/scene.pb.h"
#include "scene_file/csv_table.h"
#include "scene_file/message_reader.h"
#include "scene_file/message_writer.h"
#include "tests/fuzz/targets.h"

namespace hooke::fuzz {
namespace {

std::string CheckRefusal(const absl::Status& status) {
  if (absl::IsInvalidArgument(status) && client::IsPlacedInFile(status)) return "";
  return "a refusal has no place: " + status.ToString();
}

// Finds every node in the source, as an error about it would.
bool LiesInSource(const client::YamlNode& node, const std::string& source) {
  if (node.begin > node.end || node.end > source.size()) return false;
  if (node.alias) return true;
  if (node.kind == client::YamlNode::Kind::kScalar) {
    return node.SourceOffset(source, node.text.size() / 2) <= source.size();
  }
  return std::ranges::all_of(node.Children(),
                             [&](const auto* child) { return LiesInSource(*child, source); });
}

}  // namespace

std::string CheckScene(std::string_view bytes) {
  const auto file = client::DecodeText("scene.yaml", std::string(bytes));
  if (!file.ok()) return CheckRefusal(file.status());
  // ReadMessage opens none of the files that a scene names.
  v1::Scene scene;
  const auto provenance = client::ReadMessage(*file, scene);
  if (!provenance.ok()) return CheckRefusal(provenance.status());
  if (!LiesInSource(provenance->document.root(), file->text)) return "a node lies outside the file";
  if (!v1::Scene().ParseFromString(scene.SerializeAsString()))
    return "no server can read the scene";

  for (v1::Parameter& parameter : *scene.mutable_parameters()) {
    parameter.mutable_value()->Clear();
    parameter.mutable_value()->set_expression("0.25");
  }
  scene.mutable_time()->set_until("max(1, 2)");
  const auto rewritten = client::RewriteMessage(*file, scene);
  return rewritten.ok() ? "" : rewritten.status().ToString();
}

std::string CheckCsv(std::string_view bytes) {
  const auto file = client::DecodeText("data.csv", std::string(bytes));
  if (!file.ok()) return CheckRefusal(file.status());
  const auto table = client::ReadCsvTable(*file);
  if (!table.ok()) return CheckRefusal(table.status());
  const std::vector<client::CsvColumn>& columns = table->columns;
  if (columns.empty() || columns.front().values.empty()) return "an empty table was accepted";
  const size_t rows = columns.front().values.size();
  for (const client::CsvColumn& column : columns) {
    if (column.values.size() != rows || column.offsets.size() != rows) return "a column is ragged";
    if (std::ranges::any_of(column.values, [](double value) { return std::isinf(value); })) {
      return "a cell is infinite";
    }
    if (std::ranges::max(column.offsets) > file->text.size()) return "a cell lies outside the file";
    v1::DataColumn sent;
    sent.set_name(column.name);
    if (!sent.ParseFromString(sent.SerializeAsString())) return "no server can read a heading";
  }
  return "";
}

}  // namespace hooke::fuzz
