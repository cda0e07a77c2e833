#include "scene_file/yaml_token.h"

#include <libfyaml.h>

#include <memory>
#include <new>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace hooke::client {
namespace {

// The value of `content` between double quotes. It must be valid there.
std::string DoubleQuoted(const std::string& content) {
  const std::string text = absl::StrCat("- \"", content, "\"");
  const fy_parse_cfg options{.flags = static_cast<fy_parse_cfg_flags>(
                                 FYPCF_QUIET | FYPCF_JSON_NONE | FYPCF_SLOPPY_FLOW_INDENTATION)};
  const std::unique_ptr<fy_document, void (*)(fy_document*)> document(
      fy_document_build_from_string(&options, text.data(), text.size()), fy_document_destroy);
  if (document == nullptr) throw std::bad_alloc();
  fy_node* item = fy_node_sequence_get_by_index(fy_document_root(document.get()), 0);
  return TextOf(fy_node_get_scalar_token(item));
}

std::string CharacterByCharacter(fy_token* token) {
  const std::unique_ptr<fy_token_iter, void (*)(fy_token_iter*)> reader(fy_token_iter_create(token),
                                                                        fy_token_iter_destroy);
  std::string text;
  for (int c = 0; (c = fy_token_iter_getc(reader.get())) >= 0;) text += static_cast<char>(c);
  return text;
}

}  // namespace

uint32_t BeginOf(fy_token* token) { return fy_token_start_mark(token)->input_pos; }
uint32_t EndOf(fy_token* token) { return fy_token_end_mark(token)->input_pos; }

std::string TextOf(fy_token* token) {
  size_t length = 0;
  const char* text = token == nullptr ? nullptr : fy_token_get_text(token, &length);
  return text == nullptr ? "" : std::string(text, length);
}

// libfyaml 0.7.12 garbles three spellings without a word: two escaped primes in a row, as in
// 'x'''' = -x', an escaped backslash before an escaped line break, and the length of a folded block
// with a deeper line after a blank one. It is given the first two in another spelling.
std::string ValueOf(fy_token* scalar, std::string_view source) {
  const absl::string_view typed(source.data() + BeginOf(scalar), EndOf(scalar) - BeginOf(scalar));
  const fy_scalar_style style = fy_token_scalar_style(scalar);
  if (style == FYSS_SINGLE_QUOTED && absl::StrContains(typed, "''''"))
    return DoubleQuoted(
        absl::StrReplaceAll(typed, {{"''", "'"}, {"\\", "\\x5C"}, {"\"", "\\x22"}}));
  if (style == FYSS_DOUBLE_QUOTED && absl::StrContains(typed, "\\\\"))
    return DoubleQuoted(absl::StrReplaceAll(typed, {{"\\\\", "\\x5C"}}));
  return style == FYSS_FOLDED ? CharacterByCharacter(scalar) : TextOf(scalar);
}

}  // namespace hooke::client
