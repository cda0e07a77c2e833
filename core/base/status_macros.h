// Early returns for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"

#define HOOKE_RETURN_IF_ERROR(expression)                                                  \
  do {                                                                                     \
    if (absl::Status hooke_status = (expression); !hooke_status.ok()) return hooke_status; \
  } while (false)

#define HOOKE_JOIN_INNER(a, b) a##b
#define HOOKE_JOIN(a, b) HOOKE_JOIN_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define HOOKE_ASSIGN_OR_RETURN(target, expression)                                          \
  auto HOOKE_JOIN(hooke_or, __LINE__) = (expression);                                       \
  if (!HOOKE_JOIN(hooke_or, __LINE__).ok()) return HOOKE_JOIN(hooke_or, __LINE__).status(); \
  target = *std::move(HOOKE_JOIN(hooke_or, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
