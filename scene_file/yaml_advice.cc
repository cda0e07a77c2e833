#include "scene_file/yaml_advice.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace hooke::client {
namespace {

constexpr std::array<std::string_view, 5> kCurlyQuotes = {"“", "”", "„", "‘", "’"};
constexpr char kCurlyAdvice[] = "YAML does not read curly quotes; type straight ones (\" or ')";
constexpr char kSpaceAdvice[] = "this is a no-break space; replace it with a plain space";
constexpr char kBracketAdvice[] =
    "this bracket closes nothing, or closes a bracket of another kind";
constexpr char kColonAdvice[] =
    "unexpected `:`; check this line's indentation and that the key before it ends in `: `, or "
    "quote the text if the colon is part of it";
constexpr char kIndentationAdvice[] =
    "this does not continue what comes before it; check the indentation, and that any quotes "
    "enclose the whole value";
// Words in the parser's complaints, and what to say in their place.
constexpr std::pair<std::string_view, std::string_view> kAdvice[] = {
    {"extra comma", "an item is empty here; remove the comma"},
    {"extra closing", kBracketAdvice},
    {"mismatched flow", kBracketAdvice},
    {"multiline plain key", kColonAdvice},
    {"nested block mapping", kColonAdvice},
    {"wrongly indented seq", kIndentationAdvice},
    {"wrong indendation", kIndentationAdvice},
    {"invalid alias", "YAML reads a `*` here as an alias; quote the value"},
    {"invalid indentation", kIndentationAdvice},
    {"mapping in plain multiline", kIndentationAdvice},
    {"trailing content", kIndentationAdvice},
    {"did not find expected key", kIndentationAdvice},
    {"did not find expected '-'", kIndentationAdvice},
    {"value after mapping", "expected `key: value` here; check the colon and the indentation"},
    {"find expected ':'", "expected `key: value` here; check the colon and the indentation"},
    {"cannot start with",
     "a value cannot start with this character; remove it, or quote the value"},
    {"invalid escape",
     "inside double quotes `\\` starts an escape; write `\\\\`, or use single ones"},
};
// How far ahead to look for the bracket that closes an expression.
constexpr size_t kLookahead = 2000;

// The expression that starts `rest`, read with regard to its own brackets; or nothing if they do
// not balance.
std::optional<std::string> WholeExpression(std::string_view rest) {
  std::string open;
  std::string whole;
  for (const char c : rest.substr(0, kLookahead)) {
    if (open.empty() && std::string_view(",:]}\n").find(c) != std::string_view::npos) break;
    if (c == '(' || c == '[') open += c;
    if (c == ')' || c == ']' || c == '}') {
      if (!open.ends_with(c == ')' ? '(' : c == ']' ? '[' : '{')) return std::nullopt;
      open.pop_back();
    }
    whole += c;
  }
  if (!open.empty()) return std::nullopt;
  absl::StripTrailingAsciiWhitespace(&whole);
  return whole;
}

std::string QuoteAdvice(const std::string& expression) {
  return absl::StrCat("inside {} or [], an expression that holds `,`, `[` or `]` needs quotes: ",
                      "write ", Quoted('"' + expression + '"'));
}

// A mistake of typing on the line of `offset`, which would explain any complaint about it.
absl::Status CheckLine(const TextFile& file, size_t offset) {
  const std::string_view text = file.text;
  const size_t begin = text.substr(0, offset).rfind('\n') + 1;
  const std::string_view line = text.substr(begin, text.find_first_of("#\n", begin) - begin);
  if (line.starts_with("```")) return file.ErrorAt(begin, "this is a Markdown fence; remove it");
  if (const size_t at = line.find_first_not_of(' '); at < line.size() && line[at] == '\t') {
    return file.ErrorAt(begin + at, "YAML cannot be indented with a tab; use spaces");
  }
  for (const std::string_view quote : kCurlyQuotes) {
    if (const size_t at = line.find(quote); at < line.size()) {
      return file.ErrorAt(begin + at, kCurlyAdvice);
    }
  }
  return absl::OkStatus();
}

// The prime of an unquoted `{u[i]': 0}` opens a quote, which can stop the parser before it has
// passed on the `u`. Looks for that on the lines of `unread`.
absl::Status CheckPrimedIndex(const TextFile& file, std::string_view unread, bool in_brackets) {
  const size_t index = unread.substr(0, unread.find("]'")).rfind('[');
  if (unread.find("]'") == std::string_view::npos || index == std::string_view::npos)
    return absl::OkStatus();
  const size_t before = unread.substr(0, index).find_last_of("{,\n");
  const bool bracketed = in_brackets || unread.substr(0, index).find('{') != std::string_view::npos;
  const size_t start = SkipBlanks(file.text, unread.data() - file.text.data() + before + 1);
  const std::optional<std::string> whole =
      WholeExpression(std::string_view(file.text).substr(start));
  if (!bracketed || !whole || whole->find_first_of("\"'") == 0) return absl::OkStatus();
  return file.ErrorAt(start, QuoteAdvice(*whole));
}

}  // namespace

std::string WithoutIdleTabs(std::string text) {
  for (size_t line = 0; line < text.size();) {
    const size_t first = std::min(text.find_first_not_of(" \t", line), text.size());
    if (first == text.size() || text[first] == '\n' || text[first] == '#')
      std::fill(text.begin() + line, text.begin() + first, ' ');
    const size_t end = std::min(text.find('\n', first), text.size());
    line = end + 1;
  }
  return text;
}

bool BlankTouchingComment(const Complaint& complaint, std::string& text) {
  if (!complaint.text.starts_with("invalid comment") || text[complaint.begin] != '#') return false;
  const auto begin = text.begin() + complaint.begin;
  std::fill(begin, std::find(begin, text.end(), '\n'), ' ');
  return true;
}

absl::Status CheckPlainScalar(const TextFile& file, const YamlNode& scalar, bool in_brackets) {
  const std::string_view rest = std::string_view(file.text).substr(scalar.begin);
  if (std::ranges::any_of(kCurlyQuotes, [&](auto quote) { return rest.starts_with(quote); })) {
    return file.ErrorAt(scalar.begin, kCurlyAdvice);
  }
  if (rest.starts_with("\u00A0")) return file.ErrorAt(scalar.begin, kSpaceAdvice);
  if (!in_brackets) return absl::OkStatus();
  const size_t after = SkipBlanks(file.text, scalar.end, " \t");
  const char next = file.text[after];
  const bool open = std::ranges::count(scalar.text, '(') > std::ranges::count(scalar.text, ')');
  if (next != '[' && (next != ',' || !open)) return absl::OkStatus();
  // Brackets that never balance are a fault in the expression itself, which the server explains.
  const std::optional<std::string> whole = WholeExpression(rest);
  return whole ? file.ErrorAt(scalar.begin, QuoteAdvice(*whole)) : absl::OkStatus();
}

absl::Status SyntaxError(const TextFile& file, const Complaint& complaint, size_t parsed,
                         std::optional<size_t> open_bracket) {
  const auto says = [&](std::string_view words) {
    return complaint.text.find(words) != std::string::npos;
  };
  // A key that runs over several lines is found out at its colon.
  const size_t offset = says("multiline plain key") ? complaint.end : complaint.begin;
  HOOKE_RETURN_IF_ERROR(CheckLine(file, offset));
  const std::string_view unread =
      std::string_view(file.text).substr(0, offset).substr(std::min(parsed, offset));
  // These two make one line run on into the next, so the complaint is about a later place.
  if (const size_t at = file.text.find(":\u00A0", parsed); at < offset)
    return file.ErrorAt(at + 1, kSpaceAdvice);
  if (const size_t at = file.text.find("//", parsed);
      at < offset && (at == 0 || absl::ascii_isspace(file.text[at - 1]))) {
    return file.ErrorAt(at, "a comment starts with `#`, not `//`");
  }
  HOOKE_RETURN_IF_ERROR(CheckPrimedIndex(file, unread, open_bracket.has_value()));
  if (says("without closing quote")) return file.ErrorAt(offset - 1, "this quote is never closed");
  if (open_bracket &&
      (says("missing comma") || says("placement of ':'") || says("without a closing bracket"))) {
    const std::string closer = file.text[*open_bracket] == '{' ? "`}`" : "`]`";
    if (offset == file.text.size() || file.LineOf(*open_bracket) != file.LineOf(offset)) {
      return file.ErrorAt(*open_bracket,
                          absl::StrCat("this bracket is still open on line ", file.LineOf(offset),
                                       "; a `,` or the closing ", closer, " is missing"));
    }
    return file.ErrorAt(offset, absl::StrCat("expected `,` or ", closer, " here"));
  }
  for (const auto& [words, advice] : kAdvice) {
    if (says(words)) return file.ErrorAt(offset, advice);
  }
  return file.ErrorAt(offset, "not valid YAML: " + complaint.text);
}

}  // namespace hooke::client
