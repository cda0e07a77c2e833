// Cuts delimited text into cells, and tells numbers and dates from other text.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace hooke::client {

struct CsvCell {
  // Empty cells and those such as `NA` are missing. A timestamp is a date or a clock time.
  enum class Kind : char { kMissing, kNumber, kTimestamp, kText };

  // A view of the source, without quotes or the spaces around it.
  std::string_view text;
  // Its value if the decimal mark is a point, and if it is a comma. The other mark may then
  // separate thousands. Each is finite or NaN, and a number has at least one.
  double with_point = std::numeric_limits<double>::quiet_NaN();
  double with_comma = std::numeric_limits<double>::quiet_NaN();
  Kind kind = Kind::kMissing;
};

struct CsvRecord {
  std::vector<CsvCell> cells;
  // Whether its line starts with `#`, which is not part of the first cell.
  bool comment = false;

  size_t Count(CsvCell::Kind kind) const;
};

// The first `most` records of `text` that hold anything. A `delimiter` of ' ' means any run of
// spaces and tabs. Quotes may enclose delimiters and line breaks; one that is not closed at the end
// of a cell is an ordinary character.
std::vector<CsvRecord> SplitRecords(std::string_view text, char delimiter,
                                    size_t most = std::numeric_limits<size_t>::max());

// The delimiter, of comma, semicolon, tab, `|` and space, under which `text` holds most data.
char GuessDelimiter(std::string_view text);

}  // namespace hooke::client
