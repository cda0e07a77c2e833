// One entry of `bodies`: a body, or with `count` a row of them.
//
// The expressions of a row read the counter of loop level 0, which is the member.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/mechanics/space/frame.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

class BodyEntry {
 public:
  enum class Solid : uint8_t { kPoint, kSphere, kBox };

  BodyEntry(Tracer& tracer, const v1::Body& body, int position);

  // Reads `count` and `substeps`.
  void Shape();

  const v1::Body& body() const { return body_; }
  bool repeated() const { return !body_.count().empty(); }
  int64_t count() const { return count_; }
  int64_t substeps() const { return substeps_; }
  std::string Field(const std::string& part) const;
  // The names of its members, with no quantities.
  Group Names() const;

  // A loop over the members with `i` in it, or nothing for a single body.
  Scope Members() const;
  Expr member() const { return repeated() ? tracer_.graph().Index(0) : Expr(0); }
  // The starting values of its expressions, member after member.
  std::vector<double> AtStart(const std::vector<Expr>& values) const;

  // Where it starts or, if it is driven, where it is at any time.
  const Frame& Given();
  // These need the starting state, and check their values there.
  Expr Mass();
  const Symmetric3<Expr>& Inertia();

  Solid solid() const;
  // Half of a box's edges, or a sphere's radius three times.
  Vec3<Expr> HalfSize();

  // The number of its first member among the bodies that forces move.
  int64_t first = 0;

 private:
  std::string Named(int64_t member) const;
  int64_t WholeNumber(const std::string& part, const std::string& text) const;
  Expr Read(const std::string& part, const std::string& text, bool live,
            std::optional<Expr> absent = std::nullopt) const;
  Vec3<Expr> ReadVec3(const std::string& part, const Texts& texts, bool live) const;
  Quaternion<Expr> ReadOrientation(bool live) const;
  Symmetric3<Expr> SolidInertia();
  Symmetric3<Expr> ReadInertia() const;
  // Fails unless each of `values` starts finite and positive.
  void RequirePositive(const std::string& part, const std::vector<Expr>& values,
                       const std::string& what) const;
  void RefuseForces() const;

  Tracer& tracer_;
  const v1::Body& body_;
  int position_;
  int64_t count_ = 1;
  int64_t substeps_ = 1;
  std::optional<Frame> given_;
  std::optional<Expr> mass_;
  std::optional<Symmetric3<Expr>> inertia_;
};

bool IsDiagonal(const Symmetric3<Expr>& tensor);
Symmetric3<Expr> Inverse(const Symmetric3<Expr>& tensor);
// Three numbers that are all positive exactly when `tensor` is positive definite.
std::vector<Expr> Pivots(const Symmetric3<Expr>& tensor);

}  // namespace hooke
