#include "scene_file/csv_totals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"

namespace hooke::client {
namespace {

using Records = std::span<const CsvRecord* const>;

constexpr std::array<std::string_view, 9> kSummaryWords = {
    "total", "totals", "subtotal", "sum", "mean", "average", "avg", "median", "all"};

// These could as well be names, so they count only beside one of the words above.
constexpr std::array<std::string_view, 17> kStatistics = {"sd",
                                                          "std",
                                                          "stdev",
                                                          "stddev",
                                                          "std dev",
                                                          "std. dev.",
                                                          "standard deviation",
                                                          "se",
                                                          "sem",
                                                          "standard error",
                                                          "variance",
                                                          "min",
                                                          "minimum",
                                                          "max",
                                                          "maximum",
                                                          "count",
                                                          "n"};

std::string WordIn(const CsvCell& cell) {
  if (cell.kind != CsvCell::Kind::kText) return "";
  std::string word = absl::AsciiStrToLower(std::string(cell.text));
  if (word.ends_with(':')) word.pop_back();
  return word;
}

bool IsSummaryWord(const CsvCell& cell) {
  const std::string word = WordIn(cell);
  return std::ranges::count(kSummaryWords, word) > 0 || word.ends_with(" total");
}

// Adds the rows such as `Std dev` that end the table together with a row of `totals`.
void AddStatistics(Records rows, std::vector<bool>& totals) {
  size_t first = rows.size();
  bool anchored = false;
  for (; first > 1; --first) {
    const auto& cells = rows[first - 1]->cells;
    const auto label = std::ranges::find_if(
        cells, [](const CsvCell& cell) { return cell.kind != CsvCell::Kind::kMissing; });
    if (!totals[first - 1] && std::ranges::count(kStatistics, WordIn(*label)) == 0) break;
    // A label that the row above has too names a series.
    const size_t column = label - cells.begin();
    const auto& above = rows[first - 2]->cells;
    if (column < above.size() && above[column].text == label->text) break;
    anchored = anchored || totals[first - 1];
  }
  for (size_t r = first; anchored && r < rows.size(); ++r) totals[r] = true;
}

CsvCell CellAt(const CsvRecord& row, size_t column) {
  return column < row.cells.size() ? row.cells[column] : CsvCell{};
}

// How many of the numbers in `total` are sums of the `rows` above them, to a spreadsheet's
// rounding.
size_t CountSums(const CsvRecord& total, Records rows) {
  const auto is_sum = [&](size_t column, double CsvCell::*reading) {
    double sum = 0;
    for (const CsvRecord* row : rows) {
      const CsvCell cell = CellAt(*row, column);
      if (cell.kind == CsvCell::Kind::kNumber) sum += cell.*reading;
    }
    return std::abs(total.cells[column].*reading - sum) <= 1e-4 * std::abs(sum);
  };
  size_t count = 0;
  for (size_t c = 0; c < total.cells.size() && !rows.empty(); ++c)
    count += is_sum(c, &CsvCell::with_point) || is_sum(c, &CsvCell::with_comma) ? 1 : 0;
  return count;
}

// Whether `row` holds nothing but sums of `above`, after a first cell that is like none of theirs.
bool SumsUnderItsOwnLabel(const CsvRecord& row, Records above) {
  const CsvCell& label = row.cells[0];
  const size_t numbers = row.Count(CsvCell::Kind::kNumber);
  const auto is_alike = [&](const CsvRecord* other) { return other->cells[0].text == label.text; };
  const auto is_nonzero = [](const CsvCell& cell) {
    return std::abs(cell.with_point) > 0 || std::abs(cell.with_comma) > 0;
  };
  return above.size() >= 4 && label.kind != CsvCell::Kind::kNumber &&
         label.kind != CsvCell::Kind::kTimestamp && std::ranges::any_of(row.cells, is_nonzero) &&
         std::ranges::none_of(above, is_alike) && CountSums(row, above) == numbers;
}

}  // namespace

std::vector<bool> FindTotals(std::span<const CsvRecord* const> rows) {
  struct Label {
    std::vector<size_t> rows;
    bool leads = true;  // Whether it is always the first thing in its row.
    bool sums = true;   // Whether each of its rows sums those since the last such row.
  };
  std::map<std::string_view, Label> labels;
  for (size_t r = 0, block = 0; r < rows.size(); ++r) {
    const std::vector<CsvCell>& cells = rows[r]->cells;
    const auto word = std::ranges::find_if(cells, IsSummaryWord);
    if (word == cells.end()) continue;
    Label& label = labels[word->text];
    label.rows.push_back(r);
    label.leads = label.leads && std::all_of(cells.begin(), word, [](const CsvCell& cell) {
                    return cell.kind == CsvCell::Kind::kMissing;
                  });
    label.sums =
        label.sums && r - block > 1 && CountSums(*rows[r], rows.subspan(block, r - block)) > 0;
    block = r + 1;
  }
  std::vector<bool> totals(rows.size());
  for (const auto& [text, label] : labels) {
    const bool alone = label.leads && label.rows.size() == 1 && label.rows[0] > 0;
    for (const size_t r : label.rows) totals[r] = label.sums || alone;
  }
  if (labels.empty() && SumsUnderItsOwnLabel(*rows.back(), rows.first(rows.size() - 1)))
    totals.back() = true;
  AddStatistics(rows, totals);
  return totals;
}

}  // namespace hooke::client
