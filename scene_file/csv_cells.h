// Cuts delimited text into cells, and recognizes the numbers among them.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace hooke::client {

struct CsvCell {
  enum class Kind : char { kMissing, kNumber, kText };

  // A view of the source, without quotes or the spaces around it.
  std::string_view text;
  // NaN unless it is a number.
  double value = std::numeric_limits<double>::quiet_NaN();
  // Empty cells and those such as `NA` are missing. A number is finite.
  Kind kind = Kind::kMissing;
  // A number's decimal mark, `.` or `,`; 0 if it has none.
  char mark = 0;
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

// The delimiter, of comma, semicolon, tab, `|` and space, under which `text` holds most numbers.
char GuessDelimiter(std::string_view text);

}  // namespace hooke::client
