#include "core/model/mechanics/obstacles.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/expression.h"

namespace hooke {
namespace {

constexpr int kMostSpheres = 1000;

}  // namespace

Obstacles::Obstacles(Tracer& tracer, const v1::Scene& scene, int dimensions, Bodies* bodies)
    : tracer_(tracer), dimensions_(dimensions) {
  const v1::World& world = scene.world();
  if (world.has_ground()) AddGround(world.ground());
  if (world.has_walls()) AddWalls(world.walls());
  if (world.spheres_size() > kMostSpheres) {
    throw BadInput({"world.spheres"}, absl::StrCat("there are ", world.spheres_size(),
                                                   " spheres, past the limit of ", kMostSpheres));
  }
  for (int k = 0; k < world.spheres_size(); ++k) AddSphere(world.spheres(k), k, bodies);
}

Vec3<Expr> Obstacles::Read(const std::string& field, const Texts& texts, bool required) const {
  if (required && texts.empty())
    throw BadInput({field}, Quoted(field.substr(field.rfind('.') + 1)) + " needs a value");
  return InSpace(ReadVector(tracer_, field, texts, dimensions_, true));
}

template <typename Message>
Obstacles::Obstacle Obstacles::Surface(const std::string& field, const Message& message) const {
  Obstacle obstacle{
      .friction = EvaluateField(tracer_, field + ".friction", message.friction(), 0),
      .restitution = EvaluateField(tracer_, field + ".restitution", message.restitution(), 0)};
  const std::vector<double> values =
      tracer_.Values(std::array{obstacle.friction, obstacle.restitution});
  if (!(values[0] >= 0) || std::isinf(values[0])) {
    throw BadInput({field + ".friction"}, absl::StrCat("`friction` is ", values[0],
                                                       " but must be finite and not negative"));
  }
  if (!(values[1] >= 0 && values[1] <= 1)) {
    throw BadInput({field + ".restitution"},
                   absl::StrCat("`restitution` is ", values[1], " but must be from 0 to 1"));
  }
  return obstacle;
}

void Obstacles::AddPlane(Obstacle plane, const Vec3<Expr>& point, const Vec3<Expr>& up,
                         const Place& place) {
  plane.point = point;
  plane.velocity = RateOfChange(tracer_, point, place);
  plane.spin = Cross(up, RateOfChange(tracer_, up, place));
  plane.up = up;
  all_.push_back(std::move(plane));
}

void Obstacles::AddGround(const v1::Ground& ground) {
  const Vec3<Expr> normal = Read("world.ground.normal", ground.normal(), true);
  const Expr length = Sqrt(Dot(normal, normal));
  if (!std::isnormal(tracer_.Values({&length, 1})[0])) {
    throw BadInput({"world.ground.normal"},
                   "the ground's `normal` needs a length, to say which side is up");
  }
  Obstacle plane = Surface("world.ground", ground);
  plane.name = "the ground";
  AddPlane(std::move(plane), Read("world.ground.point", ground.point(), false),
           (1 / length) * normal, {"world.ground"});
}

void Obstacles::AddWalls(const v1::Walls& walls) {
  const Vec3<Expr> low = Read("world.walls.min", walls.min(), true);
  const Vec3<Expr> high = Read("world.walls.max", walls.max(), true);
  Obstacle plane = Surface("world.walls", walls);
  for (int axis = 0; axis < dimensions_; ++axis) {
    const std::string letter(1, "xyz"[axis]);
    const std::vector<double> ends = tracer_.Values(std::array{low[axis], high[axis]});
    if (!(ends[0] < ends[1])) {
      throw BadInput({"world.walls.max"},
                     absl::StrCat("the walls' `max` must be above their `min`, but along ", letter,
                                  " they are ", ends[1], " and ", ends[0]));
    }
    for (const bool upper : {false, true}) {
      Vec3<Expr> up;
      up[axis] = upper ? -1 : 1;
      plane.name = absl::StrCat("the wall at ", upper ? "max " : "min ", letter);
      AddPlane(plane, upper ? high : low, up, {"world.walls"});
      // A wall slides along itself as far as the whole box moves.
      for (int other = 0; other < dimensions_; ++other) {
        if (other == axis) continue;
        all_.back().velocity[other] =
            RateOfChange(tracer_, 0.5 * (low[other] + high[other]), {"world.walls"});
      }
    }
  }
}

void Obstacles::AddSphere(const v1::Sphere& sphere, int position, Bodies* bodies) {
  const std::string field = absl::StrCat("world.spheres[", position, "]");
  Obstacle ball = Surface(field, sphere);
  ball.name = absl::StrCat("sphere ", position + 1);
  ball.radius = EvaluateField(tracer_, field + ".radius", sphere.radius());
  if (const double radius = tracer_.Values({&ball.radius, 1})[0]; !(radius > 0)) {
    throw BadInput({field + ".radius"},
                   absl::StrCat("`radius` is ", radius, " but must be positive"));
  }
  ball.swelling = RateOfChange(tracer_, ball.radius, {field + ".radius"});
  ball.point = Read(field + ".center", sphere.center(), false);
  ball.velocity = RateOfChange(tracer_, ball.point, {field + ".center"});
  if (!sphere.attach().empty()) {
    const Place place{field + ".attach"};
    if (bodies == nullptr) throw BadInput(place, "unknown body " + Quoted(sphere.attach()));
    ball.carrier = bodies->Named(sphere.attach(), place);
    const Frame frame = bodies->FrameOf(sphere.attach(), place);
    ball.velocity = frame.VelocityAt(ball.point) + frame.orientation.Rotate(ball.velocity);
    ball.point = frame.PointAt(ball.point);
    ball.spin = frame.orientation.Rotate(frame.spin);
  }
  all_.push_back(std::move(ball));
}

std::optional<Vec3<Expr>> Obstacles::Center(int k) const {
  return all_[k].up ? std::nullopt : std::optional(all_[k].point);
}

Touch Obstacles::Against(int k, const Vector& center, Expr radius) const {
  const Obstacle& obstacle = all_[k];
  const Vec3<Expr> offset = InSpace(center) - obstacle.point;
  const Expr distance = obstacle.up ? Dot(*obstacle.up, offset) : Sqrt(Dot(offset, offset));
  Vec3<Expr> normal = obstacle.up.value_or((1 / distance) * offset);
  // From a sphere's very centre, any way leads out.
  for (int axis = 0; axis < 3 && !obstacle.up; ++axis)
    normal[axis] = Select(Equal(distance, 0), axis == 0 ? 1 : 0, normal[axis]);
  const Vec3<Expr> surface = obstacle.up ? offset - distance * normal : obstacle.radius * normal;
  const Vec3<Expr> velocity =
      obstacle.velocity + Cross(obstacle.spin, surface) + obstacle.swelling * normal;
  return {distance - obstacle.radius - radius, InScene(normal, dimensions_),
          InScene(velocity, dimensions_), obstacle.friction, obstacle.restitution};
}

}  // namespace hooke
