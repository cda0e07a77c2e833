// The absolute tolerance of each state, in a scene that gives no `atol`.
//
// A step holds the error of state i to atol_i + rtol·|y_i|. Nothing in atol_i depends on the units
// of other states:
//
//   atol_i = rtol/10 × the state's scale, which is the largest size that it has had,
//            but no less than what rounding in its rate adds up to in a step.
//
// A state that starts at 0 takes its first scale from a rejected try. A member of a coupled array
// has at least a share of the array's size, so that the tails of a field cost nothing.
//
// In a small system the error is also held to a share of the state's recent change, so that one
// which settles on a value other than 0 keeps the digits of its distance from that.
//
// A state that has fallen far below its scale is reviewed. If it may grow back, atol_i follows it
// down, so that it is controlled relatively. See small_states.cc.
#pragma once

#include <span>
#include <vector>

#include "core/integrate/run/pending_step.h"
#include "core/integrate/run/rate_probes.h"

namespace hooke {

class Tolerance {
 public:
  explicit Tolerance(Run& run);
  void Persist(Archive& archive);

  // Takes note of the present state, once for each step. Fails if a state has grown back from below
  // where it could be followed.
  absl::Status Update();
  // Learns what it can from a try that was too inaccurate.
  void AfterRejection(const PendingStep& tried);
  // Takes note of whether an implicit method took the last step.
  void AfterAcceptance(bool implicit) { implicit_ = implicit; }

  // The tolerance of each state for a step of `h`, or null if one `atol` serves them all.
  const double* ForStep(double h);
  // One tolerance for all: the scene's, or else the default in proportion to the largest state.
  double Absolute() const {
    return scaled_ ? run_.settings.atol * std::min(1.0, largest_) : run_.settings.atol;
  }
  // The size of state i below which its error is held absolutely, from the sizes that it has had.
  double ScaleOf(int64_t i) const {
    return scaled_ ? entries_[i].scale : run_.settings.atol / run_.settings.rtol;
  }
  // Whether state i has had both signs.
  bool HasCrossedZero(int64_t i) const { return entries_[i].signs == (kPositive | kNegative); }

 private:
  enum Sign : uint8_t { kPositive = 1, kNegative = 2 };

  struct Entry {
    double size = 0;            // At present.
    double scale = 0;           // The largest size so far.
    double expected = 0;        // A size that it will have by `expected_until_`.
    double share = kInfinity;   // Of its size, which bounds its tolerance while it is small.
    double noise = 0;           // In its rate.
    double memory = kInfinity;  // The time in which an implicit step makes it forget an error.
    // Of a state whose rate is proportional to it: the size below which it is not followed, and
    // once it is there, the logarithm of its growth since.
    double lost_below = 0;
    double regrowth = 0;
    double last = 0;            // Its value at the last step.
    double change = kInfinity;  // In recent steps, if its error is held to that.
    uint8_t signs = 0;
    uint8_t small_steps = 0;  // In a row, up to the number that gets it reviewed.
    bool may_grow = false;    // Whether any review since it became small has found that it may.
    bool lost = false;
    bool moved = false;    // Whether it has changed by more than its tolerance in a step.
    bool settled = false;  // Whether it has since stopped changing, away from 0, to its last bits.
    bool in_field = false;
  };

  // The tolerance of a state that is not small, for each unit of its scale.
  double OfScale() const { return run_.settings.rtol / 10; }
  void MeasureSizes();
  void MeasureNoise(double h);
  // small_states.cc
  void ReviewSmallStates(double h);
  std::vector<bool> MayGrowBack(std::span<const int64_t> small, std::span<const double> sizes,
                                std::span<const double> growth);
  absl::Status WatchLostStates();
  absl::Status WatchSettledStates();
  void MeasureChanges();
  double SignedScale(int64_t i) const {
    return entries_[i].signs == kNegative ? -entries_[i].scale : entries_[i].scale;
  }

  Run& run_;
  const bool scaled_;
  RateProbes probes_;
  std::optional<std::vector<Field>> fields_;
  std::vector<Entry> entries_;
  std::vector<double> atols_;
  // They hold for any step shorter than this. 0 once an entry has changed.
  double atols_hold_until_ = 0;
  double largest_ = 0;
  double expected_until_ = 0;
  double last_time_ = 0;
  int64_t updated_at_ = -1;  // In accepted steps, as are the next two.
  int64_t reviewed_at_ = 0;
  int64_t next_review_ = 0;
  int64_t rejections_ = 0;  // Of the present step.
  bool review_wanted_ = false;
  bool any_expected_ = false;
  bool any_lost_ = false;
  bool any_settled_ = false;
  bool implicit_ = false;
};

// A state this far below its scale is small.
inline constexpr double kSmallStateShare = 1e-2;
// A step's rounding is allowed this many times its measured size.
inline constexpr double kNoiseAllowance = 30;

}  // namespace hooke
