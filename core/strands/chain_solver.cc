#include "core/strands/chain_solver.h"

#include <algorithm>
#include <cmath>

namespace hooke::strands {
namespace {

// The error that a step may leave, as a share of its chain's size, and at least of its coordinates.
constexpr double kTolerance = 1e-8;
constexpr double kRounding = 1e-14;
// The energy's rounding hides what a move of fewer tolerances gains.
constexpr double kHiddenMove = 1e3;
// A collapsing strand takes over a hundred iterations in some steps.
constexpr int kMostNewtonIterations = 1000;
constexpr double kShareFactor = 4;
constexpr double kLeastShare = 1e-6;
constexpr double kSufficientFall = 1e-4;

// Soft contacts find which nodes touch, and stiff ones then close the gaps.
constexpr double kFirstPenalty = 1e3;
constexpr double kPenaltyGrowth = 10;
constexpr double kLargestPenalty = 1e9;
// The forces are updated once a move is below this share of what they have yet to close.
constexpr double kUpdateBelow = 0.5;
// Friction's limit follows the normal force this many times, since the two may chase each other.
constexpr int kMostRefits = 6;
constexpr int kLongestStage = 60;
constexpr double kMarginInTolerances = 1e3;

}  // namespace

ChainSolver::ChainSolver(const System& system, const Batch& batch, bool linearized)
    : space_(system, batch, linearized),
      direction_(NewDirectionSolver(space_, work_)),
      obstacles_(batch.tables->inputs.model.obstacles),
      lanes_(space_.lanes),
      touched_(obstacles_) {}

template <typename Test>
bool ChainSolver::AnyLane(const Test& test) {
  for (int k = 0; k < space_.lanes; ++k) {
    if (!lanes_[k].done && test(k)) return true;
  }
  return false;
}

void ChainSolver::RunForTouched(Pass pass) {
  for (int obstacle = 0; obstacle < obstacles_; ++obstacle) {
    if (touched_[obstacle]) space_.Run(pass, obstacle);
  }
}

bool ChainSolver::Solve(const SharedArguments& shared, int64_t bundle) {
  space_.Select(shared, bundle);
  Begin();
  Guess();
  while (AnyLane([](int /*k*/) { return true; })) {
    FindDirection();
    LineSearch();
    Review();
  }
  space_.Run(Pass::kOutcome);
  RunForTouched(Pass::kContactOutcome);
  for (int k = 0; k < space_.batch.LanesUsed(bundle); ++k)
    work_ += {1, lanes_[k].iterations, lanes_[k].iterations};
  return std::none_of(lanes_.begin(), lanes_.end(), [](const Lane& lane) { return lane.failed; });
}

void ChainSolver::Begin() {
  const ChainForm& form = space_.tables.form;
  space_.Run(Pass::kLoad);
  space_.Run(Pass::kBegin);
  space_.Run(Pass::kPose);
  space_.Swap(Slot::kShift, Slot::kTrialShift);
  space_.Swap(Slot::kPose, Slot::kTrialPose);
  if (form.damped) space_.Run(Pass::kStrains);
  if (space_.linearized) space_.Run(Pass::kElements);
  std::fill_n(space_[Slot::kControl], space_.SizeOf(Slot::kControl), 0);
  for (int k = 0; k < space_.lanes; ++k) {
    Lane& lane = lanes_[k] = {
        .curved = !space_.linearized && !form.network && form.segments > 0 &&
                  space_.report(Report::kTethered, k) == 0,
        .size = std::max(space_.report(Report::kSize, k), space_.report(Report::kFlight, k)),
        .rounding = kRounding * space_.report(Report::kExtent, k)};
    space_.control(Control::kPenalty, k) = kFirstPenalty;
    space_.control(Control::kRefitting, k) = 1;
    space_.control(Control::kContactMargin, k) =
        kMarginInTolerances * (kTolerance * lane.size + lane.rounding);
  }
  for (int obstacle = 0; obstacle < obstacles_; ++obstacle) {
    space_.Run(Pass::kWarmStart, obstacle);
    touched_[obstacle] = AnyLane([&](int k) { return space_.report(Report::kDepth, k) > 0; });
  }
}

// The first shift is where the velocities lead, with the lengths kept if they can be.
void ChainSolver::Guess() {
  if (space_.linearized) {
    space_.Run(Pass::kHeldMove);
  } else {
    for (int k = 0; k < space_.lanes; ++k) {
      space_.control(Control::kFraction, k) = 1;
      space_.control(Control::kCurved, k) = lanes_[k].curved ? 1 : 0;
      space_.control(Control::kCentred, k) =
          lanes_[k].curved ? 1 - space_.report(Report::kHeld, k) : 0;
    }
    Move();
  }
  if (!space_.linearized || obstacles_ > 0) Evaluate();
  Accept();
  for (int k = 0; k < space_.lanes; ++k) space_.control(Control::kStretching, k) = 1;
}

void ChainSolver::Move() {
  if (AnyLane([&](int k) { return space_.control(Control::kCurved, k) != 0; }))
    space_.Run(Pass::kCurve);
  space_.Run(Pass::kMove);
}

void ChainSolver::Evaluate() {
  if (!space_.linearized) space_.Run(Pass::kPose);
  space_.Run(Pass::kEnergies);
  for (int k = 0; k < space_.lanes; ++k) {
    for (const int entry : {Report::kPressure, Report::kViolation, Report::kSurprise})
      space_.report(entry, k) = 0;
  }
  for (int obstacle = 0; obstacle < obstacles_; ++obstacle) {
    if (touched_[obstacle]) continue;
    space_.Run(Pass::kDepth, obstacle);
    touched_[obstacle] = AnyLane([&](int k) { return space_.report(Report::kDepth, k) > 0; });
  }
  RunForTouched(Pass::kContactEnergy);
  space_.Run(Pass::kTotalEnergy);
}

void ChainSolver::Accept() {
  space_.Swap(Slot::kShift, Slot::kTrialShift);
  if (!space_.linearized) space_.Swap(Slot::kPose, Slot::kTrialPose);
  for (int k = 0; k < space_.lanes; ++k) {
    lanes_[k].energy = space_.report(Report::kEnergy, k);
    lanes_[k].pressed = space_.report(Report::kPressure, k) > 0;
  }
}

void ChainSolver::Linearize() {
  space_.Run(Pass::kGradient);
  if (obstacles_ > 0) std::fill_n(space_[Slot::kLocal], space_.SizeOf(Slot::kLocal), 0);
  RunForTouched(Pass::kContactForces);
  direction_->Solve();
}

// Raises the share of negative stiffness that lanes with bad pivots leave out, and says whether
// there are any. The less they do, the sooner they get away from a saddle, as a buckling strand
// must.
bool ChainSolver::LeaveOutMore() {
  bool any = false;
  for (int k = 0; k < space_.lanes; ++k) {
    Lane& lane = lanes_[k];
    double& share = space_.control(Control::kDefinite, k);
    if (lane.done || share == 1 || space_.report(Report::kBadPivots, k) == 0) continue;
    share = std::min(share == 0 ? lane.next_share : kShareFactor * share, 1.0);
    lane.next_share = std::max(share / kShareFactor, kLeastShare);
    any = true;
  }
  return any;
}

void ChainSolver::FindDirection() {
  if (!space_.linearized) std::fill_n(&space_.control(Control::kDefinite), space_.lanes, 0);
  if (space_.lanes > 1 && !space_.linearized && obstacles_ == 0) {
    space_.Run(Pass::kWholeSolve);
  } else {
    if (!space_.linearized) space_.Run(Pass::kElements);
    RunForTouched(Pass::kContactModes);
    Linearize();
  }
  const auto indefinite = [&](int k) { return space_.report(Report::kBadPivots, k) != 0; };
  for (bool first = true; LeaveOutMore(); first = false) {
    if (!first) space_.Run(Pass::kElements);
    space_.Run(Pass::kDefinite);
    Linearize();
  }
  space_.Run(Pass::kMeasure);
  for (int k = 0; k < space_.lanes; ++k) {
    Lane& lane = lanes_[k];
    if (lane.done) continue;
    lane.move = space_.report(Report::kMove, k);
    lane.done = lane.failed = indefinite(k) || !std::isfinite(space_.report(Report::kSlope, k)) ||
                              ++lane.iterations > kMostNewtonIterations;
    if (lane.size == 0) lane.size = lane.move;
    lane.tolerance = kTolerance * lane.size + lane.rounding;
    // Whole exact moves shrink at least as fast as the last two did.
    const bool exact = space_.control(Control::kDefinite, k) == 0 && !lane.pressed;
    lane.closing = lane.move <= lane.tolerance || (space_.linearized && !lane.pressed) ||
                   (exact && 10 * lane.move * lane.move <= lane.tolerance * lane.last_move);
    lane.last_move = exact ? lane.move : 0;
  }
}

// A network, or a strand that is held beyond a free node, has no curve from a root. For those, a
// second solve finds the correction that undoes the stretch.
void ChainSolver::Bend() {
  const ChainForm& form = space_.tables.form;
  const bool stretches = !space_.linearized && (form.segments > 0 || form.network);
  for (int k = 0; k < space_.lanes; ++k)
    space_.control(Control::kCorrecting, k) = stretches && !lanes_[k].curved ? 1 : 0;
  if (!AnyLane([&](int k) { return space_.control(Control::kCorrecting, k) != 0; })) return;
  space_.Run(Pass::kOverstretch);
  space_.Swap(Slot::kDirection, Slot::kCorrection);
  direction_->SolveAgain();
  space_.Swap(Slot::kDirection, Slot::kCorrection);
}

void ChainSolver::LineSearch() {
  Bend();
  for (int k = 0; k < space_.lanes; ++k)
    space_.control(Control::kFraction, k) = lanes_[k].done ? 0 : 1;
  const bool last = obstacles_ == 0 && !AnyLane([&](int k) { return !lanes_[k].closing; });
  for (bool again = true; again;) {
    Move();
    if (last) break;
    Evaluate();
    again = false;
    for (int k = 0; k < space_.lanes; ++k) again |= !lanes_[k].done && Backtrack(k);
  }
  Accept();
}

// Shortens a lane's move unless it lowers the energy enough, and says whether it did.
bool ChainSolver::Backtrack(int k) {
  Lane& lane = lanes_[k];
  double& fraction = space_.control(Control::kFraction, k);
  const bool smooth = !lane.pressed && space_.report(Report::kPressure, k) == 0;
  if (!smooth) {
    lane.closing = lane.move <= lane.tolerance;
    lane.last_move = 0;
  }
  const double rise = space_.report(Report::kEnergy, k) - lane.energy;
  const double expected = fraction * space_.report(Report::kSlope, k);
  if (lane.closing || rise <= kSufficientFall * expected ||
      fraction * lane.move <= (smooth ? kHiddenMove : 1) * lane.tolerance) {
    return false;
  }
  // The lowest point of the parabola through what is known.
  const double lowest = 0.5 * expected / (expected - rise);
  const double share = lowest > 0.1 ? std::min(lowest, 0.5) : 0.1;
  fraction *= share;
  space_.control(Control::kCorrecting, k) *= share * share;
  lane.last_move = 0;
  return true;
}

// Ends a lane that has converged. Says whether its contacts are to change.
bool ChainSolver::Judge(int k) {
  Lane& lane = lanes_[k];
  const double violation = space_.report(Report::kViolation, k);
  const bool whole = space_.control(Control::kFraction, k) == 1;
  if (violation <= lane.tolerance) {
    lane.done = lane.closing && space_.report(Report::kSurprise, k) <= kHiddenMove * lane.tolerance;
  } else if (lane.closing || (whole && lane.move <= kUpdateBelow * violation)) {
    space_.control(Control::kUpdating, k) = 1;
    return true;
  }
  return !lane.done && lane.iterations - lane.stage_start > kLongestStage &&
         space_.control(Control::kPenalty, k) > kFirstPenalty;
}

// Updates the contact forces of the lanes that are ready, and stiffens their contacts. Softens
// those that turn out to have been stiffened too soon.
void ChainSolver::Review() {
  bool changes = false;
  for (int k = 0; k < space_.lanes; ++k) {
    space_.control(Control::kUpdating, k) = 0;
    lanes_[k].restaged = !lanes_[k].done && Judge(k);
    changes |= lanes_[k].restaged;
  }
  if (!changes) return;
  RunForTouched(Pass::kContactUpdate);
  for (int k = 0; k < space_.lanes; ++k) {
    Lane& lane = lanes_[k];
    space_.control(Control::kFraction, k) = 0;
    if (!lane.restaged) continue;
    lane.stage_start = lane.iterations;
    double& penalty = space_.control(Control::kPenalty, k);
    penalty = space_.control(Control::kUpdating, k) != 0
                  ? std::min(kPenaltyGrowth * penalty, kLargestPenalty)
                  : std::max(penalty / (kPenaltyGrowth * kPenaltyGrowth), kFirstPenalty);
    if (++lane.stages == kMostRefits) space_.control(Control::kRefitting, k) = 0;
  }
  space_.Run(Pass::kMove);
  Evaluate();
  Accept();
}

}  // namespace hooke::strands
