#include "client/cli/grid.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/spacing.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace hooke::client {

absl::StatusOr<v1::SweepAxis> ParseAxis(const std::string& text) {
  const auto refuse = [&](const std::string& why) {
    return absl::InvalidArgumentError(absl::StrCat("--vary ", Shortened(text, 200), ": ", why));
  };
  const std::pair<std::string, std::string> sides = absl::StrSplit(text, absl::MaxSplits('=', 1));
  v1::SweepAxis axis;
  axis.set_name(std::string(absl::StripAsciiWhitespace(sides.first)));
  absl::string_view list = absl::StripAsciiWhitespace(sides.second);
  if (absl::ConsumePrefix(&list, "[")) absl::ConsumeSuffix(&list, "]");
  const bool spaced = list.find(':') != absl::string_view::npos;
  const std::vector<std::string> parts = absl::StrSplit(list, spaced ? ':' : ',');
  if (axis.name().empty() || list.empty() || (spaced && parts.size() != 3))
    return refuse("expected NAME=FROM:TO:COUNT or NAME=A,B,C");
  std::vector<double> numbers;
  for (const std::string& part : parts) {
    if (!absl::SimpleAtod(part, &numbers.emplace_back()) || !std::isfinite(numbers.back()))
      return refuse(Quoted(part) + " is not a finite number");
  }
  if (!spaced) {
    axis.mutable_values()->Add(numbers.begin(), numbers.end());
    return axis;
  }
  if (numbers[2] < 1 || numbers[2] != std::floor(numbers[2]))
    return refuse("the count, which comes last, must be a whole number from 1 up");
  axis.set_from(numbers[0]);
  axis.set_to(numbers[1]);
  axis.set_count(static_cast<int64_t>(std::min(numbers[2], 1e18)));
  return axis;
}

absl::StatusOr<std::vector<std::vector<std::string>>> GridSettings(
    const std::vector<std::string>& axes, int64_t most) {
  std::vector<std::vector<std::string>> points(1);
  for (const std::string& text : axes) {
    HOOKE_ASSIGN_OR_RETURN(const v1::SweepAxis axis, ParseAxis(text));
    const std::string start = axis.name() + "=";
    if (std::ranges::any_of(points[0],
                            [&](const std::string& other) { return other.starts_with(start); }))
      return absl::InvalidArgumentError(
          absl::StrCat("--vary: ", Quoted(axis.name()), " is varied twice"));
    const int64_t count = axis.count() + axis.values_size();
    if (count > most / std::ssize(points))
      return absl::InvalidArgumentError(
          absl::StrCat("--vary: the grid is past the limit of ", most, " points"));
    const Spacing spacing(axis.from(), axis.to(), count);
    std::vector<std::vector<std::string>> longer;
    for (const std::vector<std::string>& point : points) {
      for (int k = 0; k < count; ++k) {
        longer.push_back(point);
        longer.back().push_back(start +
                                ExactText(axis.values().empty() ? spacing[k] : axis.values(k)));
      }
    }
    points = std::move(longer);
  }
  return points;
}

}  // namespace hooke::client
