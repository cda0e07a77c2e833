#pragma once

#include <string>
#include <vector>

#include "core/optimize/optimizers/restarting.h"

namespace hooke {

// Searches for the best fit from a guess that may lie in the wrong valley, or on a plateau.
//
// The first attempt is one descent on all the data. If its residuals vanish, or look like noise,
// that is all. Otherwise more attempts follow, until one is that good, or several end at the same
// optimum, or their work passes a budget. They use two remedies, alone and together:
//
// - A widening window. The attempt fits the first measurements, then twice as many from where that
//   ended, and so on. Over a time T, the valley around a frequency w is about 1/T wide, so a short
//   window has a wide valley, and its optimum lies in the valley of the next.
// - Another start. Some or all of the guesses are multiplied by random powers of ten, from a range
//   that grows with the attempts, so that an optimum near the guess is found first.
//
// Several points may fit equally well: a frequency's aliases, or both signs of a parameter that is
// squared. So at the end, it tries to bring each variable that has gone far back toward its guess,
// and to give each the sign of its guess.
//
// Only iterations on all the data are counted. The task needs its `data`.
class MultistartFit final : public RestartingOptimizer {
 public:
  MultistartFit(SearchTask task, OptimizerFactory make_descent);

  Extent extent() const override;
  void Charge(double work) override;
  void Supply(Evaluated evaluation) override;
  void SupplyFailure() override;
  void Persist(Archive& archive) override;

 private:
  enum class Phase : uint8_t { kSearching, kFinishing, kReturning, kMirroring };

  // What is known of a point besides its Evaluated.
  struct Notes {
    double serial_correlation = kInfinity;
    double work = 0;
  };

  void Review() override;
  void AdoptIfBetter();
  // How much two values must differ to belong to different optima.
  double Margin() const;
  double Budget() const;
  // Whether to end the descent before it has ended by itself.
  bool IsFruitless() const;
  void EndAttempt();
  // The logarithm of the factor between variable k of `point` and its guess, without its sign.
  double Remoteness(const std::vector<double>& point, size_t k) const;
  // Starts an attempt from the best point with one remote variable nearer its guess, if any is
  // left.
  bool StartReturn();
  // Starts a descent from the best point with the next changed sign changed back, if there is one.
  bool StartMirrored();
  // The variables that the data leaves open at the best point.
  std::vector<bool> Undetermined() const;
  bool Satisfied() const;
  void StartAttempt();
  void StartWindow(std::vector<double> start, double window);
  // A random value for variable k, within about `decades` powers of ten of its guess.
  double Redrawn(size_t k, double decades) const;

  std::vector<double> first_windows_;  // That attempts may start with, the widest first.

  Phase phase_ = Phase::kSearching;
  int64_t attempt_ = 0;
  size_t returns_ = 0;
  size_t next_mirrored_ = 0;
  double window_ = 1;
  bool leads_ = true;        // Whether the present descent has found the best point.
  bool independent_ = true;  // Whether its start owes nothing to that point or to an earlier start.
  int64_t confirmations_ = 0;  // Independent attempts that have ended at the best value.
  double last_work_ = 0;
  double work_ = 0;
  double patience_ = 1;    // Multiplies the limit on the work of a leading descent's evaluation.
  double first_work_ = 0;  // Of the first attempt.
  Notes descent_notes_, best_notes_;
  // How the descent to the best point ended. There is no reason if it was interrupted.
  bool best_converged_ = false;
  std::string best_reason_;
};

}  // namespace hooke
