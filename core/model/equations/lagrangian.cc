#include "core/model/equations/lagrangian.h"

#include "core/expr/passes/derivative.h"
#include "core/model/language/expression.h"

namespace hooke {

Lagrangian::Lagrangian(Tracer& tracer, const Equations& equations) : tracer_(tracer) {
  for (const auto& variable : equations.variables()) {
    for (const Piece& piece : variable->pieces) {
      if (piece.from_lagrangian) coordinates_.push_back(&piece);
    }
  }
  const auto& [source, syntax] = *equations.text().lagrangian;
  const Expr value = Evaluate(tracer, syntax, {.source = &source});
  if ((value.sources() & kFromUnknown) != 0)
    source.Fail(syntax, "a Lagrangian cannot read a highest derivative");
  value_ = tracer.FunctionOf({&value, 1});
  gradient_ = TraceLike(value_, tracer.state->size, [&](Builder& out, std::vector<View> arguments) {
    const View gradient = std::exchange(arguments[kResult], View());
    out.Fill(gradient, 0);
    arguments.insert(arguments.end(), {gradient, out.Vector(std::array<Expr, 1>{1})});
    out.Call(Adjoint(value_, std::array<int, 2>{kState, kResult}), arguments);
  });
}

void Lagrangian::TraceResiduals(Builder& out, const View& rates, const View& residuals) const {
  const View gradient = out.Temporary(rates.size);
  const View change = out.Temporary(rates.size);
  out.Call(gradient_, {tracer_.clock, tracer_.state, tracer_.parameters, tracer_.modes, gradient});
  TraceRateOf(out, gradient_,
              {tracer_.clock, tracer_.state, tracer_.parameters, tracer_.modes, change}, rates);
  int64_t row = 0;
  for (const Piece* piece : coordinates_) {
    out.Assign(residuals.Part(row, piece->count()), [&](Expr i) {
      return change[i + (piece->first_state + piece->spacing)] - gradient[i + piece->first_state];
    });
    row += piece->count();
  }
}

Function Lagrangian::Momenta(const Function& rates) const {
  const int64_t m = tracer_.definition.positions;
  return TraceLike(rates, 2 * m, [&](Builder& out, std::vector<View> arguments) {
    const View result = arguments[kResult];
    int64_t own = 0;
    for (const Piece* piece : coordinates_) own += piece->count();
    if (own < m) {
      const View all = arguments[kResult] = out.Temporary(tracer_.state->size);
      out.Call(rates, arguments);
      out.Copy(result, all.Part(0, 2 * m));
    }
    const View gradient = arguments[kResult] = out.Temporary(tracer_.state->size);
    out.Call(gradient_, arguments);
    for (const Piece* piece : coordinates_) {
      out.Copy(result.Part(piece->first_state, piece->count()),
               gradient.Part(piece->first_state + m, piece->count()));
      out.Copy(result.Part(piece->first_state + m, piece->count()),
               gradient.Part(piece->first_state, piece->count()));
    }
  });
}

LagrangianTerms Lagrangian::Terms() const {
  const int64_t m = tracer_.definition.positions;
  const Function momenta = TraceLike(value_, m, [&](Builder& out, std::vector<View> arguments) {
    const View result = std::exchange(arguments[kResult], out.Temporary(tracer_.state->size));
    out.Call(gradient_, arguments);
    out.Copy(result, arguments[kResult].Part(m, m));
  });
  return {value_, momenta};
}

}  // namespace hooke
