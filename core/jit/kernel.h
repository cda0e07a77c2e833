// Runs functions: a Kernel is the shared plan, and a Machine is one user's scratch for it.
#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/base/execution.h"
#include "core/expr/ir/program.h"
#include "core/jit/compilation_unit.h"
#include "core/jit/lanes.h"
#include "core/linear/linear_solver.h"

namespace hooke {

// A function, ready to run. Immutable, and valid while the function's graph lives.
class Kernel {
 public:
  // With several lanes, it requires FitsLanes.
  Kernel(const Function& function, Engine engine, const Lanes& lanes = {});

  // Whether `function` has no solve, and no loop whose length depends on the lane.
  static bool FitsLanes(const Function& function, const Lanes& lanes);

  // The size of each argument, for one lane.
  const std::vector<int64_t>& sizes() const { return sizes_; }
  // About how many instructions a call runs.
  double work() const { return work_; }

 private:
  friend class Machine;

  // Where a slot points: into an argument, a constant, or the scratch.
  struct Location {
    int argument = -1;
    const double* constant = nullptr;
    int64_t offset = 0;
  };
  // The slots that point into one argument, each with its offset.
  struct Binder {
    int argument = 0;
    size_t last_bound = 0;  // A spare slot, which remembers where the argument was.
    std::vector<std::pair<size_t, int64_t>> patches;
  };
  struct Task {
    std::shared_ptr<CompilationUnit> unit;  // Null for a solve.
    double passes = 1;
    size_t first_slot = 0;  // A solve has three: the matrix, the right side and the solution.
    Solve solve;
    size_t solver = 0;
    bool factors = false;  // Whether it is the first solve with its matrix.
  };

  void ListBinders();

  Engine engine_;
  std::vector<int64_t> sizes_;
  std::vector<Task> tasks_;
  std::vector<Location> locations_;
  std::vector<Binder> binders_;
  std::vector<PatternAnalysis> solvers_;
  int64_t scratch_size_ = 0;
  double work_ = 0;
};

// Use it from one thread at a time.
class Machine {
 public:
  // Throws as AdmitFactorization does.
  explicit Machine(std::shared_ptr<const Kernel> kernel);

  const Kernel& kernel() const { return *kernel_; }

  // Takes a pointer for each argument, and writes through those that the function writes.
  // `repeats` is the length of a loop whose bounds are known only now.
  void Run(std::initializer_list<const double*> arguments, double repeats = 1) {
    RunOn(arguments, repeats);
  }
  void RunOn(std::span<const double* const> arguments, double repeats = 1) {
    double** const slots = slots_.data();
    for (const Kernel::Binder& binder : kernel_->binders_) {
      auto* const array = const_cast<double*>(arguments[binder.argument]);
      if (std::exchange(slots[binder.last_bound], array) == array) continue;
      for (const auto& [slot, offset] : binder.patches) slots[slot] = array + offset;
    }
    for (Step& step : steps_) {
      step.entry != nullptr ? step.entry(step.slots, step.registers.data())
                            : RunSlowly(step, repeats);
      PollInterruption();  // It throws if machine code has left a loop early.
    }
  }

  // While set, solves use the factors of the last call, whose matrices the caller knows are the
  // same.
  void KeepFactors(bool keep) { keep_factors_ = keep; }

 private:
  struct Step {
    NativeCode::Entry entry = nullptr;
    double** slots = nullptr;
    std::vector<double> registers;
    const Kernel::Task* task = nullptr;
  };
  struct Factorization {
    std::unique_ptr<LinearSolver> solver;
    bool regular = false;
  };

  void RunSlowly(Step& step, double repeats);
  void RunSolve(const Kernel::Task& task, double* const* slots);

  std::shared_ptr<const Kernel> kernel_;
  std::vector<double> scratch_;
  std::vector<double*> slots_;
  std::vector<Step> steps_;
  std::vector<Factorization> factorizations_;
  std::vector<double> column_;
  bool keep_factors_ = false;
};

}  // namespace hooke
