// Small results, spelled as an aligned table, as CSV or as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/options.h"

namespace hooke::client {

// Appends the shortest text that reads back as `value`; in JSON, `null` if that is not finite.
void AppendExact(double value, Format format, std::string& out);

// `value` to `digits` significant digits.
std::string Rounded(double value, int digits);

// One value in each of the formats.
struct Cell {
  // Exact, unless `table_digits` rounds it for the table.
  static Cell Number(double value, int table_digits = 0);
  static Cell Count(int64_t value);
  static Cell Flag(bool value);
  // In CSV it is quoted as needed, and gets a leading `'` if a spreadsheet would run it as a
  // formula.
  static Cell Text(const std::string& text);

  // The default is an absent value.
  std::string table = "-";
  std::string csv;
  std::string json = "null";
};

// Named values, in order.
using Record = std::vector<std::pair<std::string, Cell>>;

// One JSON object, with no line break.
std::string JsonObject(const Record& record);

// A line for each row under the heading, or a JSON object for each. Requires rows as long as the
// heading.
std::string FormatRows(const std::vector<std::string>& heading,
                       const std::vector<std::vector<Cell>>& rows, Format format);

// A line for each name and its value, or one JSON object.
std::string FormatRecord(const Record& record, Format format);

}  // namespace hooke::client
