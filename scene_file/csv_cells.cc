#include "scene_file/csv_cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"

namespace hooke::client {
namespace {

constexpr size_t kSampledRecords = 200;
constexpr std::string_view kMinusSign = "\u2212";
constexpr std::array<std::string_view, 7> kMissingWords = {"",     "na",   "n/a", "nan",
                                                           "null", "#n/a", "-"};

std::string_view Trim(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

CsvCell ReadCell(std::string_view raw) {
  CsvCell cell{.text = Trim(raw)};
  std::string plain = absl::AsciiStrToLower({cell.text.data(), cell.text.size()});
  if (std::ranges::find(kMissingWords, plain) != kMissingWords.end()) return cell;
  if (plain.starts_with(kMinusSign)) plain.replace(0, kMinusSign.size(), "-");
  if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
  const size_t at = plain.find_first_of(".,");
  const char mark = at == std::string::npos ? '\0' : std::exchange(plain[at], '.');
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error != std::errc() || end != plain.data() + plain.size() || !std::isfinite(value)) {
    cell.kind = CsvCell::Kind::kText;
    return cell;
  }
  return {.text = cell.text, .value = value, .kind = CsvCell::Kind::kNumber, .mark = mark};
}

// `#` also starts what a spreadsheet puts in a cell that went wrong, such as `#DIV/0!`.
bool StartsComment(std::string_view cell) {
  const size_t end = cell.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0", 1);
  const bool error = end > 1 && end < cell.size() && (cell[end] == '!' || cell[end] == '?');
  return cell.starts_with('#') && !cell.starts_with("#N/A") && !error;
}

// Takes records off the front of a text.
class RecordScanner {
 public:
  RecordScanner(std::string_view text, char delimiter)
      : rest_(text),
        delimiter_(delimiter),
        padding_(delimiter == '\t' ? " " : " \t"),
        enders_(delimiter == ' ' ? std::string(" \t\n") : std::string{delimiter, '\n'}) {}

  bool Done() const { return rest_.empty(); }

  CsvRecord Next() {
    CsvRecord record;
    SkipPadding();
    record.comment = StartsComment(rest_.substr(0, rest_.find_first_of(enders_)));
    if (record.comment) rest_.remove_prefix(1);
    do {
      SkipPadding();
      record.cells.push_back(ReadCell(TakeCell()));
      if (delimiter_ == ' ') SkipPadding();
    } while (!rest_.empty() && !Take('\n') && (delimiter_ == ' ' || Take(delimiter_)));
    return record;
  }

 private:
  bool Take(char c) {
    const bool found = rest_.starts_with(c);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  void SkipPadding() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(padding_), rest_.size()));
  }

  std::string_view TakeCell() {
    const std::string_view start = rest_;
    if (rest_.starts_with('"')) {
      size_t close = rest_.find('"', 1);
      while (close < rest_.size() && rest_.substr(close).starts_with("\"\"")) {
        close = rest_.find('"', close + 2);
      }
      if (close < rest_.size()) {
        rest_.remove_prefix(close + 1);
        if (delimiter_ != ' ') SkipPadding();
        if (rest_.empty() || enders_.find(rest_[0]) != std::string::npos) {
          return start.substr(1, close - 1);
        }
      }
    }
    const size_t end = std::min(start.find_first_of(enders_), start.size());
    rest_ = start.substr(end);
    return start.substr(0, end);
  }

  std::string_view rest_;
  char delimiter_;
  std::string_view padding_;
  std::string enders_;
};

}  // namespace

size_t CsvRecord::Count(CsvCell::Kind kind) const {
  return std::ranges::count(cells, kind, &CsvCell::kind);
}

std::vector<CsvRecord> SplitRecords(std::string_view text, char delimiter, size_t most) {
  std::vector<CsvRecord> records;
  for (RecordScanner scanner(text, delimiter); !scanner.Done() && records.size() < most;) {
    CsvRecord record = scanner.Next();
    if (record.Count(CsvCell::Kind::kMissing) < record.cells.size()) {
      records.push_back(std::move(record));
    }
  }
  return records;
}

char GuessDelimiter(std::string_view text) {
  char best = ',';
  std::pair<size_t, ptrdiff_t> best_score{0, 0};
  // Earlier ones win a tie: `0,5;1,5` is two numbers, not three cells.
  for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
    std::pair<size_t, ptrdiff_t> score{0, 0};  // More numbers, then less text among them.
    for (const CsvRecord& record : SplitRecords(text, delimiter, kSampledRecords)) {
      const size_t numbers = record.Count(CsvCell::Kind::kNumber);
      // A line that only spaces can cut, and that holds words, is prose.
      const size_t words = record.Count(CsvCell::Kind::kText);
      if (record.comment || numbers == 0 || (delimiter == ' ' && words > numbers)) continue;
      score.first += numbers;
      score.second -= static_cast<ptrdiff_t>(words);
    }
    if (score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  return best;
}

}  // namespace hooke::client
