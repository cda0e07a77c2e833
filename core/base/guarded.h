// Inside the core, bad input and exceeded limits travel as exceptions. Neither leaves it.
#pragma once

#include <stdexcept>
#include <string>

#include "core/base/input_error.h"

namespace hooke {

// Becomes an InputError.
class BadInput : public std::runtime_error {
 public:
  BadInput(Place where, const std::string& message)
      : std::runtime_error(message), place(std::move(where)) {}
  Place place;
};

// A model or one of its kernels would pass a size limit. The message names the limit.
class LimitExceeded : public BadInput {
 public:
  explicit LimitExceeded(const std::string& message) : BadInput({}, message) {}
};

// What `work` returns, a status or a StatusOr, or the error for the BadInput that it throws.
template <typename Work>
auto Guarded(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const BadInput& error) {
    return InputError(error.place, error.what());
  }
}

}  // namespace hooke
