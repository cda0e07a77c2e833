#include "core/base/timestamp.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace hooke {
namespace {

constexpr char kDigits[] = "0123456789";
constexpr size_t kLongestTimestamp = 64;

std::optional<absl::CivilDay> ParseDay(const std::string& text,
                                       std::initializer_list<const char*> formats) {
  for (const char* format : formats) {
    absl::Time time;
    if (!absl::ParseTime(format, text, &time, nullptr)) continue;
    const absl::CivilDay day = absl::ToCivilDay(time, absl::UTCTimeZone());
    if (day.year() >= 1000 && day.year() <= 9999) return day;
  }
  return std::nullopt;
}

bool ParseDate(std::string text, Timestamp& stamp) {
  // `2024.01` would be a number, so a month alone needs another separator.
  const bool dotted = std::ranges::count(text, '.') > 0;
  const bool named = std::ranges::any_of(text, absl::ascii_isalpha);
  if (!named && std::ranges::count(text, ' ') > 0 && !dotted) return false;
  std::ranges::replace_if(
      text, [](char c) { return c == '-' || c == '/' || c == '.' || c == ','; }, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  const auto fields = std::ranges::count(text, ' ') + 1;
  if (named) {
    stamp.day_first = stamp.month_first =
        fields == 2
            ? ParseDay(text, {"%b %Y", "%Y %b"})
            : ParseDay(text, {"%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%a %d %b %Y"});
  } else if (fields == 2 && !dotted) {
    stamp.day_first = stamp.month_first = ParseDay(text, {"%Y %m", "%m %Y"});
  } else if (fields == 3 && text.find(' ') == 4) {
    stamp.day_first = stamp.month_first = ParseDay(text, {"%Y %m %d"});
  } else if (fields == 3) {
    stamp.short_year = text.rfind(' ') + 3 == text.size();
    stamp.day_first =
        stamp.short_year ? ParseDay(text, {"%d %m %y", "%y %m %d"}) : ParseDay(text, {"%d %m %Y"});
    stamp.month_first = ParseDay(text, {stamp.short_year ? "%m %d %y" : "%m %d %Y"});
  }
  return stamp.HasDate();
}

bool ParseClock(std::string text, Timestamp& stamp) {
  absl::StrReplaceAll({{",", "."}, {"UTC", "Z"}, {"GMT", "Z"}}, &text);
  const size_t digits_end = std::min(text.find_first_not_of("0123456789:."), text.size());
  const auto colons = std::count(text.begin(), text.begin() + digits_end, ':');
  const bool twelve_hours = text.find_first_of("Mm") != std::string::npos;
  stamp.zoned = text.find_first_of("Zz+-") != std::string::npos;
  stamp.two_fields = colons == 1 && text.find('.') == std::string::npos;
  // A stopwatch's first field is not bounded, and is minutes in `75:30.5`.
  absl::Duration first;
  const bool of_minutes = stamp.of_minutes = colons == 1 && !stamp.two_fields;
  if (!twelve_hours) {
    int32_t count = 0;
    if (!absl::SimpleAtoi(text.substr(0, text.find(':')), &count)) return false;
    first = of_minutes ? absl::Minutes(count) : absl::Hours(count);
    text.replace(0, text.find(':'), "00");
  }
  std::string format = of_minutes ? "%M:%E*S" : twelve_hours ? "%I:%M" : "%H:%M";
  if (colons > 1) format += ":%E*S";
  if (twelve_hours) format += " %p";
  if (stamp.zoned) format += " %Ez";
  absl::Time time;
  if (!absl::ParseTime(format, text, &time, nullptr)) return false;
  stamp.clock = first + (time - absl::UnixEpoch());
  return true;
}

// As pandas and Python write a difference of times: `2 days 01:00:00` or `1 day, 2:00:00`.
std::optional<Timestamp> ParseElapsed(const std::string& text) {
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(" ,"), absl::SkipEmpty());
  int32_t days = 0;
  if (words.size() < 2 || words.size() > 3 || (words[1] != "day" && words[1] != "days") ||
      !absl::SimpleAtoi(words[0], &days)) {
    return std::nullopt;
  }
  Timestamp stamp{.elapsed = true, .whole_days = words.size() == 2};
  if (words.size() == 3 && (std::ranges::count(words[2], ':') != 2 || !ParseClock(words[2], stamp)))
    return std::nullopt;
  stamp.clock = stamp.clock.value_or(absl::ZeroDuration()) + 24 * absl::Hours(days);
  return stamp;
}

}  // namespace

std::optional<Timestamp> ParseTimestamp(std::string_view text) {
  if (text.size() > kLongestTimestamp || text.find_first_of(kDigits) == std::string_view::npos ||
      text.find_first_of("-/.: ") == std::string_view::npos || !absl::ascii_isalnum(text[0])) {
    return std::nullopt;
  }
  std::string date = absl::StrReplaceAll(std::string(text), {{"\u00A0", " "}, {"\u202F", " "}});
  if (absl::StrContains(date, " day")) return ParseElapsed(date);
  Timestamp stamp;
  if (const size_t colon = date.find(':'); colon != std::string::npos && colon > 0) {
    const size_t begin = date.find_last_not_of(kDigits, colon - 1) + 1;
    if (!ParseClock(date.substr(begin), stamp)) return std::nullopt;
    if (begin == 0) return stamp;
    if (std::string_view(" T_").find(date[begin - 1]) == std::string_view::npos)
      return std::nullopt;
    date.resize(begin - 1);
  }
  return ParseDate(std::move(date), stamp) ? std::optional(stamp) : std::nullopt;
}

}  // namespace hooke
