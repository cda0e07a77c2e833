// Named expressions: helpers, outputs and the right sides of explicit equations.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/language/indexing.h"

namespace hooke {

// An expression for each element of a box, evaluated when it is first needed.
class Formula {
 public:
  Formula(std::string name, const Source& source, const Syntax& body, Elements elements)
      : name_(std::move(name)), source_(&source), body_(&body), elements_(std::move(elements)) {}

  const Box& box() const { return elements_.box; }

  // Stores every element, in order, to `array` from `offset` on.
  Statement Storing(Tracer& tracer, Array array, int64_t offset);
  // One element. Indices outside the box give some other one.
  Expr At(Tracer& tracer, std::span<const Expr> indices, const Scope& scope);

 private:
  std::string name_;
  const Source* source_;
  const Syntax* body_;
  Elements elements_;
  std::optional<Statement> statement_;  // Stores to a null array.
  Array values_ = nullptr;
};

// A helper with arguments. Its body is evaluated anew for each call.
class FunctionSymbol final : public Symbol {
 public:
  FunctionSymbol(Tracer& tracer, const Source& source, const EquationSyntax& equation);

  std::string Kind() const override { return "a helper with arguments"; }
  bool IsCalled() const override { return true; }
  Expr Read(const Syntax& use, const Scope& scope) override;

  // Reports the mistakes in a helper that nothing has called.
  void CheckIfUnused();

 private:
  Expr Apply(std::span<const Expr> arguments, Scope scope);

  Tracer& tracer_;
  const Source& source_;
  const EquationSyntax& equation_;
  bool used_ = false;
};

}  // namespace hooke
