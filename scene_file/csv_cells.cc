#include "scene_file/csv_cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/base/timestamp.h"

namespace hooke::client {
namespace {

constexpr size_t kSampledRecords = 200;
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

// Removes the separators from digits such as `1,234,567` or India's `12,34,567`. Returns false if
// they do not stand where such separators do.
bool Ungroup(std::string& digits, char separator) {
  size_t group = digits.find(separator);
  if (group == std::string::npos) return true;
  if (group == 0 || group > 3 || digits[0] == '0') return false;
  for (size_t next = 0; (next = digits.find(separator, group + 1)) != std::string::npos;) {
    if (next - group != 3 && next - group != 4) return false;
    if (separator != ',' && next - group != 4) return false;
    group = next;
  }
  if (digits.size() - group != 4) return false;
  std::erase(digits, separator);
  return std::ranges::all_of(digits, absl::ascii_isdigit);
}

// The value of `text`, which has no sign, if `mark` is its decimal mark; or NaN.
double ReadMagnitude(const std::string& text, char mark) {
  const size_t at = std::min(text.find(mark), text.size());
  std::string plain = text.substr(0, at);
  if (!Ungroup(plain, ' ') || !Ungroup(plain, mark == '.' ? ',' : '.')) return CsvCell().with_point;
  if (at < text.size()) plain.append(".").append(text, at + 1);
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  const bool whole = error == std::errc() && end == plain.data() + plain.size();
  return whole && std::isfinite(value) && plain[0] != '-' ? value : CsvCell().with_point;
}

CsvCell ReadCell(std::string_view raw) {
  CsvCell cell{.text = Trim(raw)};
  std::string plain = absl::AsciiStrToLower({cell.text.data(), cell.text.size()});
  if (std::ranges::find(kMissingWords, plain) != kMissingWords.end()) return cell;
  if (!std::ranges::all_of(plain, [](unsigned char c) { return c < 0x80 && c != '\''; })) {
    // A typographic minus, and the spaces and apostrophes that separate thousands.
    absl::StrReplaceAll({{"\u2212", "-"},
                         {"\u00A0", " "},
                         {"\u2009", " "},
                         {"\u202F", " "},
                         {"'", " "},
                         {"’", " "}},
                        &plain);
  }
  const double sign = plain.starts_with('-') ? -1 : 1;
  if (plain.starts_with('-') || plain.starts_with('+')) plain.erase(0, 1);
  cell.with_point = sign * ReadMagnitude(plain, '.');
  const bool marked = plain.find_first_of(".,") != std::string::npos;
  cell.with_comma = marked ? sign * ReadMagnitude(plain, ',') : cell.with_point;
  cell.kind = !std::isnan(cell.with_point) || !std::isnan(cell.with_comma) ? CsvCell::Kind::kNumber
              : ParseTimestamp(cell.text) ? CsvCell::Kind::kTimestamp
                                          : CsvCell::Kind::kText;
  return cell;
}

// How much data a record holds. A timestamp counts as its words, so that cutting it gains nothing.
size_t CountData(const CsvRecord& record) {
  size_t count = record.Count(CsvCell::Kind::kNumber);
  for (const CsvCell& cell : record.cells) {
    if (cell.kind == CsvCell::Kind::kTimestamp) count += 1 + std::ranges::count(cell.text, ' ');
  }
  return count;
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
      const size_t numbers = CountData(record);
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
