// How the core reports bad input: a status that says which field of the scene is at fault.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace hooke {

// A place in a hooke.v1.Scene.
struct Place {
  // The path of a field, such as `equations[2]` or `parameters[0].value.items[1].expression`.
  // It may name a field that is unset; empty means the scene as a whole.
  std::string field;
  // The byte offset in that field's text, or -1 for the field as a whole.
  int offset = -1;
};

// INVALID_ARGUMENT, placed. The message states the cause and does not repeat the place.
absl::Status InputError(const Place& place, std::string_view message);

// The place of an InputError, if `status` has one.
std::optional<Place> PlaceOf(const absl::Status& status);

}  // namespace hooke
