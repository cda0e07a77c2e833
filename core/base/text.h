// Text for people: numbers, suggestions and patterns.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace hooke {

// The shortest text that reads back as exactly `value`.
std::string ExactText(double value);

// "; did you mean `x`?" for the entry of `known` that `name` most likely misspells, or "".
std::string Suggestion(std::string_view name, std::span<const std::string> known);

// `text` in backticks, cut short if it is long.
std::string Quoted(std::string_view text);

// Whether `text` is `pattern`, in which `*` stands for any run of characters.
bool MatchesPattern(std::string_view pattern, std::string_view text);

}  // namespace hooke
