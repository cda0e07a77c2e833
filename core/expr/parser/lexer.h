#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hooke {

struct Token {
  enum class Kind : uint8_t { kNumber, kName, kSymbol, kPrime, kNewline, kEnd };

  Kind kind = Kind::kEnd;
  std::string_view text;  // A symbol is in its ASCII spelling, whichever way it was typed.
  int begin = 0;
  int end = 0;
  double number = 0;  // Of a number, or how many primes.
};

bool IsName(std::string_view text);

// The tokens of `text`, without comments, ending in kEnd. Throws SyntaxError.
std::vector<Token> Tokenize(std::string_view text);

}  // namespace hooke
