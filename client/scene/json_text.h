// The pieces of JSON that need care.
#pragma once

#include <string>
#include <string_view>

namespace hooke::client {

// `text`, which must be UTF-8, as a JSON string. That is also a double-quoted YAML scalar.
std::string JsonString(std::string_view text);

// Whether `text` is a number in JSON's grammar.
bool IsJsonNumber(std::string_view text);

}  // namespace hooke::client
