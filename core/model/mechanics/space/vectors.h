// The vectors of a mechanical scene, and reading them from its fields.
#pragma once

#include <string>
#include <vector>

#include "core/base/vector3.h"
#include "core/expr/ir/vector.h"
#include "core/model/language/tracer.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace hooke {

using Texts = google::protobuf::RepeatedPtrField<std::string>;

// The plane is z = 0.
Vec3<Expr> InSpace(const Vector& vector);
Vector InScene(const Vec3<Expr>& vector, int dimensions);

// A vector field of the scene, or zeros if it is empty. With `live`, it may read the motion.
Vector ReadVector(Tracer& tracer, const std::string& field, const Texts& texts, int dimensions,
                  bool live, const Scope& scope = {});

// `scope`, with `here.x`, `here.y` and `here.z` standing for this position.
Scope WithHere(Scope scope, const Vec3<Expr>& position);

// The derivative in time of `e`. Fails at `place` if it reads any state but a position.
Expr RateOfChange(Tracer& tracer, Expr e, const Place& place);
Vec3<Expr> RateOfChange(Tracer& tracer, const Vec3<Expr>& vector, const Place& place);

}  // namespace hooke
