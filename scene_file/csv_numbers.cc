#include "scene_file/csv_numbers.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace hooke::client {
namespace {

constexpr double kUnread = std::numeric_limits<double>::quiet_NaN();

// What some numbers show of their marks.
struct Evidence {
  void See(const CsvCell& cell) {
    words = words || cell.kind == CsvCell::Kind::kText;
    if (cell.kind != CsvCell::Kind::kNumber) return;
    const bool by_point = !std::isnan(cell.with_point);
    if (by_point != !std::isnan(cell.with_comma)) {
      ++(by_point ? points : commas);
      grouped = grouped || cell.text.find(by_point ? ',' : '.') != std::string_view::npos;
    } else if (cell.with_point == cell.with_comma) {
      const double size = std::abs(cell.with_point);
      hundreds = hundreds || (size >= 100 && size < 1000);
      ungrouped = ungrouped || size >= 1000;
    }
  }

  // The decimal mark of most of them; 0 if none shows it.
  char Mark() const { return points + commas == 0 ? 0 : points >= commas ? '.' : ','; }

  size_t points = 0;       // Numbers that need a decimal point, as `0.5` and `1,234,567` do.
  size_t commas = 0;       // Numbers that need a decimal comma.
  bool grouped = false;    // Whether one separates thousands beyond doubt, as `1,200.25` does.
  bool hundreds = false;   // Whether one is a whole number of three digits.
  bool ungrouped = false;  // Whether one has thousands, and neither mark.
  bool words = false;
};

// A number such as `1,234` or `1.234`, which has a reading with either decimal mark.
double ReadDoubtful(const CsvCell& cell, const Evidence& column, const Evidence& table,
                    char delimiter) {
  const char own = cell.text.find('.') != std::string_view::npos ? '.' : ',';
  const double decimal = own == '.' ? cell.with_point : cell.with_comma;
  const double thousands = own == '.' ? cell.with_comma : cell.with_point;
  if (column.Mark() == own) return decimal;
  // Among decimals such as `1.5`, it may as well be a slip of typing.
  if (column.Mark() != 0) return column.grouped || table.grouped ? thousands : kUnread;
  if (table.points > 0 && table.commas > 0) return kUnread;
  if (table.Mark() == own) return decimal;
  if (table.Mark() != 0) {
    return !column.ungrouped && (table.grouped || column.hundreds) ? thousands : kUnread;
  }
  // Spreadsheets with a decimal comma put semicolons between cells, and never commas.
  const bool usual = (own == ',') == (delimiter == ';');
  if (column.ungrouped || (usual && (delimiter == ',' || !column.hundreds))) return decimal;
  return kUnread;
}

}  // namespace

std::vector<std::vector<double>> ReadNumbers(std::span<const CsvCells> columns, char delimiter) {
  std::vector<Evidence> evidence(columns.size());
  Evidence table;
  for (size_t c = 0; c < columns.size(); ++c) {
    for (const CsvCell& cell : columns[c]) evidence[c].See(cell);
    if (evidence[c].words) continue;
    table.points += evidence[c].points;
    table.commas += evidence[c].commas;
    table.grouped = table.grouped || evidence[c].grouped;
  }
  std::vector<std::vector<double>> values(columns.size());
  for (size_t c = 0; c < columns.size(); ++c) {
    for (const CsvCell& cell : columns[c]) {
      const bool doubtful = std::islessgreater(cell.with_point, cell.with_comma);
      values[c].push_back(doubtful ? ReadDoubtful(cell, evidence[c], table, delimiter)
                          : evidence[c].Mark() == ',' ? cell.with_comma
                                                      : cell.with_point);
    }
  }
  return values;
}

}  // namespace hooke::client
