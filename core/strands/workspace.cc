#include "core/strands/workspace.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/expr/passes/fusion.h"
#include "core/expr/passes/peel.h"
#include "core/strands/assembly.h"
#include "core/strands/band_factor.h"
#include "core/strands/contact.h"

namespace hooke::strands {
namespace {

constexpr int64_t kDoublesInLine = 8;
constexpr int kPasses = static_cast<int>(Pass::kCount);

// The solve, whose way down the chain takes in the `loops` that assemble the band. It waits on its
// divisions, and meanwhile the processor gets on with the next node.
Statements SolvingAfter(const Tables& tables, Statements loops) {
  Statements solve = TraceFactorAndSolve(tables, tables.form.segments);
  Statement& down =
      *std::ranges::find_if(solve, [](const Statement& each) { return !each.loops.empty(); });
  loops.push_back(down);
  down = Fused(loops, std::array{tables[Slot::kBand].array});
  return solve;
}

}  // namespace

Workspace::Workspace(const System& system, const Batch& solved, bool linearized_step)
    : batch(solved),
      tables(*solved.tables),
      lanes(tables.form.lanes),
      linearized(linearized_step),
      system_(system),
      machines_(static_cast<size_t>(kPasses) * std::max(tables.inputs.model.obstacles, 1)) {
  const auto room = [&](int slot) {
    return (SizeOf(slot) + kDoublesInLine - 1) / kDoublesInLine * kDoublesInLine;
  };
  int64_t total = kDoublesInLine;
  for (int slot = Slot::kWhich; slot < Slot::kCount; ++slot) total += room(slot);
  memory_.resize(total);
  void* aligned = memory_.data();
  size_t space = memory_.size() * sizeof(double);
  auto* next = static_cast<double*>(std::align(kDoublesInLine * sizeof(double), 0, aligned, space));
  for (int slot = Slot::kWhich; slot < Slot::kCount; ++slot)
    slots_[slot] = std::exchange(next, next + room(slot));
}

void Workspace::Select(const SharedArguments& shared, int64_t bundle) {
  std::copy(shared.begin(), shared.end(), slots_.begin());
  for (int lane = 0; lane < lanes; ++lane)
    (*this)[Slot::kWhich][lane] = batch.ChainAt(bundle, lane);
}

void Workspace::Run(Pass pass, int obstacle) {
  const int number = obstacle * kPasses + static_cast<int>(pass);
  std::unique_ptr<Machine>& machine = machines_[number];
  if (!machine) {
    const std::string key = absl::StrCat(pass == Pass::kLoad ? batch.key : batch.form_key,
                                         linearized ? " linearized " : " pass ", number);
    machine = std::make_unique<Machine>(system_.Cached<std::shared_ptr<const Kernel>>(key, [&] {
      Lanes wide{lanes, std::vector<int>(Slot::kWhich)};
      std::iota(wide.shared.begin(), wide.shared.end(), 0);
      return std::make_shared<const Kernel>(Peeled({tables.Arguments(), Trace(pass, obstacle)}),
                                            system_->engine, wide);
    }));
  }
  machine->RunOn(slots_);
}

Statements Workspace::Trace(Pass pass, int obstacle) const {
  // Conjugate gradients need only the diagonal blocks.
  const bool direct = tables.inputs.model.solver.method == LinearMethod::kDirect;
  const int width = direct ? tables.form.segments : 0;
  switch (pass) {
    case Pass::kLoad:
      return batch.TraceLoad();
    case Pass::kBegin:
      return TraceBegin(tables);
    case Pass::kStrains:
      return TraceStrains(tables);
    case Pass::kCurve:
      return TraceCurve(tables);
    case Pass::kMove:
      return TraceMove(tables);
    case Pass::kHeldMove:
      return TraceHeldMove(tables);
    case Pass::kPose:
      return TraceTrialPose(tables);
    case Pass::kEnergies:
      return TraceEnergies(tables, linearized);
    case Pass::kTotalEnergy:
      return TraceTotalEnergy(tables);
    case Pass::kElements:
      return TraceElements(tables);
    case Pass::kDefinite:
      return TraceDefinite(tables);
    case Pass::kGradient:
      return TraceGradient(tables, linearized);
    case Pass::kBand:
      return TraceBand(tables, width);
    case Pass::kFactorAndSolve:
      return TraceFactorAndSolve(tables, width);
    case Pass::kBandAndSolve:
      return SolvingAfter(tables, TraceBand(tables, width));
    case Pass::kWholeSolve:
      return SolvingAfter(tables, Joined({TraceElements(tables), TraceGradient(tables, false),
                                          TraceBand(tables, width)}));
    case Pass::kSolveAgain:
      return TraceSolveAgain(tables, width);
    case Pass::kProduct:
      return TraceProduct(tables);
    case Pass::kOverstretch:
      return TraceOverstretch(tables);
    case Pass::kMeasure:
      return TraceMeasure(tables);
    case Pass::kOutcome:
      return TraceOutcome(tables);
    case Pass::kWarmStart:
      return TraceWarmStart(tables, obstacle);
    case Pass::kDepth:
      return TraceDepth(tables, obstacle);
    case Pass::kContactEnergy:
      return TraceContactEnergy(tables, obstacle);
    case Pass::kContactModes:
      return TraceContactModes(tables, obstacle);
    case Pass::kContactForces:
      return TraceContactForces(tables, obstacle, !linearized);
    case Pass::kContactUpdate:
      return TraceContactUpdate(tables, obstacle);
    default:
      return TraceContactOutcome(tables, obstacle);
  }
}

}  // namespace hooke::strands
