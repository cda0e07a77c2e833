#include "core/model/mechanics/particles/growth.h"

#include <numbers>

#include "absl/strings/str_cat.h"
#include "core/model/language/expression.h"

namespace hooke {
namespace {

using std::numbers::pi;

// Keeps the scatter apart from `uniform` and `normal`.
constexpr int kScatterStream = 77;

// Right-handed axes whose last is the direction in `texts`, as in Duff and others (2017), "Building
// an orthonormal basis, revisited".
std::vector<Vector> AxesAlong(Tracer& tracer, const std::string& field, const Texts& texts,
                              int dimensions) {
  Vector n = ReadVector(tracer, field, texts, dimensions, false);
  if (texts.empty()) n.back() = 1;
  const Expr length = Norm(n);
  if (!std::isnormal(tracer.Values({&length, 1})[0]))
    throw BadInput({field}, "this direction needs a length");
  n = (1 / length) * n;
  if (dimensions == 2) return {{n[1], -n[0]}, n};
  const Expr sign = Select(Less(n[2], 0), -1, 1);
  const Expr a = -1 / (sign + n[2]);
  const Expr b = n[0] * n[1] * a;
  return {{1 + sign * n[0] * n[0] * a, sign * b, -(sign * n[0])},
          {b, sign + n[1] * n[1] * a, -n[1]},
          n};
}

Expr PositiveField(Tracer& tracer, const std::string& field, const std::string& text,
                   std::optional<Expr> absent = std::nullopt, double most = kInfinity) {
  const Expr value = EvaluateStartingField(tracer, field, text, absent);
  if (const double number = tracer.Values({&value, 1})[0]; !(number > 0 && number <= most)) {
    throw BadInput({field}, absl::StrCat("`", field.substr(field.rfind('.') + 1), "` is ", number,
                                         " but must be positive",
                                         std::isinf(most) ? "" : ", and at most pi radians"));
  }
  return value;
}

// `along` and `around` lie from 0 to 1.
Root OnSphere(Tracer& tracer, const std::string& field, const v1::Scalp& scalp, int dimensions,
              Expr along, Expr around) {
  const Expr radius = PositiveField(tracer, field + ".radius", scalp.radius());
  const Expr rim = PositiveField(tracer, field + ".angle", scalp.angle(), pi, 1.001 * pi);
  const std::vector<Vector> cap = AxesAlong(tracer, field + ".axis", scalp.axis(), dimensions);
  Root root;
  if (dimensions == 2) {
    const Expr angle = (2 * along - 1) * rim;
    root.axes = {Cos(angle) * cap[0] - Sin(angle) * cap[1],
                 Sin(angle) * cap[0] + Cos(angle) * cap[1]};
  } else {
    const Expr height = 1 - along * (1 - Cos(rim));
    const Expr width = Sqrt(Max(1 - height * height, 0));
    const Expr turn = (2 * pi) * around;
    const Vector outward = Cos(turn) * cap[0] + Sin(turn) * cap[1];
    root.axes = {height * outward - width * cap[2], Cos(turn) * cap[1] - Sin(turn) * cap[0],
                 width * outward + height * cap[2]};
  }
  root.position = ReadVector(tracer, field + ".center", scalp.center(), dimensions, false) +
                  radius * root.axes.back();
  return root;
}

Root OnPlane(Tracer& tracer, const std::string& field, const v1::Lawn& lawn, int dimensions,
             Expr along, Expr around) {
  const Expr size = PositiveField(tracer, field + ".size", lawn.size());
  Root root{ReadVector(tracer, field + ".center", lawn.center(), dimensions, false),
            AxesAlong(tracer, field + ".normal", lawn.normal(), dimensions)};
  root.position = root.position + (size * (along - 0.5)) * root.axes[0];
  if (dimensions == 3) root.position = root.position + (size * (around - 0.5)) * root.axes[1];
  return root;
}

}  // namespace

Vector Root::Placed(const Vector& local) const {
  Vector place = position;
  for (size_t k = 0; k < local.size(); ++k) place = place + local[k] * axes[k];
  return place;
}

Root GrownRoot(Tracer& tracer, const std::string& field, const v1::Growth& growth, int dimensions,
               Expr i, int64_t count) {
  if (growth.has_sphere() == growth.has_plane())
    throw BadInput({field}, "`grow` needs exactly one of `sphere` and `plane`");
  const Expr seed = Make(Op::kHash, Make(Op::kHash, tracer.seed, kScatterStream),
                         EvaluateStartingField(tracer, field + ".seed", growth.seed(), 0));
  const Expr first = Make(Op::kHash, seed, i);
  const Expr second = Make(Op::kHash, first, 1);
  const Expr along = (i + first) / count;
  Expr around = seed + i * (std::numbers::phi - 1) + second * (0.3 / std::sqrt(count));
  around -= Floor(around);
  return growth.has_sphere()
             ? OnSphere(tracer, field + ".sphere", growth.sphere(), dimensions, along, around)
             : OnPlane(tracer, field + ".plane", growth.plane(), dimensions, along, around);
}

}  // namespace hooke
