// What every optimizer is: it asks for one evaluation after another, and never calls back. So a
// search can pause, or be saved, between any two.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/optimize/problem/search_task.h"

namespace hooke {

class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // The point to evaluate next, and what to find out there.
  virtual const std::vector<double>& wanted() const { return wanted_; }
  virtual Need need() const { return Need::kGradient; }
  virtual Extent extent() const { return {}; }

  // Tells it the work that an evaluation took, before it is given the outcome.
  virtual void Charge(double /*work*/) {}  // Takes the evaluation at wanted().
  virtual void Supply(Evaluated evaluation) = 0;
  // Says that wanted() has no value. A search that is then done without a best() has failed.
  virtual void SupplyFailure() = 0;

  bool done() const { return !stop_reason_.empty(); }
  bool converged() const { return converged_; }
  const std::string& stop_reason() const { return stop_reason_; }
  int64_t iterations() const { return iterations_; }
  const std::optional<Evaluated>& best() const { return best_; }

  // Saves its progress, or restores it into one that was made for the same task.
  virtual void Persist(Archive& archive);
  // Restores progress that was saved in format 1, by release 0.2.0.
  virtual void RestoreFormat1(Archive& archive) { Persist(archive); }

 protected:
  explicit Optimizer(SearchTask task);

  // The size of a variable at `point`, against which its changes are measured.
  double SizeOf(size_t k, const std::vector<double>& point) const;
  // The largest change of any one variable, for its size.
  double Distance(const std::vector<double>& from, const std::vector<double>& to) const;

  // Asks for `point`, held within the bounds. Stops if that is not finite.
  void Want(std::vector<double> point);
  void Stop(bool converged, std::string reason);
  // Stops, and returns true, if no iteration is left.
  bool StopIfSpent();
  // Stops, without having converged, where no lower point can be found.
  void StopStuck(bool trials_failed);

  const SearchTask task_;
  std::vector<double> units_;  // Those of the task, with a guess for each that it does not know.
  std::vector<double> wanted_;
  std::optional<Evaluated> best_;
  int64_t iterations_ = 0;

 private:
  bool converged_ = false;
  std::string stop_reason_;
};

using OptimizerFactory = std::function<std::unique_ptr<Optimizer>(SearchTask)>;

// An optimizer that knows it has converged by the gradient alone.
class GradientOptimizer : public Optimizer {
 public:
  void Persist(Archive& archive) override;

 protected:
  using Optimizer::Optimizer;

  // Takes note of an evaluation, which may become the best. Stops if it is the first and is flat.
  void Note(Evaluated evaluation);
  // Counts the present slope as one that the search started from, as after a change of units.
  void NoteStart() { first_slope_ = std::max(first_slope_, Slope(*best_)); }
  // Stops if a test is met, and returns whether one was. `stalled` says that the value has stopped
  // falling.
  bool TestConvergence(bool stalled);

 private:
  // The largest change of the value for a relative change of one variable that its bounds allow.
  double Slope(const Evaluated& at) const;

  double first_slope_ = 0;
  // The slope that the curvature at the best point would give a whole unit away; 0 until known.
  double curvature_ = 0;
};

}  // namespace hooke
