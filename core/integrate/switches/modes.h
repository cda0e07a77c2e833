// Decides which side of each switch the state is on, or that it slides along one.
//
// On a surface g = 0, the rates on its two sides decide. If both point at it, the state slides, as
// Filippov (1988) defines. Otherwise it takes the side that it is heading for.
#pragma once

#include <span>
#include <vector>

#include "core/integrate/run/run.h"
#include "core/integrate/switches/locator.h"
#include "core/integrate/switches/twins.h"

namespace hooke {

inline bool SameMode(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

// Evaluates how fast the surface of each switch changes as the state moves.
MovingEvaluator SurfaceRatesEvaluator(const Run& run);

// Evaluates the RoundingScaleOf each surface.
Evaluator SurfaceRoundingEvaluator(const Run& run);

class ModeKeeper {
 public:
  // Without `locate`, only the switches in `when` conditions have modes.
  ModeKeeper(Run& run, bool locate);
  // The run must have been restored first.
  void Persist(Archive& archive);

  // The switches to watch along each step, and those that read only time and parameters.
  std::span<const int64_t> moving() const { return moving_; }
  std::span<const int64_t> timed() const { return timed_; }
  // Those that only events which only look read. No step ends at them.
  std::span<const int64_t> observed() const { return observed_; }
  const SwitchBlock& BlockOf(int64_t k) const { return *blocks_[k]; }

  // Begins an instant at which `crossed` have reached their surfaces. They count as on them, as
  // do those that the state slides along, until something moves them off.
  void BeginInstant(std::span<const int64_t> crossed);

  // Gives each switch the mode for its surface's value or, on the surface, for where the state is
  // heading. Returns whether any mode changed.
  bool Choose();

  // After Choose: how fast a surface that the state is on changes, and how long the state takes to
  // move further from it than rounding can hide.
  double RateOf(int64_t k) const { return speeds_[k]; }
  double TimeUncertaintyOf(int64_t k) const { return noise_[k] / std::abs(speeds_[k]); }

  bool OnSurface(int64_t k) const;

  // Leaves the switches of the rates as written, or stops doing so, from the next Choose.
  void Suspend(bool suspended) { suspended_ = suspended; }
  bool suspended() const { return suspended_; }

  // Where each mode holds, for a Locator.
  Ranges ranges() { return {run_.Here(), bounds_, slack_}; }

  // What is known of the switches that read only time. Choose forgets it.
  struct Lookahead {
    double clear_until = 0;  // None is crossed before this.
    int64_t next = -1;       // One that is crossed there, if any.
  };
  const Lookahead& lookahead() const { return lookahead_; }
  // Extends that to `target` or the first crossing, and never past `limit`.
  void LookAhead(Locator& locator, double target, double limit);

  // At the start, puts each switch of the rates that reads only time, and is on its surface, on the
  // side that it is leaving. Crossing it then gives the gradient by its time.
  void StepBack();

  // Puts other modes in place of the run's.
  void Replace(std::vector<double> modes);

 private:
  // The modes on either side of the threshold that is nearest to a surface's value.
  struct Threshold {
    double value = 0;
    double below = 0;
    double above = 0;
  };

  // Works out what follows from the modes in the run's state.
  void Refresh();
  bool HasMode(int64_t k) const;
  bool Slides(int64_t k) const { return run_.state().modes[count_ + k] != 0; }
  Threshold Nearest(int64_t k, double surface) const;
  double ModeAt(int64_t k, double surface) const;
  // `flag` is as switches.h says.
  bool SetMode(int64_t k, double mode, double flag = 0);
  // Where a frozen branch has no value, every switch but `held` is taken as written.
  const std::vector<double>& Rates(int64_t held = -1);
  bool FollowValues();
  bool FollowMotion(int64_t k);
  // Groups the switches near their surfaces that are the same condition, and puts all of a group on
  // its surface if one is.
  std::vector<std::vector<Twin>> FindTwins();
  bool FollowMotion(std::vector<Twin>& twins);

  void SetBounds();

  Run& run_;
  const bool locate_;
  const int64_t count_;
  bool suspended_ = false;
  // For each switch, the least and the greatest value at which its mode holds, and how far past
  // each of them rounding has left it.
  std::vector<double> bounds_, slack_;
  Lookahead lookahead_;
  int64_t sliding_ = 0;
  std::vector<const SwitchBlock*> blocks_;
  std::vector<int64_t> moving_, timed_, observed_;
  std::vector<double> values_, scales_, noise_, speeds_, residuals_;
  std::vector<double>
      jumped_to_;  // The value of a surface that has just jumped over its threshold.
  std::vector<double> came_from_;  // The side that a surface has just been crossed from.
  MovingEvaluator surfaces_;
  Evaluator rounding_scale_;
  MovingEvaluator rates_;
};

}  // namespace hooke
