#include "scene_file/csv_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string_view>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/heading.h"
#include "core/base/status_macros.h"
#include "scene_file/csv_cells.h"
#include "scene_file/csv_numbers.h"
#include "scene_file/csv_totals.h"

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

bool HasData(const CsvRecord& record) {
  return !record.comment &&
         record.Count(CellKind::kNumber) + record.Count(CellKind::kTimestamp) > 0;
}

// The cells up to the last that holds anything.
size_t Width(const CsvRecord& record) {
  size_t width = record.cells.size();
  while (width > 0 && record.cells[width - 1].text.empty()) --width;
  return width;
}

// For each column, the commonest kind of cell that it holds in the records with data.
std::vector<CellKind> ColumnKinds(std::span<const CsvRecord> records) {
  constexpr std::array kKinds = {CellKind::kNumber, CellKind::kTimestamp, CellKind::kText};
  std::vector<std::array<size_t, kKinds.size()>> counts;
  for (const CsvRecord& record : records) {
    if (!HasData(record)) continue;
    counts.resize(std::max(counts.size(), Width(record)));
    for (size_t c = 0, width = Width(record); c < width; ++c) {
      for (size_t k = 0; k < kKinds.size(); ++k)
        counts[c][k] += record.cells[c].kind == kKinds[k] ? 1 : 0;
    }
  }
  std::vector<CellKind> kinds;
  kinds.reserve(counts.size());
  for (const auto& count : counts)
    kinds.push_back(kKinds[std::ranges::max_element(count) - count.begin()]);
  return kinds;
}

// Whether a record is beyond doubt a row of data, unlike `Run,5` or `2024` above the heading.
bool IsCleanRow(const CsvRecord& record, const std::vector<CellKind>& kinds) {
  if (!HasData(record) || record.cells.size() < std::min<size_t>(2, kinds.size())) return false;
  bool fits = false;
  for (size_t c = 0; c < std::min(record.cells.size(), kinds.size()); ++c) {
    const CellKind kind = record.cells[c].kind;
    if (kinds[c] == CellKind::kText || kind == CellKind::kMissing) continue;
    if (kind != kinds[c]) return false;
    fits = true;
  }
  return fits;
}

bool NamesTime(const CsvCell& cell) { return Heading(cell.text).NamesTime(); }

bool IsUnit(const CsvCell& cell) {
  constexpr std::array<std::string_view, 6> kSymbols = {"ms", "s", "min", "h", "d", "%"};
  return cell.text.starts_with('(') || cell.text.starts_with('[') ||
         std::ranges::count(kSymbols, cell.text) > 0;
}

// How well a record would serve as the heading; more is better.
auto HeadingRank(const CsvRecord& record, size_t columns) {
  return std::tuple(!record.comment || record.cells.size() == columns, !record.comment,
                    std::min(record.Count(CellKind::kText), columns),
                    std::ranges::any_of(record.cells, NamesTime),
                    std::ranges::none_of(record.cells, IsUnit));
}

struct Layout {
  const CsvRecord* heading = nullptr;
  const CsvRecord* units = nullptr;  // The line of words just under the heading.
  std::vector<const CsvRecord*> rows;
};

Layout FindLayout(std::span<const CsvRecord> records) {
  const std::vector<CellKind> kinds = ColumnKinds(records);
  auto clean = std::ranges::find_if(records, [&](auto& r) { return IsCleanRow(r, kinds); });
  if (clean == records.end()) clean = std::ranges::find_if(records, HasData);
  Layout layout;
  auto first = records.begin();
  for (auto record = records.begin(); record != clean; ++record) {
    const auto rank = HeadingRank(*record, kinds.size());
    if (HasData(*record) || !std::get<0>(rank)) continue;
    if (layout.heading == nullptr || rank >= HeadingRank(*layout.heading, kinds.size())) {
      layout.heading = &*record;
      first = record + 1;
    }
  }
  if (layout.heading != nullptr && first != clean && !HasData(*first)) layout.units = &*first;
  // Lines of words under the heading give units. From the first number on, all must be data.
  for (first = std::find_if(first, clean, HasData); first != records.end(); ++first) {
    if (!first->comment) layout.rows.push_back(&*first);
  }
  return layout;
}

// Removes the rows of totals, and returns a warning if there are any.
std::string DropTotals(const TextFile& file, std::vector<const CsvRecord*>& rows) {
  const std::vector<bool> totals = FindTotals(rows);
  const auto count = std::ranges::count(totals, true);
  if (count == 0) return "";
  const CsvRecord& first = *rows[std::ranges::find(totals, true) - totals.begin()];
  for (size_t r = 0; r < rows.size(); ++r) {
    if (totals[r]) rows[r] = nullptr;
  }
  std::erase(rows, nullptr);
  return absl::StrCat(file.PlaceOf(OffsetOf(file, first.cells[0])),
                      ": this row sums up others, so it is left out",
                      count > 1 ? absl::StrCat(", with ", count - 1, " more like it") : "");
}

// The number of columns. Refuses a row that is longer than the heading, or than the first row.
absl::StatusOr<size_t> CountColumns(const TextFile& file, Layout& layout, char delimiter) {
  const CsvRecord& first = *layout.rows.front();
  if (layout.heading != nullptr && Width(*layout.heading) == 1 && Width(first) > 1) {
    // A title, unless the rows could be single numbers with commas in them under their heading.
    const auto has_point = [](const CsvCell& cell) {
      return cell.kind == CellKind::kTimestamp || cell.text.find('.') != std::string_view::npos;
    };
    const bool split_numbers =
        delimiter == ',' && (NamesTime(layout.heading->cells[0]) ||
                             std::ranges::all_of(layout.rows, [&](const CsvRecord* row) {
                               return Width(*row) <= 2 &&
                                      std::ranges::none_of(row->cells, has_point);
                             }));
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
                       delimiter == ',' ? "; a decimal comma or a thousands separator splits a "
                                          "number that is not in quotes"
                                        : ""));
    }
    columns = std::max(columns, Width(*row));
  }
  if (columns * layout.rows.size() > kMostCellsPerByte * file.text.size()) {
    return file.Error("the table is past the limit on missing cells: most rows are far too short");
  }
  return columns;
}

// The heading of a column, with its unit from the line below if that is one of time.
std::string HeadingOf(const Layout& layout, size_t index) {
  if (layout.heading == nullptr || index >= layout.heading->cells.size()) return "";
  std::string name = Unescaped(layout.heading->cells[index]);
  if (layout.units == nullptr || index >= layout.units->cells.size()) return name;
  std::string unit(layout.units->cells[index].text);
  std::erase_if(unit, [](char c) { return c == '(' || c == ')' || c == '[' || c == ']'; });
  const bool adds = !name.empty() && Heading(name).unit.empty() && SecondsIn(unit);
  return adds ? absl::StrCat(name, " (", unit, ")") : name;
}

// A row that is too short has an empty cell at its end.
CsvCells CellsOf(const Layout& layout, size_t index) {
  CsvCells cells;
  cells.reserve(layout.rows.size());
  for (const CsvRecord* row : layout.rows) {
    const std::string_view last = row->cells.back().text;
    cells.push_back(index < row->cells.size() ? row->cells[index]
                                              : CsvCell{.text = last.substr(last.size())});
  }
  return cells;
}

CsvColumn ColumnOf(const TextFile& file, const CsvCells& cells, std::vector<double> values) {
  CsvColumn column{.values = std::move(values)};
  bool unread = false;
  for (size_t row = 0; row < cells.size(); ++row) {
    column.offsets.push_back(OffsetOf(file, cells[row]));
    unread = unread || (cells[row].kind != CellKind::kMissing && std::isnan(column.values[row]));
  }
  if (!unread) return column;
  for (const CsvCell& cell : cells)
    column.cells.push_back(cell.kind == CellKind::kMissing ? "" : Composed(Unescaped(cell)));
  return column;
}

}  // namespace

absl::StatusOr<CsvTable> ReadCsvTable(const TextFile& file) {
  // Excel writes and obeys a first line such as `sep=;`.
  const bool declared = file.text.starts_with("sep=") && file.text.find('\n') == 5;
  const std::string_view text = std::string_view(file.text).substr(declared ? 6 : 0);
  const char delimiter = declared ? file.text[4] : GuessDelimiter(text);
  const std::vector<CsvRecord> records = SplitRecords(text, delimiter);
  Layout layout = FindLayout(records);
  if (layout.rows.empty()) return file.Error("the file has no rows of numbers or dates");
  CsvTable table{.warning = DropTotals(file, layout.rows)};
  HOOKE_ASSIGN_OR_RETURN(const size_t count, CountColumns(file, layout, delimiter));

  std::vector<CsvCells> cells;
  cells.reserve(count);
  for (size_t index = 0; index < count; ++index) cells.push_back(CellsOf(layout, index));
  std::vector<std::vector<double>> values = ReadNumbers(cells, delimiter);
  for (size_t index = 0; index < count; ++index) {
    CsvColumn column = ColumnOf(file, cells[index], std::move(values[index]));
    column.name = HeadingOf(layout, index);
    // A margin, as in a sheet whose table starts in its second column.
    const bool blank = column.name.empty() && column.cells.empty() &&
                       std::ranges::all_of(column.values, [](double v) { return std::isnan(v); });
    if (!blank) table.columns.push_back(std::move(column));
  }
  return table;
}

}  // namespace hooke::client
