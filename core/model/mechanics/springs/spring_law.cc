#include "core/model/mechanics/springs/spring_law.h"

#include "absl/strings/str_cat.h"
#include "core/model/language/expression.h"
#include "core/strands/elastic.h"

namespace hooke {
namespace {

// The values of `length` at the start, as parameters of their own.
View StartingLengths(Tracer& tracer, Expr length, int64_t count) {
  const Array each = tracer.graph().NewArray(count);
  const Function measure =
      tracer.Assemble(each, {{{{0, 0, count - 1}}, {{each, tracer.graph().Index(0), length}}}});
  const int64_t offset = tracer.AddParameters(count, {"springs"}).offset;
  Builder out(tracer.graph());
  const View lengths = View(out.Argument(tracer.parameters)).Part(offset, count);
  const View start = out.Temporary(tracer.state->size);
  out.Call(tracer.definition.initial,
           {tracer.clock, tracer.state, tracer.parameters, tracer.modes, start});
  const View measured = out.Temporary(count);
  out.Call(measure, {tracer.clock, start, tracer.parameters, tracer.modes, measured});
  out.Copy(lengths, measured);
  tracer.AddToSetUp(out.Finish().body);
  return lengths;
}

}  // namespace

SpringLaw::SpringLaw(Tracer& tracer, const v1::Scene& scene, const SpringList& list, Vector span)
    : graph_(tracer.graph()), loops_{{0, 0, list.size() - 1}}, span_(std::move(span)) {
  const auto column = [&](const std::string& part, const std::string& (v1::Spring::*text)() const,
                          std::optional<Expr> absent) {
    const Expr values = list.Column([&](int k, const Scope& scope) {
      return EvaluateField(tracer, SpringField(k, part), (scene.springs(k).*text)(), absent, scope);
    });
    const std::vector<double> numbers = list.Values(values);
    for (int64_t k = 0; k < list.size(); ++k) {
      if (numbers[k] >= 0 && std::isfinite(numbers[k])) continue;
      throw BadInput(
          {SpringField(list.PositionOf(k), part)},
          absl::StrCat("`", part, "` is ", numbers[k], " but must be finite and not negative"));
    }
    return values;
  };
  traits_ = {column("stiffness", &v1::Spring::stiffness, std::nullopt),
             column("rest", &v1::Spring::rest, 0), column("damping", &v1::Spring::damping, 0),
             column("softening", &v1::Spring::softening, 0)};

  const Expr at_start = list.Column(
      [&](int k, const Scope& /*scope*/) { return Expr(scene.springs(k).rest().empty() ? 1 : 0); });
  if (!at_start.Is(0.0)) {
    const View lengths = StartingLengths(tracer, Norm(span_), list.size());
    traits_.rest = Select(at_start, lengths[graph_.Index(0)], traits_.rest);
  }
}

Vector SpringLaw::Pull(const Vector& approach) const {
  const Expr distance = Sqrt(Dot(span_, span_));
  // The slope of SpringEnergy over the distance, written so that it takes one division.
  const Expr length = distance + traits_.softening;
  const Expr elastic = (traits_.stiffness * (length - traits_.rest)) * (1 / length);
  // Where the ends meet there is no direction, and only a spring with no rest length has a
  // stiffness.
  const Expr inverse = 1 / distance;
  const Expr per_length =
      Select(Equal(distance, 0), Select(Equal(traits_.rest, 0), traits_.stiffness, 0),
             elastic + traits_.damping * (Dot(approach, span_) * inverse) * inverse);
  Vector pull = span_;
  for (Expr& entry : pull) entry = per_length * entry;
  return pull;
}

Statement SpringLaw::AddEnergy(Array total) const {
  return {.loops = loops_,
          .stores = {{total, 0, strands::SpringEnergy(Norm(span_), traits_), true}}};
}

}  // namespace hooke
