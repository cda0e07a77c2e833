#include "client/cli/table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/control_characters.h"
#include "scene_file/json_text.h"
#include "scene_file/text_file.h"

namespace hooke::client {
namespace {

using Rows = std::vector<std::vector<Cell>>;

std::string CsvText(const std::string& given) {
  // CSV has no escapes, and it may well be shown on a terminal.
  std::string text = ReplaceControlCharacters(given, [](uint32_t code) {
    return code == '\n' || code == '\t' ? static_cast<char>(code) : ' ';
  });
  if (given.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string Aligned(const Rows& rows) {
  std::vector<size_t> widths(rows.empty() ? 0 : rows.front().size());
  for (const std::vector<Cell>& row : rows) {
    for (size_t c = 0; c < row.size(); ++c) {
      widths[c] = std::max(widths[c], CountCharacters(row[c].table));
    }
  }
  std::string text;
  for (const std::vector<Cell>& row : rows) {
    for (size_t c = 0; c + 1 < row.size(); ++c) {
      text.append(row[c].table).append(widths[c] - CountCharacters(row[c].table) + 2, ' ');
    }
    text += row.back().table;
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string Separated(const Rows& rows) {
  std::string text;
  for (const std::vector<Cell>& row : rows) {
    text += absl::StrJoin(row, ",", [](std::string* out, const Cell& cell) { *out += cell.csv; });
    text += '\n';
  }
  return text;
}

}  // namespace

void AppendExact(double value, Format format, std::string& out) {
  if (format == Format::kJson && !std::isfinite(value)) {
    out += "null";
  } else if (std::isnan(value)) {
    out += "nan";
  } else {
    std::array<char, 32> buffer;
    out.append(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  }
}

std::string Rounded(double value, int digits) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> buffer;
  return {
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::general, digits).ptr};
}

Cell Cell::Number(double value, int table_digits) {
  Cell cell{.json = ""};
  AppendExact(value, Format::kCsv, cell.csv);
  AppendExact(value, Format::kJson, cell.json);
  cell.table = table_digits > 0 ? Rounded(value, table_digits) : cell.csv;
  return cell;
}

Cell Cell::Count(int64_t value) {
  const std::string text = std::to_string(value);
  return {text, text, text};
}

Cell Cell::Flag(bool value) {
  const std::string text = value ? "true" : "false";
  return {text, text, text};
}

Cell Cell::Text(const std::string& text) {
  return {Printable(text), CsvText(text), JsonString(text)};
}

std::string JsonObject(const Record& record) {
  const auto member = [](std::string* out, const auto& named) {
    absl::StrAppend(out, JsonString(named.first), ": ", named.second.json);
  };
  return "{" + absl::StrJoin(record, ", ", member) + "}";
}

std::string FormatRows(const std::vector<std::string>& heading, const Rows& rows, Format format) {
  if (format == Format::kJson) {
    std::string text;
    for (const std::vector<Cell>& row : rows) {
      Record record;
      for (size_t c = 0; c < heading.size(); ++c) record.emplace_back(heading[c], row[c]);
      text += JsonObject(record) + "\n";
    }
    return text;
  }
  Rows lines(1);
  for (const std::string& name : heading) lines.front().push_back(Cell::Text(name));
  lines.insert(lines.end(), rows.begin(), rows.end());
  return format == Format::kCsv ? Separated(lines) : Aligned(lines);
}

std::string FormatRecord(const Record& record, Format format) {
  if (format == Format::kJson) return JsonObject(record) + "\n";
  Rows rows;
  for (const auto& [name, cell] : record) rows.push_back({Cell::Text(name), cell});
  return format == Format::kCsv ? FormatRows({"name", "value"}, rows, format) : Aligned(rows);
}

}  // namespace hooke::client
