#include "core/model/mechanics/springs/body_springs.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/reroll.h"
#include "core/model/language/expression.h"

namespace hooke {
namespace {

bool NamesABody(const Tracer& tracer, const std::string& text) {
  const std::string stem(absl::StripAsciiWhitespace(text.substr(0, text.find('['))));
  return dynamic_cast<const Bodies*>(tracer.Find(stem)) != nullptr;
}

Vec3<Expr> PointOfEnd(Tracer& tracer, const v1::Spring& spring, int position, int side) {
  Vec3<Expr> point;
  if (spring.at().empty()) return point;
  const auto is_point = [](const v1::Value& value) {
    return value.expression().empty() && (value.items().empty() || value.items_size() == 3);
  };
  if (spring.at_size() != 2 || !is_point(spring.at(side))) {
    throw BadInput({SpringField(position, "at")},
                   "`at` is a point for each end, as in [[1, 0, 0], []]; [] is the centre");
  }
  for (int axis = 0; axis < spring.at(side).items_size(); ++axis) {
    point[axis] = EvaluateStartingField(
        tracer, SpringField(position, absl::StrCat("at[", side, "].items[", axis, "].expression")),
        spring.at(side).items(axis).expression());
  }
  return point;
}

}  // namespace

bool BodySprings::Claims(const Tracer& tracer, const v1::Scene& scene, int spring) {
  const Texts& ends = scene.springs(spring).between();
  if (ends.size() != 2) {
    throw BadInput({SpringField(spring, "between")},
                   absl::StrCat("`between` needs two particles or bodies, not ", ends.size()));
  }
  const bool on_body = NamesABody(tracer, ends[0]) || NamesABody(tracer, ends[1]);
  if (on_body && !scene.springs(spring).for_().empty())
    throw BadInput({SpringField(spring, "for")},
                   "`for` repeats springs between particles, and an end of this one is a body");
  if (on_body) return true;
  if (!scene.springs(spring).at().empty())
    throw BadInput({SpringField(spring, "at")},
                   "`at` gives points on bodies, and neither end is one");
  return false;
}

BodySprings::End BodySprings::ReadEnd(const v1::Scene& scene, int spring, int side, Bodies& bodies,
                                      const Particles* particles) {
  const std::string& name = scene.springs(spring).between(side);
  const Place place{SpringField(spring, absl::StrCat("between[", side, "]"))};
  End end{.at = PointOfEnd(tracer_, scene.springs(spring), spring, side)};
  if (NamesABody(tracer_, name)) {
    const auto [entry, member] = bodies.Named(name, place);
    end.frame = bodies.FrameOf(*entry, member);
    if (!entry->body().driven()) end.body = entry->first + member;
    return end;
  }
  if (const auto number =
          particles != nullptr ? particles->Named(place.field, name, {}) : std::nullopt)
    end.particle = static_cast<int64_t>(number->value());
  if (!end.particle) {
    throw BadInput(
        place, "unknown particle or body " + Quoted(name) + Suggestion(name, tracer_.Names(false)));
  }
  if (!Dot(end.at, end.at).Is(0.0)) {
    throw BadInput({SpringField(spring, "at")},
                   Quoted(name) + " is a particle, so its point under `at` is []");
  }
  end.frame = {.position = InSpace(particles->Position(*end.particle)),
               .velocity = InSpace(particles->Velocity(*end.particle))};
  return end;
}

BodySprings::BodySprings(Tracer& tracer, const v1::Scene& scene, const std::vector<int>& chosen,
                         Bodies& bodies, const Particles* particles)
    : tracer_(tracer) {
  std::array<std::vector<Expr>, 6> columns;
  for (const int k : chosen) {
    const End a = ends_.emplace_back(ReadEnd(scene, k, 0, bodies, particles));
    const End b = ends_.emplace_back(ReadEnd(scene, k, 1, bodies, particles));
    if (a.body && a.body == b.body) {
      throw BadInput({SpringField(k, "between")},
                     "this spring joins " + Quoted(scene.springs(k).between(0)) + " to itself");
    }
    const Vec3<Expr> span = a.frame.PointAt(a.at) - b.frame.PointAt(b.at);
    const Vec3<Expr> approach = a.frame.VelocityAt(a.at) - b.frame.VelocityAt(b.at);
    for (int axis = 0; axis < 6; ++axis)
      columns[axis].push_back(axis < 3 ? span[axis] : approach[axis - 3]);
  }
  const Expr i = tracer.graph().Index(0);
  std::array<Vector, 2> vectors;
  for (int axis = 0; axis < 6; ++axis) vectors[axis / 3].push_back(tracer.Column(columns[axis])(i));
  law_.emplace(tracer, scene, SpringList(tracer, scene, chosen), vectors[0]);

  const Vector pull = law_->Pull(vectors[1]);
  ArrayInfo* pulls = tracer.graph().NewArray(3 * std::ssize(chosen));
  Statement each{.loops = law_->loops()};
  for (int axis = 0; axis < 3; ++axis) each.stores.push_back({pulls, i * 3 + axis, pull[axis]});
  pulls->sources = SourcesOf({each}) | kFromState;
  tracer.Define(pulls_ = pulls, {each});

  std::vector<Store> stores;
  loads_ = tracer.graph().NewArray(6 * bodies.count(), pulls->sources);
  for (size_t k = 0; k < ends_.size(); ++k) {
    const End& end = ends_[k];
    const Vec3<Expr> torque = Cross(end.at, end.frame.ToBody(ForceOn(k)));
    for (int axis = 0; axis < 6 && end.body; ++axis) {
      const Expr value = axis < 3 ? ForceOn(k)[axis] : torque[axis - 3];
      if (!value.Is(0.0)) stores.push_back({loads_, 6 * *end.body + axis, value, true});
    }
  }
  std::vector<Statement> statements = Rerolled(stores);
  statements.insert(statements.begin(), Zeros(loads_));
  tracer.Define(loads_, std::move(statements));
}

Vec3<Expr> BodySprings::ForceOn(size_t end) const {
  Vec3<Expr> pull;
  for (int axis = 0; axis < 3; ++axis)
    pull[axis] = Load(pulls_, static_cast<int64_t>(end / 2 * 3) + axis);
  return Expr(end % 2 == 0 ? -1 : 1) * pull;
}

BodyDynamics::Load BodySprings::LoadOn(Expr number) const {
  BodyDynamics::Load load;
  for (int axis = 0; axis < 3; ++axis) {
    load.force[axis] = Load(loads_, number * 6 + axis);
    load.torque[axis] = Load(loads_, number * 6 + (3 + axis));
  }
  return load;
}

Links BodySprings::links() const {
  Links links{.traits = law_->traits()};
  std::array<std::vector<Expr>, 6> columns;
  for (size_t k = 0; k < ends_.size(); k += 2) {
    LinkEnds& numbers = links.ends.emplace_back();
    Vec3<Expr> offset;
    Vec3<Expr> rate;
    for (const int side : {0, 1}) {
      const End& end = ends_[k + side];
      numbers[side] = static_cast<int32_t>(end.particle.value_or(-1));
      const Expr sign = end.particle ? 0 : 1 - 2 * side;
      offset += sign * end.frame.PointAt(end.at);
      rate += sign * end.frame.VelocityAt(end.at);
    }
    for (int axis = 0; axis < 6; ++axis)
      columns[axis].push_back(axis < 3 ? offset[axis] : rate[axis - 3]);
  }
  for (int axis = 0; axis < 6; ++axis) {
    (axis < 3 ? links.traits.offset : links.traits.offset_rate)[axis % 3] =
        tracer_.Column(columns[axis])(tracer_.graph().Index(0));
  }
  return links;
}

std::vector<Statement> BodySprings::AddForces(Array forces) const {
  std::vector<Store> stores;
  for (size_t k = 0; k < ends_.size(); ++k) {
    for (int axis = 0; axis < 3 && ends_[k].particle; ++axis)
      stores.push_back({forces, 3 * *ends_[k].particle + axis, ForceOn(k)[axis], true});
  }
  return Rerolled(stores);
}

}  // namespace hooke
