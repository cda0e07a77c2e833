#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <vector>

#include "core/base/execution.h"

namespace hooke {
namespace {

constexpr size_t kLongestQuote = 60;

std::string Lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

// Insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> d(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        d[i][j] = i + j;
        continue;
      }
      d[i][j] = std::min(
          {d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        d[i][j] = std::min(d[i][j], d[i - 2][j - 2] + 1);
      }
    }
  }
  return d[a.size()][b.size()];
}

}  // namespace

std::string ExactText(double value) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr};
}

std::string Suggestion(std::string_view name, std::span<const std::string> known) {
  if (name.empty() || name.size() > kLongestQuote) return "";
  const std::string wanted = Lowercase(name);
  const size_t allowed = 1 + name.size() / 4;
  const std::string* best = nullptr;
  size_t best_distance = allowed + 2;
  for (const std::string& candidate : known) {
    PollInterruption();
    if (candidate.empty() || candidate == name || candidate.size() > kLongestQuote) continue;
    const std::string lower = Lowercase(candidate);
    size_t distance = EditDistance(wanted, lower);
    // An abbreviation counts as a match, but loses to any plain misspelling.
    const bool abbreviates = wanted.starts_with(lower) || lower.starts_with(wanted);
    if (distance > allowed) distance = abbreviates ? allowed + 1 : allowed + 2;
    if (distance < best_distance) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best == nullptr ? "" : "; did you mean " + Quoted(*best) + "?";
}

std::string Shortened(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (text[bytes] & 0xC0) == 0x80) --bytes;
  return std::string(text.substr(0, bytes)) + "...";
}

std::string Quoted(std::string_view text) { return "`" + Shortened(text, kLongestQuote) + "`"; }

bool MatchesPattern(std::string_view pattern, std::string_view text) {
  size_t p = 0;
  size_t t = 0;
  size_t star = std::string_view::npos;
  size_t resume = 0;
  while (t < text.size()) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = t;
    } else if (p < pattern.size() && pattern[p] == text[t]) {
      ++p;
      ++t;
    } else if (star != std::string_view::npos) {
      p = star + 1;
      t = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

absl::StatusOr<std::vector<size_t>> MatchColumns(std::span<const std::string> columns,
                                                 std::span<const std::string> patterns) {
  std::vector<size_t> positions = {0};
  std::vector<bool> taken(columns.size());
  taken[0] = true;
  for (const std::string& pattern : patterns) {
    bool matched = false;
    for (size_t k = 0; k < columns.size(); ++k) {
      PollInterruption();
      if (!MatchesPattern(pattern, columns[k])) continue;
      matched = true;
      if (!taken[k]) positions.push_back(k);
      taken[k] = true;
    }
    if (!matched) {
      const std::string suggestion = Suggestion(pattern, columns);
      return absl::InvalidArgumentError(
          "no column matches " + Quoted(pattern) + suggestion +
          (suggestion.empty() ? "; to" : " To") +
          " see anything but a state, add it to the scene's `outputs`");
    }
  }
  return positions;
}

}  // namespace hooke
