#include "core/expr/parser/syntax.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/parser/lexer.h"

namespace hooke {
namespace {

using Kind = Syntax::Kind;
using Operator = Syntax::Operator;

enum Precedence : uint8_t { kOr, kAnd, kComparison, kSum, kProduct };

struct Infix {
  std::string_view text;
  Precedence precedence;
  Operator meaning;
};

constexpr auto kInfixes = std::to_array<Infix>({
    {"or", kOr, Operator::kOr},
    {"and", kAnd, Operator::kAnd},
    {"<", kComparison, Operator::kLess},
    {"<=", kComparison, Operator::kLessEqual},
    {">", kComparison, Operator::kGreater},
    {">=", kComparison, Operator::kGreaterEqual},
    {"==", kComparison, Operator::kEqual},
    {"!=", kComparison, Operator::kNotEqual},
    {"+", kSum, Operator::kAdd},
    {"-", kSum, Operator::kSubtract},
    {"*", kProduct, Operator::kMultiply},
    {"/", kProduct, Operator::kDivide},
});

// Keeps only the newlines that end an equation: one that has its `=`, and is followed by a line
// that has an `=` of its own or does not start with an operator.
std::vector<Token> JoinLines(const std::vector<Token>& tokens) {
  const auto is_operator = [](const Token& token) {
    return token.kind == Token::Kind::kSymbol && token.text.find_first_of("+-*/^=,") == 0;
  };
  std::vector<Token> joined;
  for (auto line = tokens.begin(); line != tokens.end();) {
    const auto end = std::find_if(line, tokens.end() - 1,
                                  [](const Token& t) { return t.kind == Token::Kind::kNewline; });
    if (line != end && !joined.empty()) {
      const bool has_equals = std::any_of(line, end, [](const Token& t) { return t.text == "="; });
      const Token& before = joined.back();
      const bool goes_on = is_operator(before) || before.text == "(" || is_operator(*line) ||
                           line->text == ")" || line->text == "for" || line->text == "if";
      if (has_equals ? line->text != "=" : !goes_on) {
        joined.push_back({.kind = Token::Kind::kNewline, .begin = before.end, .end = before.end});
      }
    }
    joined.insert(joined.end(), line, end);
    line = end + 1;
  }
  const int end = joined.empty() ? 0 : joined.back().end;
  joined.push_back({.begin = end, .end = end});
  return joined;
}

class Parser {
 public:
  Parser(std::vector<Token> tokens, int64_t max_depth)
      : tokens_(std::move(tokens)), max_depth_(max_depth) {}

  Syntax WholeExpression() {
    Syntax result = WithClauses(Expression());
    if (Peek().kind != Token::Kind::kEnd) FailAfterOperand();
    return result;
  }

  std::vector<EquationSyntax> Equations() {
    std::vector<EquationSyntax> equations;
    while (Peek().kind != Token::Kind::kEnd) {
      EquationSyntax& equation = equations.emplace_back();
      equation.left = Expression();
      if (AtLineEnd())
        throw SyntaxError(equation.left.begin, "an equation needs `=`, as in x'' = -x");
      if (!Take("=")) FailAfterOperand();
      equation.right = Expression();
      equation.ranges = Clauses();
      if (!AtLineEnd()) FailAfterOperand();
      if (Peek().kind == Token::Kind::kNewline) ++next_;
    }
    return equations;
  }

 private:
  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  bool AtLineEnd() const {
    return Peek().kind == Token::Kind::kEnd || Peek().kind == Token::Kind::kNewline;
  }

  bool Take(std::string_view text) {
    if (Peek().text != text) return false;
    ++next_;
    return true;
  }

  std::string Found() const { return AtLineEnd() ? "the end" : Quoted(Peek().text); }

  void Expect(std::string_view text) {
    if (!Take(text))
      throw SyntaxError(Peek().begin, "expected " + Quoted(text) + " but found " + Found());
  }

  void Close(std::string_view bracket, const Token& opening) {
    if (AtLineEnd()) {
      throw SyntaxError(opening.begin,
                        "this " + Quoted(opening.text) + " has no matching " + Quoted(bracket));
    }
    if (!Take(bracket)) FailAfterOperand();
  }

  [[noreturn]] void FailAfterOperand() const {
    const Token& token = Peek();
    std::string hint;
    if (token.text == "(" && tokens_[next_ - 1].kind == Token::Kind::kPrime) {
      hint = "; a primed name takes no argument, so write x' for x'(t), and x'*(...) for a product";
    } else if (token.kind == Token::Kind::kName || token.kind == Token::Kind::kNumber ||
               token.text == "(") {
      hint = "; an operator such as `*` is missing before it";
    } else if (token.kind == Token::Kind::kPrime) {
      hint = "; only a name can take a prime";
    } else if (token.text == "=") {
      hint = "; compare with `<` or `>`, or indices with `==`";
    } else if (token.text == ",") {
      hint = "; a decimal number is written with a point";
    } else if (token.text == ")" || token.text == "]") {
      hint = ", which closes nothing";
    }
    throw SyntaxError(token.begin, "unexpected " + Found() + hint);
  }

  Syntax Finished(Syntax syntax) const {
    syntax.end = tokens_[next_ - 1].end;
    return syntax;
  }

  static Syntax Around(Kind kind, Syntax operand) {
    Syntax result{.kind = kind, .begin = operand.begin};
    result.operands.push_back(std::move(operand));
    return result;
  }

  Syntax Expression() { return Chain(kOr); }

  std::optional<Operator> TakeInfix(Precedence precedence) {
    for (const Infix& infix : kInfixes) {
      if (infix.precedence == precedence && Take(infix.text)) return infix.meaning;
    }
    return std::nullopt;
  }

  Syntax Chain(Precedence precedence) {
    if (precedence == kComparison && Peek().text == "not") return Prefixed(Kind::kNot);
    const auto operand = [&] {
      return precedence == kProduct ? Signed() : Chain(static_cast<Precedence>(precedence + 1));
    };
    Syntax first = operand();
    std::optional<Operator> infix = TakeInfix(precedence);
    if (!infix) return first;
    Syntax chain = Around(Kind::kChain, std::move(first));
    for (; infix; infix = TakeInfix(precedence)) {
      chain.operators.push_back(*infix);
      chain.operands.push_back(operand());
    }
    return Finished(std::move(chain));
  }

  // Every cycle of the grammar passes through here.
  template <typename Parse>
  Syntax Nested(const Parse& parse) {
    if (++depth_ > max_depth_) {
      throw SyntaxError(Peek().begin,
                        absl::StrCat("this is nested deeper than the limit of ", max_depth_));
    }
    Syntax result = parse();
    --depth_;
    return result;
  }

  Syntax Prefixed(Kind kind) {
    const int begin = tokens_[next_++].begin;
    Syntax result =
        Around(kind, Nested([&] { return kind == Kind::kNot ? Chain(kComparison) : Signed(); }));
    result.begin = begin;
    return Finished(std::move(result));
  }

  Syntax Signed() {
    while (Take("+")) {
    }
    if (Peek().text == "-") return Prefixed(Kind::kNegate);
    Syntax base = Nested([&] { return Primary(); });
    const bool squared = Take("²");
    const bool superscript = squared || Take("³");
    if (!superscript && !Take("^")) return base;
    Syntax power = Around(Kind::kPower, std::move(base));
    power.operands.push_back(superscript ? Syntax{.number = squared ? 2.0 : 3.0}
                                         : Nested([&] { return Signed(); }));
    return Finished(std::move(power));
  }

  Syntax Primary() {
    const Token& token = Peek();
    if (token.kind == Token::Kind::kName) return NameOrCall();
    if (token.kind == Token::Kind::kNumber) {
      ++next_;
      return Finished({.begin = token.begin, .number = token.number});
    }
    if (token.text == "." && Peek(1).kind == Token::Kind::kName) {  // YAML's .nan and .inf.
      throw SyntaxError(token.begin,
                        Quoted("." + std::string(Peek(1).text)) + " is not a finite number");
    }
    if (!Take("("))
      throw SyntaxError(token.begin, "expected a number, a name or `(` but found " + Found());
    Syntax inner = Expression();
    Close(")", token);
    inner.begin = inner.kind == Kind::kName ? inner.begin : token.begin;
    return inner.kind == Kind::kName ? std::move(inner) : Finished(std::move(inner));
  }

  Syntax NameOrCall() {
    Syntax result{.kind = Kind::kName, .begin = Peek().begin, .name = std::string(Peek().text)};
    ++next_;
    if (const Token& opening = Peek(); Take("(")) {
      result.kind = Kind::kCall;
      if (Peek().text != ")") {
        do {
          result.operands.push_back(WithClauses(Expression()));
        } while (Take(","));
      }
      Close(")", opening);
      return Finished(std::move(result));
    }
    while (true) {
      const Token& token = Peek();
      if (token.kind == Token::Kind::kPrime) {
        result.primes += static_cast<int>(token.number);
        ++next_;
      } else if (result.field.empty() && Take("[")) {
        do {
          result.indices.push_back(Expression());
        } while (Take(","));
        Close("]", token);
      } else if (result.field.empty() && token.text == "." && Peek(1).kind == Token::Kind::kName) {
        result.field = Peek(1).text;
        next_ += 2;
      } else {
        return Finished(std::move(result));
      }
    }
  }

  std::vector<Syntax> Clauses() {
    std::vector<Syntax> clauses;
    while (Peek().text == "for" || (!clauses.empty() && Peek().text == "if")) {
      Syntax clause{.kind = Peek().text == "for" ? Kind::kRange : Kind::kFilter,
                    .begin = Peek().begin};
      ++next_;
      if (clause.kind == Kind::kRange) {
        if (Peek().kind != Token::Kind::kName) {
          throw SyntaxError(Peek().begin, "expected the name of an index but found " + Found());
        }
        clause.name = tokens_[next_++].text;
        Expect("in");
        clause.operands.push_back(Chain(kSum));
        Expect("..");
      }
      clause.operands.push_back(Chain(clause.kind == Kind::kRange ? kSum : kOr));
      clauses.push_back(Finished(std::move(clause)));
    }
    return clauses;
  }

  Syntax WithClauses(Syntax body) {
    if (Peek().text != "for") return body;
    Syntax result = Around(Kind::kFor, std::move(body));
    for (Syntax& clause : Clauses()) result.operands.push_back(std::move(clause));
    return Finished(std::move(result));
  }

  const std::vector<Token> tokens_;
  const int64_t max_depth_;
  size_t next_ = 0;
  int64_t depth_ = 0;
};

}  // namespace

Syntax ParseExpression(std::string_view text, int64_t max_depth) {
  std::vector<Token> tokens = Tokenize(text);
  std::erase_if(tokens, [](const Token& token) { return token.kind == Token::Kind::kNewline; });
  return Parser(std::move(tokens), max_depth).WholeExpression();
}

std::vector<EquationSyntax> ParseEquations(std::string_view text, int64_t max_depth) {
  return Parser(JoinLines(Tokenize(text)), max_depth).Equations();
}

}  // namespace hooke
