#include "scene_file/json_text.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/str_format.h"

namespace hooke::client {

std::string JsonString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    if (c == '\n') {
      quoted += "\\n";
    } else if (static_cast<unsigned char>(c) < ' ' || c == 0x7F) {
      absl::StrAppendFormat(&quoted, "\\u%04x", c);
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

bool IsJsonNumber(std::string_view text) {
  const auto skip = [&text](std::string_view one_of, size_t most) {
    const size_t count = std::min({text.find_first_not_of(one_of), text.size(), most});
    text.remove_prefix(count);
    return count > 0;
  };
  const auto digits = [&] { return skip("0123456789", text.size()); };
  skip("-", 1);
  if (!skip("0", 1) && !digits()) return false;
  if (skip(".", 1) && !digits()) return false;
  if (skip("eE", 1)) {
    skip("+-", 1);
    if (!digits()) return false;
  }
  return text.empty();
}

std::optional<uint32_t> SurrogatePair(std::string_view text) {
  if (text.size() < kSurrogatePairLength) return std::nullopt;
  const auto unit = [](std::string_view escape) {
    uint32_t code = 0;
    if (escape.starts_with("\\u")) std::from_chars(escape.data() + 2, escape.data() + 6, code, 16);
    return code;
  };
  const uint32_t high = unit(text) - 0xD800;
  const uint32_t low = unit(text.substr(6)) - 0xDC00;
  if (high >= 0x400 || low >= 0x400) return std::nullopt;
  return 0x10000 + (high << 10) + low;
}

}  // namespace hooke::client
