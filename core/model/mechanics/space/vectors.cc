#include "core/model/mechanics/space/vectors.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/derivative.h"
#include "core/model/language/expression.h"

namespace hooke {

Vec3<Expr> InSpace(const Vector& vector) {
  return {{vector[0], vector[1], vector.size() > 2 ? vector[2] : 0}};
}

Vector InScene(const Vec3<Expr>& vector, int dimensions) {
  return {vector.entries.begin(), vector.entries.begin() + dimensions};
}

Vector ReadVector(Tracer& tracer, const std::string& field, const Texts& texts, int dimensions,
                  bool live, const Scope& scope) {
  Vector vector(dimensions);
  if (!texts.empty() && texts.size() != dimensions) {
    throw BadInput({field},
                   absl::StrCat(Quoted(field.substr(field.rfind('.') + 1)), " has ", texts.size(),
                                " entries, but the scene's vectors have ", dimensions));
  }
  for (int axis = 0; axis < texts.size(); ++axis) {
    const std::string entry = absl::StrCat(field, "[", axis, "]");
    vector[axis] = live ? EvaluateField(tracer, entry, texts[axis], std::nullopt, scope)
                        : EvaluateStartingField(tracer, entry, texts[axis], std::nullopt, scope);
  }
  return vector;
}

Scope WithHere(Scope scope, const Vec3<Expr>& position) {
  for (int axis = 0; axis < 3; ++axis)
    scope.locals.emplace_back(std::string("here.") + "xyz"[axis], position[axis]);
  return scope;
}

Expr RateOfChange(Tracer& tracer, Expr e, const Place& place) {
  if ((e.sources() & kFromMotion) == 0) return 0;
  const int64_t positions = tracer.definition.positions;
  return Differentiator([&](const Node& load) -> Expr {
    if (load.array == tracer.clock) return 1;
    if ((load.array->sources & kFromMotion) == 0) return 0;
    const Expr address = load.args[0];
    if (load.array == tracer.state && address.is_constant() &&
        address.value() < static_cast<double>(positions)) {
      return Load(tracer.state, address + positions);
    }
    throw BadInput(place,
                   "the speed of this must be known, so it can read `t`, parameters and positions, "
                   "but no other state and no sum over them");
  })(e);
}

Vec3<Expr> RateOfChange(Tracer& tracer, const Vec3<Expr>& vector, const Place& place) {
  Vec3<Expr> rate;
  for (int axis = 0; axis < 3; ++axis) rate[axis] = RateOfChange(tracer, vector[axis], place);
  return rate;
}

}  // namespace hooke
