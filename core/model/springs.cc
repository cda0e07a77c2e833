#include "core/model/springs.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace hooke {
namespace {

std::array<Expr, 2> EndsOf(Tracer& tracer, const v1::Scene& scene, const std::vector<int>& chosen,
                           const Particles& particles) {
  std::array<std::vector<int32_t>, 2> ends;
  for (const int k : chosen) {
    const v1::Spring& spring = scene.springs(k);
    const std::string field = SpringField(k, "between");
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
  const Expr i = tracer.graph().Index(0);
  return {Load(IndexTable(tracer.graph(), ends[0]), i),
          Load(IndexTable(tracer.graph(), ends[1]), i)};
}

}  // namespace

Springs::Springs(Tracer& tracer, const v1::Scene& scene, const std::vector<int>& chosen,
                 const Particles& particles)
    : particles_(particles),
      ends_(EndsOf(tracer, scene, chosen, particles)),
      law_(tracer, scene, chosen,
           Difference(particles.Position(ends_[0]), particles.Position(ends_[1]))) {}

Statement Springs::AddForces(Array forces) const {
  const Vector pull =
      law_.Pull(Difference(particles_.Velocity(ends_[0]), particles_.Velocity(ends_[1])));
  Statement statement{.loops = law_.loops()};
  for (const int side : {0, 1}) {
    for (int64_t axis = 0; axis < std::ssize(pull); ++axis) {
      statement.stores.push_back({forces, ends_[side] * std::ssize(pull) + axis,
                                  side == 0 ? -pull[axis] : pull[axis], true});
    }
  }
  return statement;
}

}  // namespace hooke
