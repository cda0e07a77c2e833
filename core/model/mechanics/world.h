// All the mechanics of a scene, and the totals that `world` offers to expressions.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/model/mechanics/newtons_law.h"
#include "core/model/mechanics/obstacles.h"
#include "core/model/mechanics/particles/attachment.h"
#include "core/model/mechanics/springs/body_springs.h"

namespace hooke {

// Statements that store derivatives, in the order in which they run.
struct RateStatements {
  std::vector<Statement> All() const;

  std::vector<Statement> leading;
  // Of the bodies that take the scene's step whole, if others take substeps.
  std::optional<Statement> slow;
  // Of the particles that bodies carry. They read their carriers' rates.
  std::vector<Statement> carried;
  bool slow_carries = false;
};

// Its members are listed in the order in which a model calls them.
class World final : public Symbol {
 public:
  // Declares the names of the particles and the bodies. Null if the scene has none.
  static std::shared_ptr<World> Declare(Tracer& tracer, const v1::Scene& scene);
  World(Tracer& tracer, const v1::Scene& scene, std::shared_ptr<Particles> particles,
        std::shared_ptr<Bodies> bodies);

  // Counts what the scene repeats.
  void Shape();
  int64_t positions() const;
  // The states that are no position or velocity.
  int64_t others() const;
  void Lay(int64_t first_position, int64_t first_other);

  // Store to a state.
  std::vector<Statement> Initial(Array state);
  // Store the derivatives of all but the positions. See BodyDynamics::Rates for `turning`.
  RateStatements Rates(Array rates, bool turning = true);
  // Store the velocities after a kick. Empty if there is no drag. See Definition::kick.
  std::vector<Statement> Kick(Array velocities);
  // See Bodies::AddDriven.
  void AddDriven(ArrayInfo* outputs, std::vector<Statement>& statements,
                 std::vector<Group>& groups);
  // Adds to the system what it needs besides its rates. Its events must be known.
  void Finish();

  // Each may be null.
  Particles* particles() const { return particles_.get(); }
  Bodies* bodies() const { return bodies_.get(); }
  BodyDynamics* dynamics() { return dynamics_ ? &*dynamics_ : nullptr; }
  Mechanics* mechanics() { return mechanics_ ? &*mechanics_ : nullptr; }
  // These need the starting state.
  const BodySprings* body_springs();
  const Obstacles& obstacles();
  Expr KineticEnergy();
  Expr Energy();

  std::string Kind() const override { return "the world"; }
  Expr Read(const Syntax& use, const Scope& scope) override;
  std::vector<ArraySlice> ArraySlices(const Syntax& use, const Source& source) override;

 private:
  std::optional<int64_t> GrabCoordinate(const Syntax& use) const;
  Tracer& tracer_;
  const v1::Scene& scene_;
  std::shared_ptr<Particles> particles_;
  std::shared_ptr<Bodies> bodies_;
  std::vector<Attachment> attachments_;  // Of each strand.
  std::optional<Mechanics> mechanics_;
  std::optional<BodyDynamics> dynamics_;
  std::vector<int> on_bodies_;  // The springs that have an end on a body.
  std::optional<BodySprings> body_springs_;
  std::optional<Obstacles> obstacles_;
  absl::flat_hash_map<std::string, Expr> totals_;
};

}  // namespace hooke
