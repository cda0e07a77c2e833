// Pieces of JSON, for the units that should not pay for the JSON library's header.
#pragma once

#include <string>
#include <string_view>

namespace hooke::client {

// `text` as a JSON string, which is also a double-quoted YAML scalar. Bytes that are not UTF-8
// become U+FFFD.
std::string JsonString(std::string_view text);

// Whether `text` is a number in JSON's grammar, and nothing more.
bool IsJsonNumber(std::string_view text);

}  // namespace hooke::client
