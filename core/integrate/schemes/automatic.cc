#include "core/integrate/schemes/automatic.h"

#include <algorithm>
#include <cmath>

#include "core/integrate/schemes/rosenbrock.h"
#include "core/integrate/schemes/runge_kutta.h"
#include "core/integrate/schemes/spectrum.h"

namespace hooke {
namespace {

constexpr double kTightTolerance = 1e-9;
// A step this close to the explicit method's stability limit is held there by stiffness.
constexpr double kStiffShare = 0.55;
// Accepted steps between looks at the Jacobian. The wait doubles each time nothing changes.
constexpr double kShortestWait = 12;
constexpr double kLongestWait = 200;
constexpr double kRejectionsBeforeLooking = 3;
// For the cost of a stiff step in explicit ones.
constexpr double kWorkPerEvaluation = 20;
constexpr double kCheapRatio = 30;
constexpr double kShortStiffRun = 50;
// The factors may take this much of a caller's memory, since the rest of the run needs some too.
constexpr double kShareOfMemory = 0.5;

// What follows the derivative of the state, which both methods keep, in the memory.
enum Note : uint8_t { kStiff, kWaited, kWait, kRejections, kSteps, kNoteCount };

class AutomaticStepper final : public Stepper {
 public:
  AutomaticStepper(const System& system, const EmbeddedTableau& tableau, const std::string& key)
      : system_(system),
        limit_(tableau.stability_limit),
        notes_(2 * system->states),
        explicit_(system, EmbeddedScheme(key, tableau, system)),
        spectrum_(system) {}

  int64_t memory_size() const override { return system_->states + kNoteCount; }

  void Start(const Step& step, double* z) override { explicit_.Start(step, z); }

  Trial Try(const Step& step, double* z, double* next) override {
    double* notes = z + notes_;
    const bool stiff = notes[kStiff] != 0;
    last_ = stiff ? &Stiff() : &explicit_;
    const Trial trial = last_->Try(step, z, next);
    if (!(trial.squared_error <= 1)) {
      // Stiffness can set in so fast that no explicit step is short enough.
      if (!stiff && ++notes[kRejections] >= kRejectionsBeforeLooking) Look(step, z, notes, 10);
      std::copy_n(notes, kNoteCount, next + notes_);
      return trial;
    }
    notes = std::copy_n(notes, kNoteCount, next + notes_) - kNoteCount;
    notes[kRejections] = 0;
    ++notes[kSteps];
    if (++notes[kWaited] >= std::max(notes[kWait], kShortestWait))
      Look(step, z, notes, stiff ? 0.9 * kStiffShare : kStiffShare);
    return trial;
  }

  void Interpolate(const Step& step, const double* z, const double* next,
                   Interpolant& result) override {
    last_->Interpolate(step, z, next, result);
  }

  Work TakeWork() override {
    Work work = Stepper::TakeWork();
    work += explicit_.TakeWork();
    if (stiff_) work += stiff_->TakeWork();
    return work;
  }

 private:
  SchemeStepper& Stiff() {
    return stiff_ ? *stiff_ : stiff_.emplace(system_, RodasScheme(system_));
  }

  // Chooses the stiff method if the step is more than `share` of the stability limit.
  void Look(const Step& step, const double* z, double* notes, double share) {
    const double radius = spectrum_.Radius({step.t, z, step.parameters, step.modes});
    const bool stiff = std::abs(step.h) * radius > share * limit_ && Pays(notes[kSteps]);
    const bool changed = stiff != (notes[kStiff] != 0);
    work_.method_changes += changed ? 1 : 0;
    notes[kStiff] = stiff ? 1 : 0;
    notes[kWaited] = notes[kRejections] = 0;
    // A change to the stiff method gets a short trial, and one back a long rest.
    notes[kWait] = std::min(2 * std::max(notes[kWait], kShortestWait), kLongestWait);
    if (stiff)
      notes[kWait] = changed ? 2 * kShortestWait : std::min(notes[kWait], 4 * kShortestWait);
  }

  // A factorization can cost more than the whole explicit run up to here. Then the change waits
  // until that run has cost as much as a short stiff one, and for ever if it would be refused.
  bool Pays(double steps) const {
    const double ratio = system_.Cached<double>("cost of a stiff step", [&] {
      try {
        const FactorCost cost = AnalysePattern(system_.RatesJacobian().pattern).cost;
        if (cost.operations > kMostFactorOperations ||
            cost.bytes > kShareOfMemory * static_cast<double>(MostMemory())) {
          return kInfinity;
        }
        // Where every state reads every other, forming the Jacobian takes as long again.
        const double entries = system_.RatesJacobian().pattern->entries();
        return std::max(cost.operations, entries * entries / static_cast<double>(cost.unknowns)) /
               (kWorkPerEvaluation * Kernel(system_->rates, system_->engine).work());
      } catch (const LimitExceeded&) {
        return kInfinity;
      }
    });
    return ratio < kCheapRatio || steps > kShortStiffRun * ratio;
  }

  const System& system_;
  double limit_;
  int64_t notes_;
  SchemeStepper explicit_;
  std::optional<SchemeStepper> stiff_;
  SchemeStepper* last_ = nullptr;
  Spectrum spectrum_;
};

}  // namespace

std::unique_ptr<Stepper> NewAutomaticStepper(const System& system, double rtol) {
  return rtol <= kTightTolerance
             ? std::make_unique<AutomaticStepper>(system, Dop853Tableau(), "dop853")
             : std::make_unique<AutomaticStepper>(system, Dopri5Tableau(), "dopri5");
}

}  // namespace hooke
