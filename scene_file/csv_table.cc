#include "scene_file/csv_table.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "scene_file/csv_cells.h"

namespace hooke::client {
namespace {

using CellKind = CsvCell::Kind;

// Bounds the cells of a table whose rows are mostly short, for each byte of its file.
constexpr size_t kMostCellsPerByte = 16;

size_t OffsetOf(const TextFile& file, const CsvCell& cell) {
  return cell.text.data() - file.text.data();
}

std::string Unescaped(const CsvCell& cell) {
  return absl::StrReplaceAll(std::string(cell.text), {{"\"\"", "\""}});
}

bool HasNumbers(const CsvRecord& record) {
  return !record.comment && record.Count(CellKind::kNumber) > 0;
}

// The cells up to the last that holds anything.
size_t Width(const CsvRecord& record) {
  size_t width = record.cells.size();
  while (width > 0 && record.cells[width - 1].text.empty()) --width;
  return width;
}

// For each column, whether it holds at least as many numbers as words in the records with numbers.
std::vector<bool> NumericColumns(std::span<const CsvRecord> records) {
  std::vector<std::pair<size_t, size_t>> counts;
  for (const CsvRecord& record : records) {
    if (!HasNumbers(record)) continue;
    counts.resize(std::max(counts.size(), Width(record)));
    for (size_t c = 0, width = Width(record); c < width; ++c) {
      counts[c].first += record.cells[c].kind == CellKind::kNumber ? 1 : 0;
      counts[c].second += record.cells[c].kind == CellKind::kText ? 1 : 0;
    }
  }
  std::vector<bool> numeric;
  numeric.reserve(counts.size());
  for (const auto& [numbers, words] : counts) numeric.push_back(numbers >= words);
  return numeric;
}

// Whether a record is beyond doubt a row of data, unlike `Run,5` or `2024` above the heading.
bool IsCleanRow(const CsvRecord& record, const std::vector<bool>& numeric) {
  if (!HasNumbers(record) || record.cells.size() < std::min<size_t>(2, numeric.size()))
    return false;
  for (size_t c = 0; c < std::min(record.cells.size(), numeric.size()); ++c) {
    if (numeric[c] && record.cells[c].kind == CellKind::kText) return false;
  }
  return true;
}

// How well a record would serve as the heading; more is better.
auto HeadingRank(const CsvRecord& record, size_t columns) {
  const bool names_time = std::ranges::any_of(record.cells, [](const CsvCell& cell) {
    const std::string name = absl::AsciiStrToLower(std::string(cell.text));
    return name == "t" || name == "time";
  });
  return std::tuple(!record.comment || record.cells.size() == columns, !record.comment,
                    std::min(record.Count(CellKind::kText), columns), names_time);
}

struct Layout {
  const CsvRecord* heading = nullptr;
  std::vector<const CsvRecord*> rows;
};

Layout FindLayout(std::span<const CsvRecord> records) {
  const std::vector<bool> numeric = NumericColumns(records);
  auto clean = std::ranges::find_if(records, [&](auto& r) { return IsCleanRow(r, numeric); });
  if (clean == records.end()) clean = std::ranges::find_if(records, HasNumbers);
  Layout layout;
  auto first = records.begin();
  for (auto record = records.begin(); record != clean; ++record) {
    const auto rank = HeadingRank(*record, numeric.size());
    if (HasNumbers(*record) || !std::get<0>(rank)) continue;
    if (layout.heading == nullptr || rank >= HeadingRank(*layout.heading, numeric.size())) {
      layout.heading = &*record;
      first = record + 1;
    }
  }
  // Lines of words under the heading give units. From the first number on, all must be data.
  for (first = std::find_if(first, clean, HasNumbers); first != records.end(); ++first) {
    if (!first->comment) layout.rows.push_back(&*first);
  }
  return layout;
}

// Whether a number's mark could as well separate thousands, as in `1,234`.
bool CouldBeGrouped(const CsvCell& cell) {
  const std::string_view text = cell.text.substr(cell.text.find_first_of("0123456789.,"));
  const size_t mark = text.find(cell.mark);
  return mark >= 1 && mark <= 3 && text[0] != '0' && text.size() == mark + 4 &&
         text.find_first_of("eE") == std::string_view::npos;
}

// Refuses numbers whose value depends on a guess about what `,` and `.` mean, and warns of those
// for which the usual reading may be the wrong one.
class MarkCheck {
 public:
  void See(std::span<const CsvCell* const> column) {
    const bool has_hundreds = std::ranges::any_of(column, [](const CsvCell* cell) {
      return cell->mark == 0 && std::abs(cell->value) >= 100 && std::abs(cell->value) < 1000;
    });
    for (const CsvCell* cell : column) {
      if (cell->mark == 0) continue;
      Mark& mark = cell->mark == ',' ? comma_ : point_;
      if (mark.first == nullptr) mark.first = cell;
      if (mark.among_hundreds == nullptr && has_hundreds) mark.among_hundreds = cell;
      mark.decimal = mark.decimal || !CouldBeGrouped(*cell);
    }
  }

  // A number that is read as a decimal, but may well hold thousands; or null. Spreadsheets that
  // group digits with a point put semicolons between cells, and never commas.
  const CsvCell* Suspect(char delimiter) const {
    const Mark& mark = point_.first != nullptr ? point_ : comma_;
    if (mark.decimal || delimiter == ',') return nullptr;
    if (mark.among_hundreds != nullptr) return mark.among_hundreds;
    return delimiter == ';' ? point_.first : nullptr;
  }

  absl::Status Result(const TextFile& file, char delimiter) const {
    const CsvCell* doubt = nullptr;
    if (comma_.first != nullptr && point_.first != nullptr) {
      doubt = comma_.decimal && !point_.decimal ? point_.first : comma_.first;
    } else if (comma_.first != nullptr && !comma_.decimal && delimiter != ';') {
      doubt = comma_.first;
    }
    if (doubt == nullptr) return absl::OkStatus();
    return file.ErrorAt(OffsetOf(file, *doubt),
                        absl::StrCat("cannot tell whether the mark in ", Quoted(doubt->text),
                                     " is a decimal one; write numbers with a decimal point and no "
                                     "thousands separator"));
  }

 private:
  struct Mark {
    const CsvCell* first = nullptr;
    // The first in a column that also has a whole number of three digits, as in 990 and 1.089.
    const CsvCell* among_hundreds = nullptr;
    // Whether some number proves it to be a decimal mark.
    bool decimal = false;
  };

  Mark comma_;
  Mark point_;
};

void WarnOfGrouping(const TextFile& file, const CsvCell& cell, std::vector<CsvColumn>& columns) {
  const size_t offset = OffsetOf(file, cell);
  const std::string text(cell.text);
  for (CsvColumn& column : columns) {
    if (!std::ranges::binary_search(column.offsets, offset)) continue;
    column.warning = absl::StrCat(
        file.PlaceOf(offset), ": ", Quoted(text), " is read as a decimal, but may mean ",
        absl::StrReplaceAll(text, {{".", ""}, {",", ""}}),
        "; if so, save the file without thousands separators, and if not, write ",
        Quoted(text + "0"));
  }
}

// The number of columns. Refuses a row that is longer than the heading, or than the first row.
absl::StatusOr<size_t> CountColumns(const TextFile& file, Layout& layout, char delimiter) {
  const CsvRecord& first = *layout.rows.front();
  if (layout.heading != nullptr && Width(*layout.heading) == 1 && Width(first) > 1) {
    // A title, unless the rows could be single numbers with decimal commas under their heading.
    const bool split_numbers =
        delimiter == ',' && std::ranges::all_of(layout.rows, [](const CsvRecord* row) {
          return Width(*row) <= 2 && std::ranges::none_of(row->cells, &CsvCell::mark);
        });
    if (!split_numbers) layout.heading = nullptr;
  }
  const size_t allowed = (layout.heading != nullptr ? *layout.heading : first).cells.size();
  size_t columns = layout.heading != nullptr ? Width(*layout.heading) : 0;
  for (const CsvRecord* row : layout.rows) {
    if (Width(*row) > allowed) {
      return file.ErrorAt(
          OffsetOf(file, row->cells[allowed]),
          absl::StrCat("this row has ", Width(*row), " cells, but the ",
                       layout.heading != nullptr ? "heading" : "first row", " has ", allowed,
                       delimiter == ',' ? "; a comma inside a number would split it" : ""));
    }
    columns = std::max(columns, Width(*row));
  }
  if (columns * layout.rows.size() > kMostCellsPerByte * file.text.size()) {
    return file.Error("the table is past the limit on missing cells: most rows are far too short");
  }
  return columns;
}

absl::StatusOr<CsvColumn> ReadColumn(const TextFile& file, const Layout& layout, size_t index,
                                     Words policy, MarkCheck& marks) {
  CsvColumn column;
  if (layout.heading != nullptr && index < layout.heading->cells.size()) {
    column.name = Unescaped(layout.heading->cells[index]);
  }
  std::vector<const CsvCell*> numbers;
  std::vector<const CsvCell*> words;
  for (const CsvRecord* row : layout.rows) {
    const bool present = index < row->cells.size();
    const CsvCell& cell = present ? row->cells[index] : row->cells.back();
    column.offsets.push_back(OffsetOf(file, cell) + (present ? 0 : cell.text.size()));
    column.values.push_back(present ? cell.value : CsvCell().value);
    if (present && cell.kind != CellKind::kMissing) {
      (cell.kind == CellKind::kNumber ? numbers : words).push_back(&cell);
    }
  }
  if (policy == Words::kKeep && !words.empty()) {
    for (const CsvRecord* row : layout.rows) {
      const bool filled = index < row->cells.size() && row->cells[index].kind != CellKind::kMissing;
      column.cells.push_back(filled ? Unescaped(row->cells[index]) : "");
    }
    return column;
  }
  if (words.size() > numbers.size()) {
    column.text = words.front()->text;
    std::ranges::fill(column.values, CsvCell().value);
    return column;
  }
  if (!words.empty()) {
    const std::string where = column.name.empty() ? absl::StrCat(index + 1) : Quoted(column.name);
    return file.ErrorAt(
        OffsetOf(file, *words.front()),
        absl::StrCat(Quoted(words.front()->text), " in column ", where,
                     " is not a plain, finite number; leave the cell empty or write "
                     "NA if there is none"));
  }
  marks.See(numbers);
  return column;
}

}  // namespace

absl::StatusOr<std::vector<CsvColumn>> ReadCsvTable(const TextFile& file, Words policy) {
  // Excel writes and obeys a first line such as `sep=;`.
  const bool declared = file.text.starts_with("sep=") && file.text.find('\n') == 5;
  const std::string_view text = std::string_view(file.text).substr(declared ? 6 : 0);
  const char delimiter = declared ? file.text[4] : GuessDelimiter(text);
  const std::vector<CsvRecord> records = SplitRecords(text, delimiter);
  Layout layout = FindLayout(records);
  if (layout.rows.empty()) return file.Error("the file has no rows of plain numbers");
  HOOKE_ASSIGN_OR_RETURN(const size_t count, CountColumns(file, layout, delimiter));

  std::vector<CsvColumn> columns;
  MarkCheck marks;
  for (size_t index = 0; index < count; ++index) {
    HOOKE_ASSIGN_OR_RETURN(CsvColumn column, ReadColumn(file, layout, index, policy, marks));
    // A margin, as in a sheet whose table starts in its second column.
    const bool blank = column.name.empty() && column.text.empty() && column.cells.empty() &&
                       std::ranges::all_of(column.values, [](double v) { return std::isnan(v); });
    if (!blank) columns.push_back(std::move(column));
  }
  HOOKE_RETURN_IF_ERROR(marks.Result(file, delimiter));
  if (const CsvCell* suspect = marks.Suspect(delimiter)) WarnOfGrouping(file, *suspect, columns);
  return columns;
}

}  // namespace hooke::client
