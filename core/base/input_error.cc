#include "core/base/input_error.h"

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace hooke {
namespace {

constexpr char kPlacePayload[] = "hooke/place";

}  // namespace

absl::Status InputError(const Place& place, std::string_view message) {
  absl::Status status = absl::InvalidArgumentError(std::string(message));
  status.SetPayload(kPlacePayload, absl::Cord(absl::StrCat(place.offset, ":", place.field)));
  return status;
}

std::optional<Place> PlaceOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kPlacePayload);
  if (!payload) return std::nullopt;
  const std::string text(*payload);
  const size_t colon = text.find(':');
  Place place{.field = text.substr(colon + 1)};
  if (!absl::SimpleAtoi(text.substr(0, colon), &place.offset)) return std::nullopt;
  return place;
}

}  // namespace hooke
