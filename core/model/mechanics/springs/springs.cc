#include "core/model/mechanics/springs/springs.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace hooke {
namespace {

std::vector<LinkEnds> NumbersOfEnds(Tracer& tracer, const v1::Scene& scene, const SpringList& list,
                                    const Particles& particles) {
  std::vector<LinkEnds> ends(list.size());
  for (const int side : {0, 1}) {
    const std::vector<double> numbers = list.Values(list.Column([&](int k, const Scope& scope) {
      const std::string field = SpringField(k, absl::StrCat("between[", side, "]"));
      const std::string& name = scene.springs(k).between(side);
      if (const std::optional<Expr> number = particles.Named(field, name, scope)) return *number;
      throw BadInput({field},
                     "unknown particle " + Quoted(name) + Suggestion(name, tracer.Names(false)));
    }));
    for (int64_t k = 0; k < list.size(); ++k) ends[k][side] = static_cast<int32_t>(numbers[k]);
  }
  for (int64_t k = 0; k < list.size(); ++k) {
    if (ends[k][0] != ends[k][1]) continue;
    throw BadInput(
        {SpringField(list.PositionOf(k), "between")},
        "this spring joins " + Quoted(scene.springs(list.PositionOf(k)).between(0)) + " to itself");
  }
  return ends;
}

Expr EndOf(Graph& graph, const std::vector<LinkEnds>& ends, int side) {
  std::vector<int32_t> numbers;
  numbers.reserve(ends.size());
  for (const LinkEnds& each : ends) numbers.push_back(each[side]);
  return Load(IndexTable(graph, numbers), graph.Index(0));
}

}  // namespace

Springs::Springs(Tracer& tracer, const v1::Scene& scene, const SpringList& list,
                 const Particles& particles)
    : particles_(particles),
      numbers_(NumbersOfEnds(tracer, scene, list, particles)),
      ends_{EndOf(tracer.graph(), numbers_, 0), EndOf(tracer.graph(), numbers_, 1)},
      law_(tracer, scene, list, particles.Position(ends_[0]) - particles.Position(ends_[1])) {}

Statement Springs::AddForces(Array forces) const {
  const Vector pull = law_.Pull(particles_.Velocity(ends_[0]) - particles_.Velocity(ends_[1]));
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
