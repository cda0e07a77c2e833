#include "core/model/springs.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/derivative.h"
#include "core/model/expression.h"

namespace hooke {
namespace {

std::string SpringField(size_t spring, const std::string& part) {
  return absl::StrCat("springs[", spring, "].", part);
}

std::array<std::vector<int32_t>, 2> EndsOf(Tracer& tracer, const v1::Scene& scene,
                                           const Particles& particles) {
  std::array<std::vector<int32_t>, 2> ends;
  for (const v1::Spring& spring : scene.springs()) {
    const std::string field = SpringField(ends[0].size(), "between");
    if (spring.between_size() != 2)
      throw BadInput({field},
                     absl::StrCat("`between` needs two particles, not ", spring.between_size()));
    for (const int side : {0, 1}) {
      const std::string& name = spring.between(side);
      const std::optional<int64_t> particle = particles.Named(name);
      if (!particle) {
        throw BadInput({absl::StrCat(field, "[", side, "]")},
                       "unknown particle " + Quoted(name) + Suggestion(name, tracer.Names(false)));
      }
      ends[side].push_back(static_cast<int32_t>(*particle));
    }
    if (ends[0].back() == ends[1].back())
      throw BadInput({field}, "this spring joins " + Quoted(spring.between(0)) + " to itself");
  }
  return ends;
}

// The distance between the ends of each spring at the start, as parameters of their own.
View StartingLengths(Tracer& tracer, const Particles& particles, const std::array<Expr, 2>& ends,
                     int64_t count) {
  const int64_t offset = tracer.AddParameters(count, {"springs"}).offset;
  Builder out(tracer.graph());
  const View lengths = View(out.Argument(tracer.parameters)).Part(offset, count);
  const View start = out.Temporary(tracer.state->size);
  out.Call(tracer.definition.initial,
           {tracer.clock, tracer.state, tracer.parameters, tracer.modes, start});
  Vector span(particles.dimensions());
  for (int axis = 0; axis < particles.dimensions(); ++axis) {
    span[axis] = start[particles.Address(ends[0], axis)] - start[particles.Address(ends[1], axis)];
  }
  out.Add({.loops = {{0, 0, count - 1}},
           .stores = {{tracer.parameters, lengths.Address(tracer.graph().Index(0)),
                       Sqrt(Dot(span, span))}}});
  tracer.AddToSetUp(out.Finish().body);
  return lengths;
}

}  // namespace

Springs::Springs(Tracer& tracer, const v1::Scene& scene, const Particles& particles)
    : particles_(particles), loops_{{0, 0, scene.springs_size() - 1}} {
  const Expr i = tracer.graph().Index(0);
  const auto ends = EndsOf(tracer, scene, particles);
  for (const int side : {0, 1}) ends_[side] = Load(IndexTable(tracer.graph(), ends[side]), i);

  const auto column = [&](const std::string& part, const std::string& (v1::Spring::*text)() const,
                          std::optional<Expr> absent) {
    std::vector<Expr> values;
    for (const v1::Spring& spring : scene.springs())
      values.push_back(
          EvaluateField(tracer, SpringField(values.size(), part), (spring.*text)(), absent));
    const std::vector<double> numbers = tracer.Values(values);
    for (size_t k = 0; k < numbers.size(); ++k) {
      if (numbers[k] >= 0 && std::isfinite(numbers[k])) continue;
      throw BadInput({SpringField(k, part)}, absl::StrCat("`", part, "` is ", numbers[k],
                                                          " but must be finite and not negative"));
    }
    return tracer.Column(values)(i);
  };
  stiffness_ = column("stiffness", &v1::Spring::stiffness, std::nullopt);
  rest_ = column("rest", &v1::Spring::rest, 0);
  damping_ = column("damping", &v1::Spring::damping, 0);
  softening_ = column("softening", &v1::Spring::softening, 0);

  std::vector<Expr> unset;
  for (const v1::Spring& spring : scene.springs())
    unset.emplace_back(spring.rest().empty() ? 1 : 0);
  if (const Expr at_start = tracer.Column(unset)(i); !at_start.Is(0.0)) {
    rest_ =
        Select(at_start, StartingLengths(tracer, particles, ends_, scene.springs_size())[i], rest_);
  }
}

Vector Springs::Span() const {
  Vector span = particles_.Position(ends_[0]);
  const Vector other = particles_.Position(ends_[1]);
  for (size_t axis = 0; axis < span.size(); ++axis) span[axis] -= other[axis];
  return span;
}

// With l = distance + softening, its slope is stiffness * (l - rest) * distance / l.
Expr Springs::Energy(Expr distance) const {
  const Expr stretch = distance - rest_;
  const Expr softened = GuardedMul(softening_ * rest_, Log((distance + softening_) / rest_));
  return stiffness_ * (0.5 * (stretch * stretch) + softened);
}

Statement Springs::AddForces(Array forces) const {
  const Vector span = Span();
  const Expr distance = Sqrt(Dot(span, span));
  // The energy is differentiated by a stand-in, since `rest` may read the same distance.
  const Expr variable = Load(forces->graph->NewArray(1), 0);
  Rewriter put_back(
      [](const Node& node, const Rewriter::Args& args) { return Remake(node, args); });
  put_back.Set(variable.node(), distance);
  const Expr tension = put_back(Derivative(Energy(variable), variable));

  Vector approach = particles_.Velocity(ends_[0]);
  const Vector other = particles_.Velocity(ends_[1]);
  for (size_t axis = 0; axis < span.size(); ++axis) approach[axis] -= other[axis];
  // Where the ends meet there is no direction, and only a spring with no rest length has a
  // stiffness.
  const Expr inverse = 1 / distance;
  const Expr per_length = Select(Equal(distance, 0), Select(Equal(rest_, 0), stiffness_, 0),
                                 (tension + damping_ * (Dot(approach, span) * inverse)) * inverse);
  Statement statement{.loops = loops_};
  for (const int side : {0, 1}) {
    for (size_t axis = 0; axis < span.size(); ++axis) {
      const Expr pull = per_length * span[axis];
      statement.stores.push_back({forces,
                                  ends_[side] * std::ssize(span) + static_cast<int64_t>(axis),
                                  side == 0 ? -pull : pull, true});
    }
  }
  return statement;
}

Statement Springs::AddEnergy(Array total) const {
  const Vector span = Span();
  return {.loops = loops_, .stores = {{total, 0, Energy(Sqrt(Dot(span, span))), true}}};
}

}  // namespace hooke
