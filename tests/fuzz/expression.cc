#include <algorithm>
#include <cmath>
#include <vector>

#include "core/expr/parser/syntax.h"
#include "core/model/limits.h"
#include "tests/fuzz/targets.h"

namespace hooke::fuzz {
namespace {

bool WellFormed(const Syntax& syntax, int size);

bool AllWellFormed(const std::vector<Syntax>& parts, int size) {
  return std::ranges::all_of(parts, [&](const Syntax& part) { return WellFormed(part, size); });
}

bool WellFormed(const Syntax& syntax, int size) {
  const bool chain = syntax.kind == Syntax::Kind::kChain;
  return 0 <= syntax.begin && syntax.begin <= syntax.end && syntax.end <= size &&
         std::isfinite(syntax.number) &&
         (!chain || syntax.operands.size() == syntax.operators.size() + 1) &&
         AllWellFormed(syntax.indices, size) && AllWellFormed(syntax.operands, size);
}

// Whether `parse`, which returns whether its result is well formed, keeps the promises.
template <typename Parse>
bool ParsesOrRefuses(int size, const Parse& parse) {
  try {
    return parse();
  } catch (const SyntaxError& error) {
    return error.offset >= 0 && error.offset <= size && *error.what() != '\0';
  }
}

}  // namespace

std::string CheckExpression(std::string_view bytes) {
  const int size = static_cast<int>(bytes.size());
  const int64_t depth = Limits().nesting;
  const auto expression = [&] { return WellFormed(ParseExpression(bytes, depth), size); };
  const auto equations = [&] {
    return std::ranges::all_of(ParseEquations(bytes, depth), [&](const EquationSyntax& equation) {
      return WellFormed(equation.left, size) && WellFormed(equation.right, size) &&
             AllWellFormed(equation.ranges, size);
    });
  };
  if (!ParsesOrRefuses(size, expression)) return "an expression or its error is malformed";
  if (!ParsesOrRefuses(size, equations)) return "an equation or its error is malformed";
  return "";
}

}  // namespace hooke::fuzz
