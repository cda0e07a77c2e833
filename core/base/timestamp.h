// Dates and clock times, as spreadsheets and loggers write them.
#pragma once

#include <optional>
#include <string_view>

#include "absl/time/civil_time.h"
#include "absl/time/time.h"

namespace hooke {

// A date, a clock time, or both.
struct Timestamp {
  bool HasDate() const { return day_first || month_first; }

  // The date if a day comes before its month, and if after. A spelling such as `2024-01-02` gives
  // the same for both, `01/02/2024` gives two, and `13/02/2024` just one.
  std::optional<absl::CivilDay> day_first;
  std::optional<absl::CivilDay> month_first;
  // As in `01/02/03`, where any of the numbers could be the year.
  bool short_year = false;
  // Since midnight, in UTC if it is `zoned`. Without a date it may pass 24 hours.
  std::optional<absl::Duration> clock;
  bool zoned = false;
  // As in `10:15`, which is read as hours and minutes.
  bool two_fields = false;
  // As in `10:15.5`, which is minutes and seconds.
  bool of_minutes = false;
  // As in `2 days 01:00:00`: `clock` is the time since 0.
  bool elapsed = false;
  // As in `2 days`.
  bool whole_days = false;
};

std::optional<Timestamp> ParseTimestamp(std::string_view text);

}  // namespace hooke
