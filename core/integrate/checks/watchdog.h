// Notices a run that goes wrong while all its numbers are still finite.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/integrate/run/run.h"

namespace hooke {

class Watchdog {
 public:
  // A state that has grown this many times over gets the stability of its steps checked.
  static constexpr double kSuspectGrowth = 30;
  static constexpr double kSuspectFinalGrowth = 1.5;
  static constexpr double kAllowedDrift = 0.01;
  // Errors of 6e-8 in each of these can add up to several per cent.
  static constexpr int64_t kMostFloatSteps = 1 << 20;

  explicit Watchdog(Run& run);
  void Persist(Archive& archive) {
    archive(usual_size_, paced_at_, best_pace_, first_values_, scales_, drifts_, first_energy_,
            energy_scale_, energy_drift_);
  }

  // The first count of accepted steps after `accepted` at which to Inspect. The counts are fixed,
  // so that a verdict does not depend on how a run is sampled or cut into calls.
  static int64_t NextInspection(int64_t accepted);

  // Takes the present state as the one that growth and drift are measured from.
  void Reset();
  // Of the largest entry of the state.
  double Size() const;
  // Discounts the growth since the state's Size was `before`, which events caused, and measures the
  // energy's drift from here on.
  void AllowForJump(double before);

  // Fails if an unstable fixed step has blown the state up, and warns if it has begun to.
  // Fails, too, if adaptive steps have slowed to a crawl. The `last` look, at the end, is the
  // keenest.
  absl::Status Inspect(bool last);

  // Warns if a conserved quantity has drifted by more than 1% at this point.
  void CheckDrift(const Point& at);
  // The largest relative drift seen, if anything is conserved.
  std::optional<double> drift() const;

  // Whether the state has grown a great deal since it was last seen to be stable.
  bool Swollen() const;
  // StiffestStateFrom that of the last Reset, which no step has touched.
  std::vector<double> StiffestState() const;
  double usual_size() const { return usual_size_; }
  // A recent state of ordinary size. Empty for an adaptive method.
  std::span<const double> sound_state() const { return sound_; }

 private:
  void ResetSize();
  void ResetEnergy();
  void NoteEnergy(const Point& at);
  void WarnOfEnergy();
  absl::Status CheckPace();
  std::span<const double> State() const {
    return {run_.state().z.data(), static_cast<size_t>(run_.system->states)};
  }

  Run& run_;
  Evaluator conserved_, rounding_scale_;
  std::optional<Evaluator> energy_;
  std::vector<double> sound_;
  std::vector<double> reset_state_;  // That of the last Reset, and its time.
  double reset_time_ = 0;
  double usual_size_ = 0;  // Of the state, when it was last seen to be stable.
  double paced_at_ = 0;    // When the pace of the steps was last checked.
  double best_pace_ = 0;   // The most time covered between two such checks.
  // Of each conserved quantity: its value at the last Reset, the size of its terms, and its drift.
  std::vector<double> first_values_, scales_, drifts_;
  // Of a scene that nothing feeds: the energy after the last event, the largest of its size and of
  // the kinetic energy since, and the largest drift.
  double first_energy_ = kNan;
  double energy_scale_ = 0;
  double energy_drift_ = 0;
};

}  // namespace hooke
