#include "core/model/data/calendar.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

namespace hooke {
namespace {

using Stamps = std::vector<std::optional<Timestamp>>;

constexpr char kIsoAdvice[] = "; write dates as year-month-day, such as 2024-01-31";

// Under a heading such as `date`, the number 20240131 is a date too.
std::optional<Timestamp> StampAt(const DataFile& file, int column, int row) {
  const double value = file[column].values(row);
  if (std::isnan(value)) return ParseTimestamp(file.Label(column, row));
  if (!file.heading(column).NamesDate() || value < 1e7 || value >= 1e8 ||
      value != std::floor(value))
    return std::nullopt;
  const auto digits = static_cast<int>(value);
  return ParseTimestamp(absl::StrCat(digits / 10000, "-", digits / 100 % 100, "-", digits % 100));
}

// Empty unless most of the column's cells are timestamps, and then all must be.
Stamps ReadStamps(const DataFile& file, int column) {
  if (file[column].cells().empty() && !file.heading(column).NamesDate()) return {};
  Stamps stamps;
  std::vector<int> others;
  int count = 0;
  for (int row = 0; row < file.rows(); ++row) {
    if (stamps.emplace_back(StampAt(file, column, row))) {
      ++count;
    } else if (!file.Label(column, row).empty()) {
      others.push_back(row);
    }
  }
  if (count == 0 || count < std::ssize(others)) return {};
  if (!others.empty())
    file.Refuse(column, others[0], "is not a valid date or clock time, as the others there are");
  return stamps;
}

// Leaves each stamp's date in `day_first`, by the one order that suits the whole column.
void SettleOrder(const DataFile& file, int column, Stamps& stamps) {
  std::optional<int> needs_day_first;
  std::optional<int> needs_month_first;
  std::optional<int> doubtful;
  for (int row = std::ssize(stamps) - 1; row >= 0; --row) {
    if (!stamps[row] || !stamps[row]->HasDate()) continue;
    const Timestamp& stamp = *stamps[row];
    if (stamp.day_first != stamp.month_first)
      (!stamp.month_first ? needs_day_first
       : !stamp.day_first ? needs_month_first
                          : doubtful) = row;
  }
  for (int row = 0; row < std::ssize(stamps); ++row) {
    if (stamps[row] && stamps[row]->short_year)
      file.Refuse(column, row, absl::StrCat("does not show which number is the year", kIsoAdvice));
  }
  if (needs_day_first && needs_month_first) {
    const auto [earlier, later] = std::minmax(*needs_day_first, *needs_month_first);
    file.Refuse(column, later,
                absl::StrCat("has its day and month the other way round from ",
                             Quoted(file.Label(column, earlier)), kIsoAdvice));
  }
  const std::string unit = absl::AsciiStrToLower(file.heading(column).unit);
  const bool month_first = needs_month_first || (!needs_day_first && unit.starts_with("mm"));
  if (doubtful && !needs_day_first && !month_first && !unit.starts_with("dd")) {
    file.Refuse(column, *doubtful,
                absl::StrCat("is ambiguous: its day and month could be swapped", kIsoAdvice,
                             ", or head the column `date (dd/mm/yyyy)` or `date (mm/dd/yyyy)`"));
  }
  for (std::optional<Timestamp>& stamp : stamps) {
    if (stamp && month_first) stamp->day_first = stamp->month_first;
  }
}

// Returns whether the column is in minutes and seconds, as one cell or its heading may show.
bool SettleClocks(const DataFile& file, int column, Stamps& stamps) {
  const std::string unit = absl::AsciiStrToLower(file.heading(column).unit);
  const bool of_minutes =
      (unit.starts_with('m') && unit.find(":s") != std::string::npos) ||
      SecondsIn(unit).value_or(3600) <= 60 ||
      std::ranges::any_of(stamps, [](const auto& stamp) { return stamp && stamp->of_minutes; });
  for (int row = 0; row < std::ssize(stamps); ++row) {
    if (!stamps[row] || !stamps[row]->two_fields || stamps[row]->HasDate()) continue;
    absl::Duration& clock = *stamps[row]->clock;
    if (of_minutes) {
      clock /= 60;
    } else if (clock > absl::Hours(24) && !unit.starts_with('h')) {
      file.Refuse(column, row,
                  "could be hours and minutes, or minutes and seconds; head the column "
                  "`time (h:mm)` or `time (mm:ss)`");
    }
  }
  const auto has_hours = [](const auto& stamp) {
    return stamp && !stamp->two_fields && !stamp->of_minutes;
  };
  return of_minutes && std::ranges::none_of(stamps, has_hours);
}

// Gives clock times the dates that stand beside them, as in a logger's `Date` and `Time`.
void AddDates(const DataFile& file, int column, Stamps& clocks) {
  for (int other = 0; other < file.columns(); ++other) {
    if (other == column || !file.heading(other).NamesDate()) continue;
    Stamps dates = ReadStamps(file, other);
    if (dates.empty()) continue;
    SettleOrder(file, other, dates);
    std::optional<absl::CivilDay> day;  // A sheet may give it only where it changes.
    for (int row = 0; row < file.rows(); ++row) {
      if (dates[row]) day = dates[row]->day_first;
      if (clocks[row]) clocks[row]->day_first = day;
    }
    return;
  }
}

// Clock times alone cannot tell 00:10 after 23:50 from one that came before it.
void CheckMidnight(const DataFile& file, int column, std::optional<int> groups,
                   const Stamps& clocks) {
  const auto counts_on = [](const auto& stamp) { return stamp && stamp->clock > absl::Hours(24); };
  if (std::ranges::any_of(clocks, counts_on)) return;
  std::map<std::string, absl::Duration> latest;
  for (int row = 0; row < std::ssize(clocks); ++row) {
    if (!clocks[row]) continue;
    const absl::Duration clock = *clocks[row]->clock;
    if (clock < std::exchange(latest[groups ? file.Label(*groups, row) : ""], clock)) {
      file.Refuse(column, row,
                  "is before the time above it, so it may be on the next day; give the times their "
                  "dates, or sort the rows");
    }
  }
}

CalendarColumn::Kind KindOf(const Timestamp& stamp) {
  if (stamp.elapsed) return CalendarColumn::Kind::kElapsed;
  if (!stamp.HasDate()) return CalendarColumn::Kind::kClockOnly;
  return stamp.zoned ? CalendarColumn::Kind::kZoned : CalendarColumn::Kind::kLocal;
}

}  // namespace

std::optional<CalendarColumn> ReadCalendarColumn(const DataFile& file, int column,
                                                 std::optional<int> groups) {
  Stamps stamps = ReadStamps(file, column);
  if (stamps.empty()) return std::nullopt;
  SettleOrder(file, column, stamps);
  const bool stopwatch = SettleClocks(file, column, stamps);
  const auto first = std::ranges::find_if(stamps, &std::optional<Timestamp>::has_value);
  if (!(*first)->HasDate() && !(*first)->elapsed) AddDates(file, column, stamps);
  CalendarColumn result{.kind = KindOf(**first),
                        .first_row = static_cast<int>(first - stamps.begin())};
  for (int row = 0; row < file.rows(); ++row) {
    std::optional<absl::Time>& instant = result.instants.emplace_back();
    if (!stamps[row]) continue;
    const Timestamp& stamp = *stamps[row];
    if (KindOf(stamp) != result.kind) {
      file.Refuse(
          column, row,
          absl::StrCat("cannot be compared with ", Quoted(file.Label(column, result.first_row)),
                       ", as only one of them has a date or a time zone"));
    }
    result.only_dates = result.only_dates && (!stamp.clock || stamp.whole_days);
    instant = absl::FromCivil(stamp.day_first.value_or(absl::CivilDay()), absl::UTCTimeZone()) +
              stamp.clock.value_or(absl::ZeroDuration());
  }
  if (result.kind == CalendarColumn::Kind::kClockOnly && !stopwatch)
    CheckMidnight(file, column, groups, stamps);
  return result;
}

}  // namespace hooke
