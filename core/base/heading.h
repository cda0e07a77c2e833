// The heading of a column of data, such as `Time (h)`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hooke {

struct Heading {
  // A unit is what a last pair of brackets holds, unless that is an index, as in `u[3]`. That of a
  // time may also be written as in `time_min` or `t/s`.
  explicit Heading(std::string_view text);

  // Whether it is `t`, `time`, `date` or the like, in any letter case, and no temperature.
  bool NamesTime() const;
  // Whether it is `date`, `datetime` or `timestamp`.
  bool NamesDate() const;

  std::string name;
  std::string unit;
};

// The seconds in a unit such as `h` or `days`. A year has 365.25 days.
std::optional<double> SecondsIn(std::string_view unit);

}  // namespace hooke
