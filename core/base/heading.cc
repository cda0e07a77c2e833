#include "core/base/heading.h"

#include <algorithm>
#include <initializer_list>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace hooke {
namespace {

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, absl::AsciiStrToLower(std::string(word))) > 0;
}

}  // namespace

Heading::Heading(std::string_view text)
    : name(absl::StrReplaceAll(std::string(text), {{"（", "("}, {"）", ")"}, {"\u00A0", " "}})) {
  if (const size_t at = name.find_first_of("_/ "); at != std::string::npos) {
    const std::string stem = name.substr(0, at);
    const std::string rest = name.substr(std::min(name.find_first_not_of("_/ ", at), name.size()));
    // `t_s` and `T_h` are more often temperatures.
    if ((IsOneOf(stem, {"time"}) || (stem == "t" && name[at] != '_')) && SecondsIn(rest)) {
      name = stem;
      unit = rest;
    }
  }
  if (!name.ends_with(')') && !name.ends_with(']')) return;
  size_t open = name.size() - 1;
  for (int depth = 1; depth > 0 && open > 0;) {
    const char c = name[--open];
    depth += c == ')' || c == ']' ? 1 : c == '(' || c == '[' ? -1 : 0;
  }
  if (open == 0) return;
  const std::string inside = name.substr(open + 1, name.size() - open - 2);
  const bool touches = name[open - 1] != ' ';
  if (touches && inside.find_first_not_of("-0123456789") == std::string::npos && inside != "-")
    return;
  unit = std::string(absl::StripAsciiWhitespace(inside));
  name.resize(open);
  absl::StripTrailingAsciiWhitespace(&name);
}

bool Heading::NamesTime() const {
  const bool temperature = IsOneOf(unit, {"k", "c", "f", "°c", "°f", "℃", "degc", "degf", "deg c"});
  return (IsOneOf(name, {"t", "time"}) && !temperature) || NamesDate();
}

bool Heading::NamesDate() const {
  return IsOneOf(name, {"date", "datetime", "date time", "date_time", "date/time", "timestamp"});
}

std::optional<double> SecondsIn(std::string_view unit) {
  if (IsOneOf(unit, {"ms"})) return 1e-3;
  if (IsOneOf(unit, {"s", "sec", "second", "seconds"})) return 1;
  if (IsOneOf(unit, {"min", "minute", "minutes"})) return 60;
  if (IsOneOf(unit, {"h", "hr", "hrs", "hour", "hours"})) return 3600;
  if (IsOneOf(unit, {"d", "day", "days"})) return 86400;
  if (IsOneOf(unit, {"week", "weeks"})) return 7 * 86400;
  if (IsOneOf(unit, {"yr", "year", "years"})) return 365.25 * 86400;
  return std::nullopt;
}

}  // namespace hooke
