// The nodes of a YAML document, and where their text stands in the source.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hooke::client {

// Scalars are never typed: `no`, `1e3` and `0.10` are all text, as written.
struct YamlNode {
  enum class Kind : uint8_t { kNull, kScalar, kSequence, kMapping };

  Kind kind = Kind::kNull;
  // Whether a sequence or mapping is written in brackets.
  bool flow = false;
  // Whether it is written as `*name`. Its text and children are then those of the anchored node.
  bool alias = false;
  // Where it starts in the source, after any anchor or tag, and where it ends.
  uint32_t begin = 0;
  uint32_t end = 0;
  // A scalar's value. For a null, its spelling, which is empty where the value was left out.
  std::string text;
  const YamlNode* first_child = nullptr;
  const YamlNode* next_sibling = nullptr;

  // The items of a sequence, or the keys and values of a mapping in turn.
  std::vector<const YamlNode*> Children() const;

  // Where byte `offset` of a scalar's text stands in `source`, through quotes, escapes, folding and
  // indentation. White space and the end of the text map to just after the character before them.
  size_t SourceOffset(std::string_view source, size_t offset) const;
};

// The first offset from `at` that is neither one of `skipped` nor in a comment.
size_t SkipBlanks(std::string_view source, size_t at, std::string_view skipped = " \t\n");

}  // namespace hooke::client
