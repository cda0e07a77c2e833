#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/optimize/lbfgs.h"

namespace hooke {

// Minimizes a function within bounds, by asking for one evaluation after another. It chooses the
// units in which L-BFGS-B works, steps back from points that have no value, and decides when the
// search has converged.
class Search {
 public:
  struct Evaluation {
    std::vector<double> point;
    double value = 0;
    std::vector<double> gradient;
  };

  // `accuracy` is the relative error of an evaluation.
  Search(std::vector<double> start, std::vector<double> lower, std::vector<double> upper,
         int64_t most_iterations, double accuracy);

  // The point to evaluate next.
  const std::vector<double>& wanted() const { return wanted_; }
  void Supply(double value, std::vector<double> gradient);
  // Says that wanted() has no value. The starting point must have one.
  void SupplyFailure();

  bool done() const { return !stop_reason_.empty(); }
  bool converged() const { return converged_; }
  const std::string& stop_reason() const { return stop_reason_; }
  int64_t iterations() const { return iterations_; }
  const std::optional<Evaluation>& best() const { return best_; }

 private:
  void Restart();
  void Give(double value, const std::vector<double>& gradient);
  void Continue();
  // The largest change of the value for a relative change of one variable that its bounds allow.
  double Slope(const Evaluation& at) const;
  bool TestConvergence(bool stuck);
  void Stop(bool converged, std::string reason);

  const std::vector<double> lower_, upper_;
  const int64_t most_iterations_;
  const double accuracy_;
  std::vector<double> wanted_;
  std::optional<Evaluation> best_;
  std::optional<Lbfgs> lbfgs_;
  std::vector<double> units_;  // Of each variable.
  double value_unit_ = 1;
  double first_slope_ = 0;
  double value_at_restart_ = 0;
  double value_at_iteration_ = 0;
  int64_t iterations_ = 0;
  int64_t failures_since_restart_ = 0;
  bool converged_ = false;
  std::string stop_reason_;
};

}  // namespace hooke
