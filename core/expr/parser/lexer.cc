#include "core/expr/parser/lexer.h"

#include <array>
#include <charconv>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "core/expr/parser/syntax.h"

namespace hooke {
namespace {

struct Spelling {
  std::string_view typed;
  Token::Kind kind;
  std::string_view meaning;
  int number = 0;
};

constexpr auto kSymbol = Token::Kind::kSymbol;
constexpr auto kPrime = Token::Kind::kPrime;

// Longer spellings come first. Those beyond ASCII are what word processors and papers leave.
constexpr auto kSpellings = std::to_array<Spelling>({
    {"**", kSymbol, "^"},  {"<=", kSymbol, "<="},
    {">=", kSymbol, ">="}, {"==", kSymbol, "=="},
    {"!=", kSymbol, "!="}, {"..", kSymbol, ".."},
    {"+", kSymbol, "+"},   {"-", kSymbol, "-"},
    {"*", kSymbol, "*"},   {"/", kSymbol, "/"},
    {"^", kSymbol, "^"},   {"<", kSymbol, "<"},
    {">", kSymbol, ">"},   {"=", kSymbol, "="},
    {"(", kSymbol, "("},   {")", kSymbol, ")"},
    {"[", kSymbol, "["},   {"]", kSymbol, "]"},
    {",", kSymbol, ","},   {".", kSymbol, "."},
    {"−", kSymbol, "-"},   {"–", kSymbol, "-"},
    {"×", kSymbol, "*"},   {"·", kSymbol, "*"},
    {"⋅", kSymbol, "*"},   {"÷", kSymbol, "/"},
    {"≤", kSymbol, "<="},  {"≥", kSymbol, ">="},
    {"≠", kSymbol, "!="},  {"²", kSymbol, "²"},
    {"³", kSymbol, "³"},   {"'", kPrime, "'", 1},
    {"’", kPrime, "'", 1}, {"‘", kPrime, "'", 1},
    {"′", kPrime, "'", 1}, {"″", kPrime, "'", 2},
    {"”", kPrime, "'", 2}, {"\"", kPrime, "'", 2},
    {"‴", kPrime, "'", 3}, {"\n", Token::Kind::kNewline, "\n"},
});

constexpr auto kSpaces = std::to_array<std::string_view>(
    {" ", "\t", "\r", "\u00a0", "\u2009", "\u202f", "\u200b", "\ufeff"});

const Spelling* SpellingAt(std::string_view rest) {
  for (const Spelling& spelling : kSpellings) {
    if (rest.starts_with(spelling.typed)) return &spelling;
  }
  return nullptr;
}

size_t SpaceAt(std::string_view rest) {
  for (const std::string_view space : kSpaces) {
    if (rest.starts_with(space)) return space.size();
  }
  return rest[0] == '#' ? std::min(rest.find('\n'), rest.size()) : 0;
}

size_t NameAt(std::string_view rest) {
  size_t length = 0;
  for (; length < rest.size(); ++length) {
    const auto c = static_cast<unsigned char>(rest[length]);
    const bool letter =
        c < 0x80 ? absl::ascii_isalnum(c) || c == '_'
                 : SpellingAt(rest.substr(length)) == nullptr && SpaceAt(rest.substr(length)) == 0;
    if (!letter) break;
  }
  return length;
}

// The length of the number that `rest` starts with, and its value.
std::pair<size_t, double> NumberAt(std::string_view rest, int offset) {
  // In `1..n` the first dot is not the number's.
  const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  if (rest.substr(digits).starts_with("..")) rest = rest.substr(0, digits);
  double value = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value);
  const std::string_view typed(rest.begin(), end);
  if (error != std::errc())
    throw SyntaxError(offset, Quoted(typed) + " is outside the range of a double");
  return {typed.size(), value};
}

std::string Unexpected(char c) {
  if (c == '&' || c == '|' || c == '!')
    return absl::StrFormat("unexpected `%c`; write `and`, `or`, `not` and `abs()`", c);
  if (c == '%') return "unexpected `%`; write mod(a, b) for a remainder";
  if (c == ';') return "unexpected `;`; put each equation on its own line";
  return absl::ascii_isprint(c) ? absl::StrFormat("unexpected `%c`", c)
                                : absl::StrFormat("unexpected control character %d", c);
}

}  // namespace

bool IsName(std::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) && NameAt(text) == text.size();
}

std::vector<Token> Tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (const size_t space = SpaceAt(rest)) {
      at += space;
      continue;
    }
    Token token{.begin = static_cast<int>(at)};
    size_t length = NameAt(rest);
    if (absl::ascii_isdigit(rest[0]) ||
        (rest.size() > 1 && rest[0] == '.' && absl::ascii_isdigit(rest[1]))) {
      token.kind = Token::Kind::kNumber;
      std::tie(length, token.number) = NumberAt(rest, token.begin);
      token.text = rest.substr(0, length);
    } else if (length > 0) {
      token.kind = Token::Kind::kName;
      token.text = rest.substr(0, length);
    } else if (const Spelling* spelling = SpellingAt(rest)) {
      token.kind = spelling->kind;
      token.text = spelling->meaning;
      token.number = spelling->number;
      length = spelling->typed.size();
    } else {
      throw SyntaxError(token.begin, Unexpected(rest[0]));
    }
    at += length;
    token.end = static_cast<int>(at);
    tokens.push_back(token);
  }
  const int end = tokens.empty() ? 0 : tokens.back().end;
  tokens.push_back({.begin = end, .end = end});
  return tokens;
}

}  // namespace hooke
