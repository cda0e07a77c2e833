// The ground, the walls and the spheres of a scene. They may move, but nothing pushes them back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/mechanics/bodies/bodies.h"

namespace hooke {

// How a ball stands against an obstacle.
struct Touch {
  Expr gap;         // Negative inside.
  Vector normal;    // Of length 1, out of the obstacle.
  Vector velocity;  // Of the obstacle's surface there.
  Expr friction, restitution;
};

class Obstacles {
 public:
  // The starting state must be known. `bodies` may be null.
  Obstacles(Tracer& tracer, const v1::Scene& scene, int dimensions, Bodies* bodies);

  int size() const { return static_cast<int>(all_.size()); }
  // Such as "the wall at max x".
  const std::string& Name(int k) const { return all_[k].name; }
  // Of a sphere. Nothing for a plane.
  std::optional<Vec3<Expr>> Center(int k) const;
  // The entry of `bodies` that it is attached to, or null, and the member of that.
  std::pair<const BodyEntry*, int64_t> Carrier(int k) const { return all_[k].carrier; }

  Touch Against(int k, const Vector& center, Expr radius) const;

 private:
  struct Obstacle {
    std::string name;
    Vec3<Expr> point, velocity;    // A point of a plane, or a sphere's centre.
    Vec3<Expr> spin;               // In the world's frame.
    std::optional<Vec3<Expr>> up;  // The normal of a plane.
    Expr radius, swelling;
    Expr friction, restitution;
    std::pair<const BodyEntry*, int64_t> carrier;
  };

  Vec3<Expr> Read(const std::string& field, const Texts& texts, bool required) const;
  // `name`, with the friction and the restitution of the message at `field`.
  template <typename Message>
  Obstacle Surface(const std::string& field, const Message& message) const;
  void AddPlane(Obstacle plane, const Vec3<Expr>& point, const Vec3<Expr>& up, const Place& place);
  void AddGround(const v1::Ground& ground);
  void AddWalls(const v1::Walls& walls);
  void AddSphere(const v1::Sphere& sphere, int position, Bodies* bodies);

  Tracer& tracer_;
  int dimensions_;
  std::vector<Obstacle> all_;
};

}  // namespace hooke
