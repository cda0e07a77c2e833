#include "core/integrate/checks/lagrangian_jumps.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/text.h"

namespace hooke {
namespace {

// Of the size of the terms. A surface is located to rounding.
constexpr double kSmallestJump = 1e-9;

}  // namespace

LagrangianJumpCheck::Watched::Watched(const System& system, const std::string& key,
                                      const Function& function)
    : values(system, key, function),
      rounding_scale(system, "rounding scale of " + key,
                     std::function<Function()>([&function] { return RoundingScaleOf(function); })) {
}

bool LagrangianJumpCheck::Watched::Differs(const Point& before, const Point& after) {
  const double size =
      std::max(LargestSize(rounding_scale(before)), LargestSize(rounding_scale(after)));
  const std::vector<double> earlier = values(before);
  return !std::ranges::equal(earlier, values(after), [&](double a, double b) {
    return !(std::abs(a - b) > kSmallestJump * size);
  });
}

LagrangianJumpCheck::LagrangianJumpCheck(Run& run, const ModeKeeper& modes)
    : run_(run),
      modes_(modes),
      momenta_(run.system, "lagrangian's momenta", run.system->lagrangian->momenta),
      value_(run.system, "lagrangian", run.system->lagrangian->value),
      surfaces_(run.system, "surfaces", run.system->surfaces) {}

bool LagrangianJumpCheck::ReadsPositions(int64_t k) {
  Point at = run_.Here();
  const double here = surfaces_(at)[k];
  std::vector<double> moved = run_.state().z;
  for (int64_t i = 0; i < run_.system->positions; ++i)
    moved[i] += (1 + std::abs(moved[i])) * Apply(Op::kHash, 0, static_cast<double>(i), 0);
  at.state = moved.data();
  return surfaces_(at)[k] != here;
}

absl::Status LagrangianJumpCheck::Check(const std::vector<double>& before) {
  const int64_t count = run_.system->switches;
  const std::vector<double>& after = run_.state().modes;
  for (int64_t k = 0; k < count; ++k) {
    const SwitchBlock& block = modes_.BlockOf(k);
    if (SameMode(before[k], after[k]) || (!block.reads_state && run_.method.carries_momenta))
      continue;
    std::vector<double> undone = after;
    undone[k] = before[k];
    Point earlier = run_.Here();
    earlier.modes = undone.data();
    // A potential that changes at a time, and not at a place, only changes the force.
    if (!momenta_.Differs(earlier, run_.Here()) &&
        !(value_.Differs(earlier, run_.Here()) && ReadsPositions(k))) {
      continue;
    }
    return run_.Failure(absl::StrFormat(
        "the Lagrangian or its momenta jump at %s, which gives the motion an impulse that its "
        "equations lack. Smooth the jump, as with tanh, %sor set the velocities there in an event",
        Quoted(run_.system->switch_labels[block.label]),
        block.reads_state ? "" : "use the method `variational`, "));
  }
  return absl::OkStatus();
}

}  // namespace hooke
