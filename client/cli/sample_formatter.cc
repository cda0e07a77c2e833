#include "client/cli/sample_formatter.h"

#include <algorithm>

#include "client/cli/table.h"
#include "scene_file/json_text.h"
#include "scene_file/text_file.h"

namespace hooke::client {
namespace {

constexpr int kTableDigits = 7;
// Room for -1.234567e-10.
constexpr size_t kNumberWidth = 13;

std::string Padding(const std::string& text, size_t width) {
  return std::string(width - std::min(width, CountCharacters(text)), ' ');
}

}  // namespace

absl::StatusOr<std::string> SampleFormatter::Add(const v1::SampleChunk& chunk) {
  std::string out;
  if (!chunk.columns().empty()) {
    column_count_ = chunk.column_count();
    names_.insert(names_.end(), chunk.columns().begin(), chunk.columns().end());
    if (names_.size() == column_count_) StartTable(out);
  }
  if (!chunk.values().empty() && prefixes_.empty()) {
    return absl::InternalError("the server sent samples before their header");
  }
  for (const double value : chunk.values()) {
    row_ += prefixes_[column_];
    AppendValue(value);
    if (++column_ < prefixes_.size()) continue;
    out.append(row_).append(format_ == Format::kJson ? "}\n" : "\n");
    row_.clear();
    column_ = 0;
  }
  return out;
}

void SampleFormatter::StartTable(std::string& out) {
  size_t widest = 0;
  for (const std::string& name : names_) widest = std::max(widest, CountCharacters(name));
  for (const std::string& name : names_) {
    const bool first = prefixes_.empty();
    if (format_ == Format::kJson) {
      prefixes_.push_back((first ? "{" : ", ") + JsonString(name) + ": ");
    } else if (format_ == Format::kCsv) {
      out += prefixes_.emplace_back(first ? "" : ",");
      out += Cell::Text(name).csv;
    } else if (single_) {
      prefixes_.push_back((first ? "" : "\n") + Printable(name) + Padding(name, widest + 2));
    } else {
      const size_t width = std::max(kNumberWidth, CountCharacters(name));
      out += (first ? "" : " ") + Padding(name, width) + Printable(name);
      prefixes_.emplace_back(width - kNumberWidth + (first ? 0 : 1), ' ');
    }
  }
  if (!out.empty()) out += '\n';
}

void SampleFormatter::AppendValue(double value) {
  if (format_ != Format::kTable || single_) {
    AppendExact(value, format_, row_);
    return;
  }
  const std::string text = Rounded(value, kTableDigits);
  row_.append(Padding(text, kNumberWidth)).append(text);
}

}  // namespace hooke::client
