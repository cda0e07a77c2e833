#include "core/jit/kernel.h"

#include <algorithm>
#include <map>
#include <memory>

#include "core/base/stopwatch.h"
#include "core/expr/passes/interval.h"
#include "core/jit/emit.h"

namespace hooke {
namespace {

constexpr int64_t kLine = 8;  // Doubles in a cache line.

// Places temporaries in one buffer, reusing the room of those that are no longer needed.
class ScratchPlan {
 public:
  explicit ScratchPlan(int64_t lanes) : lanes_(lanes) {}

  int64_t OffsetOf(Array array) {
    const auto [entry, added] = offsets_.try_emplace(array, size_);
    if (!added) return entry->second;
    if (const auto room = free_.find(array->size); room != free_.end()) {
      entry->second = room->second;
      free_.erase(room);
    } else {
      size_ += (array->size * lanes_ + kLine - 1) / kLine * kLine;
    }
    return entry->second;
  }

  void Release(Array array) {
    if (const auto found = offsets_.find(array); found != offsets_.end())
      free_.emplace(array->size, found->second);
  }

  int64_t size() const { return size_; }

 private:
  int64_t lanes_;
  absl::flat_hash_map<Array, int64_t> offsets_;
  std::multimap<int64_t, int64_t> free_;  // Size to offset.
  int64_t size_ = 0;
};

// Rough cost of a factorization or a solve, for each entry of the matrix.
constexpr double kWorkPerEntry = 10;

// In instructions. A shorter statement is compiled without polls, and the Machine polls after it.
// A loop whose length is known only at run time is kept as short by its caller.
constexpr double kLongestUnpolledWork = 1e7;
constexpr double kWorkPerChunk = 1e6;

// Makes each loop that does more than a chunk's work poll after about that much. The loops inside
// it stay whole, and can run in vectors as before.
void CutIntoChunks(Code& code, std::span<const Loop> loops) {
  double inner_work = static_cast<double>(code.writes.size()) * code.lanes;
  for (size_t depth = loops.size(); depth > 0; --depth) {
    const auto [begin, end] = code.InstructionsAt(depth);
    const double pass_work = inner_work + static_cast<double>(end - begin) * code.lanes;
    inner_work = pass_work * PassesOf(loops.first(depth)) / PassesOf(loops.first(depth - 1));
    if (inner_work > kWorkPerChunk)
      code.levels[depth - 1].chunk = static_cast<int32_t>(std::ceil(kWorkPerChunk / pass_work));
  }
}

bool IsWide(Array array, const Function& function, const Lanes& lanes) {
  return !array->is_constant && std::none_of(lanes.shared.begin(), lanes.shared.end(),
                                             [&](int k) { return function.arguments[k] == array; });
}

void Widen(Lowered& lowered, const Function& function, const Lanes& lanes) {
  lowered.code.lanes = lanes.count;
  for (Binding& binding : lowered.bindings) {
    lowered.code.wide.push_back(IsWide(binding.array, function, lanes));
    if (lowered.code.wide.back()) binding.offset *= lanes.count;
  }
}

}  // namespace

bool Kernel::FitsLanes(const Function& function, const Lanes& lanes) {
  for (const Statement& statement : function.body) {
    if (statement.solve) return false;
    for (const Array array : ReadsOf({.loops = statement.loops})) {
      if (IsWide(array, function, lanes)) return false;
    }
  }
  return true;
}

Kernel::Kernel(const Function& function, Engine engine, const Lanes& lanes) : engine_(engine) {
  if (lanes.count > 1 && !FitsLanes(function, lanes))
    throw std::logic_error("this function cannot run in lanes");
  std::vector<std::vector<Binding>> bindings;
  absl::flat_hash_map<Array, size_t> last_use;
  absl::flat_hash_map<Array, size_t> solver_of;
  absl::flat_hash_map<const Pattern*, PatternAnalysis> analysed;
  for (const Statement& statement : function.body) {
    Task task;
    if (statement.solve) {
      task.solve = *statement.solve;
      const Matrix& matrix = task.solve.matrix;
      task.factors = solver_of.try_emplace(matrix.values, solvers_.size()).second;
      task.solver = solver_of[matrix.values];
      PatternAnalysis& analysis = analysed[matrix.pattern.get()];
      if (!analysis.pattern) analysis = AnalysePattern(matrix.pattern);
      if (task.factors) solvers_.push_back(analysis);
      bindings.push_back({{matrix.values}, {task.solve.right}, {task.solve.solution}});
      work_ += kWorkPerEntry * matrix.pattern->entries();
    } else {
      Lowered lowered = Lower(statement);
      if (lanes.count > 1) Widen(lowered, function, lanes);
      const double passes = PassesOf(statement.loops);
      task.passes = lanes.count * (std::isfinite(passes) ? passes : 1);
      const double work = task.passes * static_cast<double>(lowered.code.instructions.size() +
                                                            lowered.code.writes.size());
      work_ += work;
      if (std::isfinite(passes) && work > kLongestUnpolledWork)
        CutIntoChunks(lowered.code, statement.loops);
      task.unit = CompilationUnit::For(std::move(lowered.code));
      bindings.push_back(std::move(lowered.bindings));
    }
    for (const Binding& binding : bindings.back()) last_use[binding.array] = tasks_.size();
    tasks_.push_back(std::move(task));
  }

  for (const Array array : function.arguments) sizes_.push_back(array->size);
  ScratchPlan scratch(lanes.count);
  for (size_t k = 0; k < tasks_.size(); ++k) {
    tasks_[k].first_slot = locations_.size();
    for (const auto& [array, offset] : bindings[k]) {
      Location& location = locations_.emplace_back(Location{.offset = offset});
      const auto argument = std::find(function.arguments.begin(), function.arguments.end(), array);
      if (argument != function.arguments.end()) {
        location.argument = static_cast<int>(argument - function.arguments.begin());
      } else if (array->is_constant) {
        location.constant = array->values.data();
      } else {
        location.offset += scratch.OffsetOf(array);
      }
    }
    for (const Binding& binding : bindings[k]) {
      if (last_use[binding.array] == k) scratch.Release(binding.array);
    }
  }
  scratch_size_ = scratch.size();
  ListBinders();
}

void Kernel::ListBinders() {
  std::map<int, Binder> by_argument;
  for (size_t slot = 0; slot < locations_.size(); ++slot) {
    const Location& location = locations_[slot];
    if (location.argument >= 0)
      by_argument[location.argument].patches.emplace_back(slot, location.offset);
  }
  for (auto& [argument, binder] : by_argument)
    binders_.push_back({argument, locations_.size() + binders_.size(), std::move(binder.patches)});
}

Machine::Machine(std::shared_ptr<const Kernel> kernel)
    : kernel_(std::move(kernel)),
      scratch_(kernel_->scratch_size_ == 0 ? 0 : kernel_->scratch_size_ + kLine),
      slots_(kernel_->locations_.size() + kernel_->binders_.size()) {
  void* scratch = scratch_.data();
  size_t room = scratch_.size() * sizeof(double);
  std::align(kLine * sizeof(double), 0, scratch, room);
  for (size_t slot = 0; slot < kernel_->locations_.size(); ++slot) {
    const auto& [argument, constant, offset] = kernel_->locations_[slot];
    if (argument >= 0) continue;
    slots_[slot] =
        (constant != nullptr ? const_cast<double*>(constant) : static_cast<double*>(scratch)) +
        offset;
  }
  steps_.reserve(kernel_->tasks_.size());
  for (const Kernel::Task& task : kernel_->tasks_) {
    Step& step = steps_.emplace_back(Step{.slots = slots_.data() + task.first_slot, .task = &task});
    if (!task.unit) continue;
    step.entry = task.unit->Ready(kernel_->engine_);
    if (step.entry == nullptr || NeedsRegisters(task.unit->code()))
      step.registers = task.unit->code().NewRegisters();
  }
  for (const PatternAnalysis& analysis : kernel_->solvers_)
    factorizations_.push_back({analysis.NewSolver()});
}

void Machine::RunSlowly(Step& step, double repeats) {
  const Kernel::Task& task = *step.task;
  if (!task.unit) return RunSolve(task, step.slots);
  step.entry = task.unit->Prepare(kernel_->engine_, task.passes * repeats);
  if (step.entry != nullptr) {
    step.entry(step.slots, step.registers.data());
  } else {
    Interpret(task.unit->code(), step.slots, step.registers.data());
  }
}

void Machine::RunSolve(const Kernel::Task& task, double* const* slots) {
  const Stopwatch watch(Activity::kSolving);
  auto& [solver, regular] = factorizations_[task.solver];
  if (task.factors && !keep_factors_) regular = solver->Factor(slots[0]);
  const int64_t width = task.solve.width;
  const int64_t n = task.solve.matrix.pattern->height();
  double* solution = slots[2];
  if (!regular) {
    std::fill_n(solution, n * width, kNan);
  } else if (width == 1) {
    std::copy_n(slots[1], n, solution);
    solver->Solve({solution, solution + n}, task.solve.transpose);
  } else {
    column_.resize(n);
    for (int64_t k = 0; k < width; ++k) {
      PollInterruption();
      for (int64_t i = 0; i < n; ++i) column_[i] = slots[1][i * width + k];
      solver->Solve(column_, task.solve.transpose);
      for (int64_t i = 0; i < n; ++i) solution[i * width + k] = column_[i];
    }
  }
}

}  // namespace hooke
