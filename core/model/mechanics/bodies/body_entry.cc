#include "core/model/mechanics/bodies/body_entry.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"

namespace hooke {
namespace {

// Entries of a tensor that differ by less than this share of its trace are equal.
constexpr double kSymmetryTolerance = 1e-9;

Quaternion<Expr> AboutAxis(int axis, Expr angle) {
  Quaternion<Expr> turn{Cos(0.5 * angle)};
  turn.v[axis] = Sin(0.5 * angle);
  return turn;
}

}  // namespace

BodyEntry::BodyEntry(Tracer& tracer, const v1::Body& body, int position)
    : tracer_(tracer), body_(body), position_(position) {}

std::string BodyEntry::Field(const std::string& part) const {
  return absl::StrCat("bodies[", position_, "].", part);
}

Group BodyEntry::Names() const {
  if (!repeated()) return {.members = {body_.name()}, .owner = "body"};
  return {.name = body_.name(), .ranges = {{0, static_cast<double>(count_ - 1)}}, .owner = "body"};
}

std::string BodyEntry::Named(int64_t member) const {
  return "the body " + Quoted(Names().MemberName(member));
}

int64_t BodyEntry::WholeNumber(const std::string& part, const std::string& text) const {
  const double value = StructuralField(tracer_, Field(part), text, 1);
  const double whole = WholeOrNan(value);
  if (!(whole >= 1)) {
    throw BadInput({Field(part)},
                   absl::StrCat("`", part, "` of ", Quoted(body_.name()), " is ", ExactText(value),
                                " but must be a whole number, 1 or more"));
  }
  tracer_.CheckCount(whole, part == "count" ? "bodies" : part, {Field(part)});
  return static_cast<int64_t>(whole);
}

void BodyEntry::Shape() {
  count_ = WholeNumber("count", body_.count());
  substeps_ = WholeNumber("substeps", body_.substeps());
  if (body_.has_shape() && body_.shape().sphere().empty() == body_.shape().box().empty())
    throw BadInput({Field("shape")}, "a `shape` is one of {sphere: RADIUS} and {box: [X, Y, Z]}");
  if (body_.driven()) RefuseForces();
}

void BodyEntry::RefuseForces() const {
  for (const auto& [given, part] :
       {std::pair(!body_.velocity().empty(), "velocity"),
        std::pair(!body_.angular_velocity().empty(), "angular_velocity"),
        std::pair(!body_.forces().empty(), "forces"), std::pair(substeps_ > 1, "substeps")}) {
    if (!given) continue;
    throw BadInput({Field(part)},
                   absl::StrCat("the body ", Quoted(body_.name()), " is driven, so it takes no `",
                                part, "`: it follows its `position` and `orientation`"));
  }
}

Scope BodyEntry::Members() const {
  if (!repeated()) return {};
  return {.loops = {{0, 0, count_ - 1}}, .locals = {{"i", member()}}};
}

std::vector<double> BodyEntry::AtStart(const std::vector<Expr>& values) const {
  if (!repeated()) return tracer_.Values(values);
  const Array result = tracer_.graph().NewArray(count_ * std::ssize(values));
  Statement statement{.loops = Members().loops};
  for (const Expr value : values) {
    statement.stores.push_back(
        {result, member() * std::ssize(values) + std::ssize(statement.stores), value});
  }
  return tracer_.Run(tracer_.Assemble(result, {statement}));
}

Expr BodyEntry::Read(const std::string& part, const std::string& text, bool live,
                     std::optional<Expr> absent) const {
  return live ? EvaluateField(tracer_, Field(part), text, absent, Members())
              : EvaluateStartingField(tracer_, Field(part), text, absent, Members());
}

Vec3<Expr> BodyEntry::ReadVec3(const std::string& part, const Texts& texts, bool live) const {
  if (!texts.empty() && texts.size() != 3) {
    throw BadInput({Field(part)}, absl::StrCat(Quoted(part.substr(part.rfind('.') + 1)), " has ",
                                               texts.size(), " entries, but a body's need 3"));
  }
  return InSpace(ReadVector(tracer_, Field(part), texts, 3, live, Members()));
}

Quaternion<Expr> BodyEntry::ReadOrientation(bool live) const {
  const v1::Orientation& given = body_.orientation();
  if (given.quaternion().empty()) {
    return AboutAxis(2, Read("orientation.yaw", given.yaw(), live, 0)) *
           AboutAxis(1, Read("orientation.pitch", given.pitch(), live, 0)) *
           AboutAxis(0, Read("orientation.roll", given.roll(), live, 0));
  }
  if (given.quaternion_size() != 4 ||
      !(given.roll().empty() && given.pitch().empty() && given.yaw().empty())) {
    throw BadInput({Field("orientation")},
                   absl::StrCat("the `orientation` of ", Quoted(body_.name()),
                                " is either a quaternion, [w, x, y, z], or angles in radians, as "
                                "in {roll: 0, pitch: 0.1, yaw: pi/2}"));
  }
  Quaternion<Expr> q;
  for (int k = 0; k < 4; ++k)
    q[k] = Read(absl::StrCat("orientation.quaternion[", k, "]"), given.quaternion(k), live);
  const std::vector<double> squares = AtStart({q.SquaredLength()});
  for (int64_t m = 0; m < count_; ++m) {
    if (std::isnormal(squares[m])) continue;
    throw BadInput({Field("orientation")},
                   absl::StrCat("the `orientation` of ", Named(m), " is a quaternion of length ",
                                std::sqrt(squares[m]), "; no rotation at all is [1, 0, 0, 0]"));
  }
  return Normalized(q);
}

const Frame& BodyEntry::Given() {
  if (given_) return *given_;
  const Place place{Field("position")};
  const Tracer::Working working(tracer_, &given_, body_.name(), place);
  const bool driven = body_.driven();
  Frame frame{.position = ReadVec3("position", body_.position(), driven),
              .velocity = ReadVec3("velocity", body_.velocity(), false),
              .orientation = ReadOrientation(driven),
              .spin = ReadVec3("angular_velocity", body_.angular_velocity(), false)};
  if (driven) {
    const Quaternion<Expr>& q = frame.orientation;
    const Expr everything = Dot(frame.position, frame.position) + q.SquaredLength();
    if ((everything.sources() & (kFromState | kComputed)) != 0) {
      throw BadInput(place, absl::StrCat("the driven body ", Quoted(body_.name()),
                                         " follows `t` and parameters, but cannot read a state"));
    }
    frame.velocity = RateOfChange(tracer_, frame.position, place);
    const Quaternion<Expr> rate{RateOfChange(tracer_, q.w, place),
                                RateOfChange(tracer_, q.v, place)};
    frame.spin = Expr(2) * (q.Conjugate() * rate).v;
  }
  return given_.emplace(frame);
}

void BodyEntry::RequirePositive(const std::string& part, const std::vector<Expr>& values,
                                const std::string& what) const {
  const std::vector<double> numbers = AtStart(values);
  for (int64_t k = 0; k < std::ssize(numbers); ++k) {
    if (numbers[k] > 0 && std::isfinite(numbers[k])) continue;
    throw BadInput({Field(part)}, absl::StrCat(what, " of ", Named(k / std::ssize(values)), " is ",
                                               numbers[k], " but must be finite and positive"));
  }
}

Expr BodyEntry::Mass() {
  if (mass_) return *mass_;
  const Tracer::Working working(tracer_, &mass_, body_.name() + ".mass", {Field("mass")});
  if (body_.mass().empty())
    throw BadInput({Field("mass")}, "the body " + Quoted(body_.name()) + " needs a `mass`");
  const Expr mass = Read("mass", body_.mass(), true);
  RequirePositive("mass", {mass}, "the mass");
  return mass_.emplace(mass);
}

BodyEntry::Solid BodyEntry::solid() const {
  if (!body_.has_shape()) return Solid::kPoint;
  return body_.shape().box().empty() ? Solid::kSphere : Solid::kBox;
}

Vec3<Expr> BodyEntry::HalfSize() {
  if (solid() == Solid::kPoint) return {};
  if (solid() == Solid::kSphere) {
    const Expr radius = Read("shape.sphere", body_.shape().sphere(), false);
    RequirePositive("shape.sphere", {radius}, "the radius");
    return {{radius, radius, radius}};
  }
  const Vec3<Expr> edges = ReadVec3("shape.box", body_.shape().box(), false);
  RequirePositive("shape.box", InScene(edges, 3), "an edge");
  return Expr(0.5) * edges;
}

Symmetric3<Expr> BodyEntry::SolidInertia() {
  if (solid() == Solid::kPoint) {
    throw BadInput({Field("inertia")}, "the body " + Quoted(body_.name()) +
                                           " needs an `inertia`, or a `shape` to take it from");
  }
  const Vec3<Expr> half = HalfSize();
  const Expr share = Mass() / (solid() == Solid::kSphere ? 5 : 3);
  Symmetric3<Expr> tensor;
  for (int axis = 0; axis < 3; ++axis) {
    const Expr a = half[(axis + 1) % 3];
    const Expr b = half[(axis + 2) % 3];
    tensor.entries[axis] = share * (a * a + b * b);
  }
  return tensor;
}

Symmetric3<Expr> BodyEntry::ReadInertia() const {
  const auto& rows = body_.inertia();
  const int width = rows[0].items_size();
  if (rows.size() != 3 || (width != 0 && width != 3) || rows[1].items_size() != width ||
      rows[2].items_size() != width) {
    throw BadInput({Field("inertia")}, "the `inertia` of " + Quoted(body_.name()) +
                                           " is three principal moments, or three rows of three");
  }
  Symmetric3<Expr> tensor;
  const auto entry = [&](int row, int column) {
    if (width == 0)
      return Read(absl::StrCat("inertia[", row, "].expression"), rows[row].expression(), true);
    return Read(absl::StrCat("inertia[", row, "].items[", column, "].expression"),
                rows[row].items(column).expression(), true);
  };
  for (int axis = 0; axis < 3; ++axis) tensor.entries[axis] = entry(axis, axis);
  for (int axis = 0; axis < width; ++axis) {
    const int row = axis == 0 ? 1 : 0;
    const int column = 3 - axis - row;
    const Expr above = entry(row, column);
    const Expr below = entry(column, row);
    tensor.entries[3 + axis] = above.Same(below) ? above : 0.5 * (above + below);
    const std::vector<double> values =
        AtStart({above, below, tensor.At(0, 0) + tensor.At(1, 1) + tensor.At(2, 2)});
    for (int64_t m = 0; m < count_; ++m) {
      const double* v = &values[3 * m];
      if (!(std::abs(v[0] - v[1]) > kSymmetryTolerance * std::abs(v[2]))) continue;
      throw BadInput(
          {Field("inertia")},
          absl::StrCat("the inertia of ", Named(m), " must be symmetric, but row ", row + 1,
                       " has ", v[0], " where row ", column + 1, " has ", v[1]));
    }
  }
  return tensor;
}

const Symmetric3<Expr>& BodyEntry::Inertia() {
  if (inertia_) return *inertia_;
  const Tracer::Working working(tracer_, &inertia_, "inertia", {Field("inertia")});
  const Symmetric3<Expr> tensor = body_.inertia().empty() ? SolidInertia() : ReadInertia();
  const std::vector<double> pivots = AtStart(Pivots(tensor));
  for (int64_t k = 0; k < std::ssize(pivots); ++k) {
    if (pivots[k] > 0 && std::isfinite(pivots[k])) continue;
    throw BadInput({Field("inertia")},
                   absl::StrCat("the inertia of ", Named(k / 3),
                                " must be positive definite: its moment about every axis must be "
                                "finite and positive"));
  }
  return inertia_.emplace(tensor);
}

bool IsDiagonal(const Symmetric3<Expr>& tensor) {
  return tensor.At(0, 1).Is(0.0) && tensor.At(0, 2).Is(0.0) && tensor.At(1, 2).Is(0.0);
}

Symmetric3<Expr> Inverse(const Symmetric3<Expr>& tensor) {
  Symmetric3<Expr> inverse;
  const Expr scale = 1 / tensor.Determinant();
  for (int axis = 0; axis < 3; ++axis) {
    inverse.entries[axis] =
        IsDiagonal(tensor) ? 1 / tensor.At(axis, axis) : scale * tensor.Cofactor(axis, axis);
    inverse.entries[3 + axis] = scale * tensor.Cofactor((axis + 1) % 3, (axis + 2) % 3);
  }
  if (IsDiagonal(tensor)) std::fill_n(inverse.entries.begin() + 3, 3, 0);
  return inverse;
}

std::vector<Expr> Pivots(const Symmetric3<Expr>& tensor) {
  if (IsDiagonal(tensor)) return {tensor.At(0, 0), tensor.At(1, 1), tensor.At(2, 2)};
  return {tensor.At(0, 0), tensor.Cofactor(2, 2), tensor.Determinant()};
}

}  // namespace hooke
