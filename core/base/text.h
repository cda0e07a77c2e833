// Text for people: numbers, suggestions and patterns.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace hooke {

// The shortest text that reads back as exactly `value`.
std::string ExactText(double value);

// "; did you mean `x`?" for the entry of `known` that `name` most likely misspells, or "".
std::string Suggestion(std::string_view name, std::span<const std::string> known);

// `text`, or if it has more than `bytes`, its whole characters within them and then "...".
std::string Shortened(std::string_view text, size_t bytes);

// `text` in backticks, cut short if it is long.
std::string Quoted(std::string_view text);

// Whether `text` is `pattern`, in which `*` stands for any run of characters.
bool MatchesPattern(std::string_view pattern, std::string_view text);

// The position of the first of `columns`, which is the time, and then of those that each of
// `patterns` matches, in the patterns' order and each once. INVALID_ARGUMENT if one matches
// nothing.
absl::StatusOr<std::vector<size_t>> MatchColumns(std::span<const std::string> columns,
                                                 std::span<const std::string> patterns);

}  // namespace hooke
