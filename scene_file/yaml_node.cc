#include "scene_file/yaml_node.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace hooke::client {
namespace {

bool IsBlank(int c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

// What one character of a scalar, or one stretch of layout, takes up in the source.
struct Spelled {
  size_t length = 1;
  bool blank = false;
};

Spelled Escape(std::string_view rest) {
  const char letter = rest.size() > 1 ? rest[1] : ' ';
  const size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (digits == 0) {
    return {2, IsBlank(letter) || letter == 'n' || letter == 't' || letter == 'r'};
  }
  const std::string_view hex = rest.substr(2, digits);
  int code = 0;
  std::from_chars(hex.data(), hex.data() + hex.size(), code, 16);
  const bool starts_surrogate_pair = code >= 0xD800 && code < 0xDC00;
  return {(2 + digits) * (starts_surrogate_pair ? 2 : 1), IsBlank(code)};
}

size_t CharacterLength(unsigned char lead) { return std::max(1, std::countl_one(lead)); }

Spelled SpelledAt(std::string_view rest, char quote) {
  if (quote == '"' && rest[0] == '\\') return Escape(rest);
  if (quote == '\'' && rest.starts_with("''")) return {2, false};
  return {CharacterLength(rest[0]), IsBlank(rest[0])};
}

bool IsQuote(char c) { return c == '"' || c == '\''; }

}  // namespace

std::vector<const YamlNode*> YamlNode::Children() const {
  std::vector<const YamlNode*> children;
  for (const YamlNode* child = first_child; child != nullptr; child = child->next_sibling) {
    children.push_back(child);
  }
  return children;
}

// Every style of scalar keeps its other characters in order and changes only the white space
// between them, so it is enough to walk through the text and the source together.
size_t YamlNode::SourceOffset(std::string_view source, size_t offset) const {
  if (alias || kind != Kind::kScalar || begin >= source.size()) return begin;
  const char style = source[begin];
  size_t at = begin;
  if (IsQuote(style)) ++at;
  if (style == '|' || style == '>') at = std::min(source.find('\n', at), source.size());
  for (size_t i = 0; i < text.size() && i <= offset; i += CharacterLength(text[i])) {
    if (IsBlank(text[i])) continue;
    Spelled spelled;
    for (; at < source.size(); at += spelled.length) {
      spelled = SpelledAt(source.substr(at), style);
      if (!spelled.blank) break;
    }
    if (offset < i + CharacterLength(text[i])) break;
    at += spelled.length;
  }
  return std::min(at, source.size());
}

size_t SkipBlanks(std::string_view source, size_t at, std::string_view skipped) {
  at = source.find_first_not_of(skipped, at);
  while (at < source.size() && source[at] == '#') {
    at = source.find_first_not_of(skipped, source.find('\n', at));
  }
  return std::min(at, source.size());
}

}  // namespace hooke::client
