// The pieces of JSON that need care.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hooke::client {

// `text`, which must be UTF-8, as a JSON string. That is also a double-quoted YAML scalar.
std::string JsonString(std::string_view text);

// Whether `text` is a number in JSON's grammar.
bool IsJsonNumber(std::string_view text);

inline constexpr size_t kSurrogatePairLength = 12;

// The character that `text` starts with, if that is spelled as a pair such as `\ud835\udf03`.
std::optional<uint32_t> SurrogatePair(std::string_view text);

}  // namespace hooke::client
