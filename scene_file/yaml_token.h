// The text and the place of one of libfyaml's tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

struct fy_token;

namespace hooke::client {

// Offsets in the source. Those of a scalar leave out its quotes, or the header of its block.
uint32_t BeginOf(fy_token* token);
uint32_t EndOf(fy_token* token);

// Empty for a null token.
std::string TextOf(fy_token* token);

// The value of a scalar that was read from `source`.
std::string ValueOf(fy_token* scalar, std::string_view source);

}  // namespace hooke::client
