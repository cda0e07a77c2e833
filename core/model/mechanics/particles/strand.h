// One entry of a scene's `strands`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/language/indexing.h"
#include "core/model/mechanics/space/vectors.h"
#include "core/system/points.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// Its expressions read the counter `i` of its strands at level 0, and `j` of their particles at 1.
class Strand {
 public:
  Strand(Tracer& tracer, const v1::Strand& message, int position);

  const v1::Strand& message() const { return message_; }
  std::string Field(std::string_view part) const;
  // The length of the first vector that it gives, and that one's field; or 0.
  std::pair<int, std::string> FirstVector() const;

  // Counts its particles, which take the numbers from `first` on. All below needs that.
  void Shape(int64_t first, int dimensions);
  int64_t first() const { return set_.first; }
  int64_t count() const { return set_.count; }
  int64_t length() const { return set_.length; }
  int64_t size() const { return set_.count * set_.length; }
  // The indices of its particles' names.
  Box box() const;
  // For each particle of one strand, whether it starts out held.
  const std::vector<double>& pins() const { return pins_; }

  Expr i() const { return tracer_.graph().Index(0); }
  Expr j() const { return tracer_.graph().Index(1); }
  std::vector<Loop> loops() const { return {{0, 0, count() - 1}, {1, 0, length() - 1}}; }
  // The number of the particle `ahead` of particle j, or of the last one.
  Expr Particle(int ahead = 0) const;
  Scope scope() const;

  // Where particle j starts, in the frame that the strand is attached to.
  Vector Place();
  // Whether particle j starts out held, and if so the same place, from a short table.
  Expr StartsHeld() const;
  int64_t LastPin() const;
  const Vector& HeldPlace();

  // These need the starting state.
  Expr ParticleMass();
  Expr Radius();
  const Rod& rod();
  const ChainSet& set() {
    rod();
    return set_;
  }

 private:
  int64_t Whole(const std::string& part, const std::string& text, double least, double most,
                const std::string& rule);
  void ReadPins();
  // A field that may read `i`, and must not be negative or, with `positive`, 0.
  Expr Amount(const std::string& part, const std::string& text, std::optional<Expr> absent,
              bool positive = false);
  // The shape at particle j, before it is moved to its root.
  const Vector& Local();
  Vector ReadPoints();
  Vector ReadPoint(const v1::Value& point, const std::string& field, const Scope& scope);
  void ReadRestShape(Rod& rod);

  Tracer& tracer_;
  const v1::Strand& message_;
  std::string field_;
  int dimensions_ = 0;
  ChainSet set_;
  std::vector<double> pins_;
  Vector local_, held_place_;
  Expr straight_length_;  // Of a strand without `points`.
  std::optional<Expr> mass_, radius_;
  std::optional<Rod> rod_;
};

}  // namespace hooke
