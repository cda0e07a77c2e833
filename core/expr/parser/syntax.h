// The expression language as it is typed, with the position of each part.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hooke {

struct Syntax {
  enum class Kind : uint8_t {
    kNumber,
    kName,   // `name`, with its `indices`, `field` and `primes`.
    kCall,   // `name(operands...)`.
    kChain,  // operands[0] operators[0] operands[1] ..., of one precedence, from the left.
    kPower,  // operands[0] ^ operands[1].
    kNegate,
    kNot,
    kFor,    // operands[0], then a kRange for each `for` and a kFilter for each `if`.
    kRange,  // `name` in operands[0]..operands[1].
    kFilter,
  };
  enum class Operator : uint8_t {
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kLess,
    kLessEqual,
    kGreater,
    kGreaterEqual,
    kEqual,
    kNotEqual,
    kAnd,
    kOr,
  };

  Kind kind = Kind::kNumber;
  int begin = 0;  // Byte offsets in the parsed text.
  int end = 0;
  double number = 0;
  std::string name;
  std::string field;
  int primes = 0;
  std::vector<Syntax> indices;
  std::vector<Syntax> operands;
  std::vector<Operator> operators;
};

// `left = right`, for each pass of `ranges`.
struct EquationSyntax {
  Syntax left;
  Syntax right;
  std::vector<Syntax> ranges;
};

class SyntaxError : public std::runtime_error {
 public:
  SyntaxError(int at, const std::string& message) : std::runtime_error(message), offset(at) {}
  int offset;
};

// Both throw SyntaxError, also for brackets nested deeper than `max_depth`.
//
// An expression may end in `for` ranges, and is then a kFor.
Syntax ParseExpression(std::string_view text, int64_t max_depth);
// One equation to a line. A line goes on inside brackets, or after or before an operator.
std::vector<EquationSyntax> ParseEquations(std::string_view text, int64_t max_depth);

}  // namespace hooke
