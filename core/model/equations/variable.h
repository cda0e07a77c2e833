// A name that equations define: a state or a helper, or an array with parts of both kinds.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "core/model/language/formula.h"

namespace hooke {

// Elements of a variable that are defined together.
struct Piece {
  int64_t count() const { return static_cast<int64_t>(Volume(box)); }

  Box box;
  Place place;
  int order = 0;  // How many derivatives are states: 0 for a helper.
  // A helper's value, or a state's highest derivative. Unset if equations give that implicitly.
  std::optional<Formula> formula;
  bool from_lagrangian = false;
  // Derivative d of element m is at first_state + d*spacing + m.
  int64_t first_state = 0;
  int64_t spacing = 0;
  int64_t first_unknown = 0;
};

class Variable final : public Symbol {
 public:
  // `rate_of` gives the derivative of the state at a position.
  Variable(Tracer& tracer, std::string name, size_t rank, Array unknowns,
           std::function<Expr(int64_t)> rate_of);

  const std::string& name() const { return name_; }
  size_t rank() const { return rank_; }
  // The first piece that shares an element with `box`, or null.
  const Piece* Overlap(const Box& box) const;
  // Derivative `primes` of the elements of a piece.
  Expr Derivative(Piece& piece, int primes, std::span<const Expr> indices, const Syntax& use,
                  const Scope& scope);

  std::string Kind() const override;
  Expr Read(const Syntax& use, const Scope& scope) override;
  std::vector<ArraySlice> ArraySlices(const Syntax& use, const Source& source) override;

  std::deque<Piece> pieces;

 private:
  Expr TimeDerivative(Expr e, const Syntax& use, const Scope& scope) const;

  Tracer& tracer_;
  std::string name_;
  size_t rank_;
  Array unknowns_;
  std::function<Expr(int64_t)> rate_of_;
};

}  // namespace hooke
