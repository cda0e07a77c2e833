// The characters that steer a terminal or reorder a line, and so must not reach one from a user.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"

namespace hooke {

// Unicode's controls (Cc), its separators of lines and paragraphs, and its Bidi_Control property.
inline bool IsControlCharacter(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x61C || code == 0x200E ||
         code == 0x200F || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

// UTF-8 `text`, with the string `spell(code point)` in place of each control character.
template <typename Spell>
std::string ReplaceControlCharacters(std::string_view text, const Spell& spell) {
  const auto continues = [](char byte) { return (byte & 0xC0) == 0x80; };
  std::string replaced;
  replaced.reserve(text.size());
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    // No control character has more than three bytes, so any other byte passes by itself.
    size_t length = lead >> 5 == 0b110 ? 2 : lead >> 4 == 0b1110 ? 3 : 1;
    if (length > text.size() || !std::ranges::all_of(text.substr(1, length - 1), continues)) {
      length = 1;
    }
    uint32_t code = length == 1 ? lead : lead & (0x7F >> length);
    for (const char byte : text.substr(1, length - 1)) code = code << 6 | (byte & 0x3F);
    if (IsControlCharacter(code) && (length > 1 || lead < 0x80)) {
      replaced += spell(code);
    } else {
      replaced += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return replaced;
}

// `text`, with a JSON escape such as \u202e for each control character.
inline std::string EscapeControlCharacters(std::string_view text) {
  return ReplaceControlCharacters(text,
                                  [](uint32_t code) { return absl::StrFormat("\\u%04x", code); });
}

}  // namespace hooke
