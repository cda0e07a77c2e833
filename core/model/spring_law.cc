#include "core/model/spring_law.h"

#include "absl/strings/str_cat.h"
#include "core/expr/derivative.h"
#include "core/model/expression.h"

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

std::string SpringField(int spring, const std::string& part) {
  return absl::StrCat("springs[", spring, "].", part);
}

SpringLaw::SpringLaw(Tracer& tracer, const v1::Scene& scene, const std::vector<int>& chosen,
                     Vector span)
    : graph_(tracer.graph()), loops_{{0, 0, std::ssize(chosen) - 1}}, span_(std::move(span)) {
  const Expr i = graph_.Index(0);
  const auto column = [&](const std::string& part, const std::string& (v1::Spring::*text)() const,
                          std::optional<Expr> absent) {
    std::vector<Expr> values;
    values.reserve(chosen.size());
    for (const int k : chosen)
      values.push_back(
          EvaluateField(tracer, SpringField(k, part), (scene.springs(k).*text)(), absent));
    const std::vector<double> numbers = tracer.Values(values);
    for (size_t k = 0; k < numbers.size(); ++k) {
      if (numbers[k] >= 0 && std::isfinite(numbers[k])) continue;
      throw BadInput(
          {SpringField(chosen[k], part)},
          absl::StrCat("`", part, "` is ", numbers[k], " but must be finite and not negative"));
    }
    return tracer.Column(values)(i);
  };
  stiffness_ = column("stiffness", &v1::Spring::stiffness, std::nullopt);
  rest_ = column("rest", &v1::Spring::rest, 0);
  damping_ = column("damping", &v1::Spring::damping, 0);
  softening_ = column("softening", &v1::Spring::softening, 0);

  std::vector<Expr> unset;
  unset.reserve(chosen.size());
  for (const int k : chosen) unset.emplace_back(scene.springs(k).rest().empty() ? 1 : 0);
  if (const Expr at_start = tracer.Column(unset)(i); !at_start.Is(0.0)) {
    const View lengths = StartingLengths(tracer, Sqrt(Dot(span_, span_)), std::ssize(chosen));
    rest_ = Select(at_start, lengths[i], rest_);
  }
}

// With l = distance + softening, its slope is stiffness * (l - rest) * distance / l.
Expr SpringLaw::Energy(Expr distance) const {
  const Expr stretch = distance - rest_;
  const Expr softened = GuardedMul(softening_ * rest_, Log((distance + softening_) / rest_));
  return stiffness_ * (0.5 * (stretch * stretch) + softened);
}

Vector SpringLaw::Pull(const Vector& approach) const {
  const Expr distance = Sqrt(Dot(span_, span_));
  // The energy is differentiated by a stand-in, since `rest` may read the same distance.
  const Expr variable = Load(graph_.NewArray(1), 0);
  Rewriter put_back(
      [](const Node& node, const Rewriter::Args& args) { return Remake(node, args); });
  put_back.Set(variable.node(), distance);
  const Expr tension = put_back(Derivative(Energy(variable), variable));
  // Where the ends meet there is no direction, and only a spring with no rest length has a
  // stiffness.
  const Expr inverse = 1 / distance;
  const Expr per_length = Select(Equal(distance, 0), Select(Equal(rest_, 0), stiffness_, 0),
                                 (tension + damping_ * (Dot(approach, span_) * inverse)) * inverse);
  Vector pull = span_;
  for (Expr& entry : pull) entry = per_length * entry;
  return pull;
}

Statement SpringLaw::AddEnergy(Array total) const {
  return {.loops = loops_, .stores = {{total, 0, Energy(Sqrt(Dot(span_, span_))), true}}};
}

}  // namespace hooke
