// What every chain of a system reads during a step.
//
// The states that are no particle's, the "others", take their step first. Particles then see the
// others at the step's end, and each other at its start.
#pragma once

#include <functional>
#include <vector>

#include "core/system/definition.h"
#include "core/system/points.h"

namespace hooke::strands {

// The others, in the order of the state, make up a smaller state of their own.
class StateSplit {
 public:
  explicit StateSplit(const Definition& system);

  // A run of the others, and where it starts in the whole state.
  struct Run {
    int64_t first = 0;
    int64_t count = 0;
    int64_t in_state = 0;
  };
  const std::vector<Run>& runs() const { return runs_; }
  int64_t others() const { return states_ - 2 * coordinates_; }
  int64_t other_positions() const { return positions_ - coordinates_; }
  // Where the one at this address of the state is among the others.
  Expr AmongOthers(Expr address, std::span<const Loop> loops) const;

  // `statement`, reading `others` in place of their entries of `state`, and `of_point` for the
  // rest.
  Statement Reading(const Statement& statement, Array state, const View& others,
                    const Entry& of_point) const;

  // The others alone, with nothing but their rates. If those read any particle, its parameters are
  // followed by a whole state, in which they see the particles.
  Definition OthersSystem(const Definition& system) const;

 private:
  Function OthersRates(const Definition& system) const;
  // Whether `address` is at `from` or beyond, as a constant if the loops decide it.
  static Expr From(Expr address, int64_t from, std::span<const Loop> loops);
  Expr IsPoint(Expr address, std::span<const Loop> loops) const;

  int64_t states_, positions_, first_, coordinates_;
  std::vector<Run> runs_;
};

// A PointModel's traits, taken apart.
struct PointInputs {
  explicit PointInputs(const Definition& system);

  Expr step_length() const { return Load(clock, 1); }

  const PointModel& model;
  Graph& graph;
  StateSplit split;
  int64_t positions = 0;
  // The clock holds the step's end and its length. `forces` has the force that obstacles put on
  // each particle in the last step, and `common` is what `prelude` works out once for all chains.
  Array clock, state, parameters, modes, others, forces;
  ArrayInfo* common;
  std::vector<Statement> prelude;

  // Each reads the counters of its chain and of its particle, at levels 0 and 1.
  std::vector<PointTraits> sets;
  LinkTraits links;  // Reads its link's counter, at level 0.
  std::vector<SurfaceTraits> obstacles;
  Array ball;  // The centre and the radius that `obstacles` read.
};

// `traits` with each of `from` replaced by the matching one of `to`.
template <typename Traits>
Traits Substituted(Traits traits, const Vector& from, const Vector& to) {
  Rewriter rewrite([](const Node& node, const Rewriter::Args& args) { return Remake(node, args); });
  for (size_t k = 0; k < from.size(); ++k) rewrite.Set(from[k].node(), to[k]);
  for (Expr* member : traits.Members()) *member = rewrite(*member);
  return traits;
}

}  // namespace hooke::strands
