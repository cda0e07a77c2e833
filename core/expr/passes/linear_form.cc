#include "core/expr/passes/linear_form.h"

#include <algorithm>

namespace hooke {
namespace {

// factor*form, where only the form reads the unknowns. What reads none has the form 1.
struct Term {
  Term() = default;
  explicit Term(Expr known, Expr unknown = 1) : factor(known), form(unknown) {}

  bool known() const { return form.is_constant(); }
  Expr Value() const { return factor * form; }

  Expr factor, form = 1;
};

Term ProductOf(const Term& a, const Term& b) { return Term(a.factor * b.factor, a.form * b.form); }

Term SumOf(const Term& a, const Term& b) {
  if (a.form.Same(b.form)) return Term(a.factor + b.factor, a.form);
  if (a.factor.Same(b.factor)) return Term(a.factor, a.form + b.form);
  if (a.factor.Same(-b.factor)) return Term(a.factor, a.form - b.form);
  if (a.factor.Is(1.0) || a.factor.Is(-1.0))
    return Term(1, Make(Op::kFma, b.factor, b.form, a.Value()));
  return Term(1, Make(Op::kFma, a.factor, a.form, b.Value()));
}

Term TermOf(const Node& node, const Folder<Term>::Args& args) {
  const auto& [a, b, c] = args;
  if (node.op == Op::kNeg) return Term(-a.factor, a.form);
  if (node.op == Op::kAdd) return SumOf(a, b);
  if (node.op == Op::kMul) return ProductOf(a, b);
  if (node.op == Op::kFma) return SumOf(ProductOf(a, b), c);
  if (node.op == Op::kSelect && a.known() && (b.factor.Is(0.0) || c.factor.Is(0.0)))
    return Term(Select(a.factor, b.factor, c.factor), b.factor.Is(0.0) ? c.form : b.form);
  return Term(1, Copied(node, {a.Value(), b.Value(), c.Value()}));
}

}  // namespace

Statement WithFactorsCollected(Statement statement, std::span<const Array> unknowns) {
  Folder<Term> collect([&](const Node& node, const Folder<Term>::Args& args) {
    if (std::ranges::count(unknowns, node.array) > 0) return Term(1, Expr(&node));
    return std::ranges::all_of(args, &Term::known) ? Term(Expr(&node)) : TermOf(node, args);
  });
  for (Store& store : statement.stores) store.value = collect(store.value).Value();
  return statement;
}

}  // namespace hooke
