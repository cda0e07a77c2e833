#include "core/strands/point_solver.h"

#include <atomic>

#include "absl/strings/str_cat.h"
#include "core/base/execution.h"
#include "core/expr/passes/derivative.h"
#include "core/strands/chain_solver.h"
#include "core/strands/chain_tangent.h"

namespace hooke::strands {
namespace {

// Fewer particles are solved in about the time that waking a thread for them takes.
constexpr int64_t kParticlesPerThread = 1000;
// A thread takes about this many particles at a time.
constexpr int64_t kParticlesPerTask = 500;

int ThreadsFor(const PointModel& model, int64_t tasks) {
  const int cores = ParallelThreads();
  const int64_t wanted = model.solver.threads > 0 ? model.solver.threads : cores;
  return static_cast<int>(std::max<int64_t>(
      std::min({wanted, int64_t{cores}, tasks, model.count / kParticlesPerThread}), 1));
}

Function TracePrelude(const PointInputs& inputs, int64_t directions) {
  const Function prelude = Pruned(
      {{inputs.clock, inputs.state, inputs.parameters, inputs.modes, inputs.others, inputs.common},
       inputs.prelude});
  return directions == 0 ? prelude : Tangent(prelude, std::array{1, 2, 4, 5}, directions);
}

}  // namespace

class PointSolver::Crew {
 public:
  Crew(const System& system, bool linearized, int64_t directions)
      : system_(system),
        inputs_(system.Cached<PointInputs>("point inputs", [&] { return PointInputs(*system); })),
        batches_(system
                     .Cached<Batches>(directions == 0 ? "batches" : "single chains",
                                      [&] { return Batches(inputs_, directions == 0); })
                     .all()),
        linearized_(linearized),
        directions_(directions),
        prelude_(system, absl::StrCat("point prelude ", directions),
                 [this] { return TracePrelude(inputs_, directions_); }),
        common_(inputs_.common->size),
        common_tangent_(common_.size() * directions) {
    for (size_t b = 0; b < batches_.size(); ++b) {
      const ChainForm& form = batches_[b].tables->form;
      const int64_t each = std::max<int64_t>(kParticlesPerTask / (form.nodes * form.lanes), 1);
      const int64_t bundles = batches_[b].bundles();
      for (int64_t first = 0; first < bundles; first += each)
        tasks_.push_back({b, first, std::min(first + each, bundles)});
    }
    workers_.resize(ThreadsFor(inputs_.model, std::ssize(tasks_)));
    for (Worker& worker : workers_) worker.resize(batches_.size());
  }

  bool Step(const PointStep& step) {
    const std::array<double, 2> clock = {step.end, step.h};
    if (!common_.empty()) {
      prelude_->Run({clock.data(), step.state[0], step.parameters[0], step.modes, step.others[0],
                     common_.data(), step.state[1], step.parameters[1], step.others[1],
                     common_tangent_.data()});
    }
    const SharedArguments shared = {clock.data(),   step.state[0], step.parameters[0], step.modes,
                                    step.others[0], step.forces,   common_.data()};
    std::atomic<size_t> taken = 0;
    std::atomic<bool> converged = true;
    RunInParallel(static_cast<int>(workers_.size()), [&](int worker) {
      for (size_t k = 0; (k = taken++) < tasks_.size();) {
        if (!Do(tasks_[k], workers_[worker], shared, step)) converged = false;
      }
    });
    return converged;
  }

  SolverWork TakeWork() {
    SolverWork work;
    for (Worker& worker : workers_) {
      for (Tools& tools : worker) {
        if (tools.solver) work += tools.solver->TakeWork();
      }
    }
    return work;
  }

 private:
  struct Task {
    size_t batch = 0;
    int64_t first = 0;
    int64_t end = 0;
  };
  struct Tools {
    std::unique_ptr<ChainSolver> solver;
    std::unique_ptr<ChainTangent> tangent;
  };
  using Worker = std::vector<Tools>;  // For each batch.

  bool Do(const Task& task, Worker& worker, const SharedArguments& shared, const PointStep& step) {
    const Batch& batch = batches_[task.batch];
    auto& [solver, tangent] = worker[task.batch];
    if (!solver) solver = std::make_unique<ChainSolver>(system_, batch, linearized_);
    if (!tangent && directions_ > 0)
      tangent = std::make_unique<ChainTangent>(system_, batch, linearized_, directions_);
    Workspace& space = solver->space();
    const int64_t first = inputs_.model.first_position;
    const int64_t velocities = first + inputs_.positions;
    for (int64_t bundle = task.first; bundle < task.end; ++bundle) {
      if (!solver->Solve(shared, bundle)) return false;
      const double* outcome = space[Slot::kOutcome];
      Scatter(batch, bundle, outcome, Outcome::kPosition, step.next[0] + first, 1);
      Scatter(batch, bundle, outcome, Outcome::kVelocity, step.next[0] + velocities, 1);
      if (inputs_.model.obstacles > 0)
        Scatter(batch, bundle, outcome, Outcome::kContactForce, step.next_forces, 1);
      if (!tangent) continue;
      SharedArguments solved = shared;
      solved[Slot::kForces] = step.next_forces;
      outcome =
          tangent->Of(space, solved,
                      {step.state[1], step.parameters[1], step.others[1], common_tangent_.data()});
      for (int64_t d = 0; d < directions_; ++d) {
        double* next = step.next[1] + d;
        Scatter(batch, bundle, outcome + d, Outcome::kPosition, next + first * directions_,
                directions_);
        Scatter(batch, bundle, outcome + d, Outcome::kVelocity, next + velocities * directions_,
                directions_);
      }
    }
    return true;
  }

  // Copies a vector of each node from an outcome to its particle's place. The entries of both are
  // `spacing` apart.
  static void Scatter(const Batch& batch, int64_t bundle, const double* outcome, int field,
                      double* vectors, int64_t spacing) {
    const Tables& tables = *batch.tables;
    const Table& table = tables[Slot::kOutcome];
    const int64_t width = tables.form.lanes * spacing;
    const int64_t from_step = table.row_step * width;
    const int64_t axis_step = table.field_step * width;
    const int axes = tables.axes;
    const int64_t to_step = axes * spacing;
    for (int lane = 0; lane < batch.LanesUsed(bundle); ++lane) {
      batch.ForEachChain(bundle, lane, [&](int64_t node, int64_t particle, int64_t length) {
        const double* from = outcome + table.Offset(field, node) * width + lane;
        double* to = vectors + particle * to_step;
        for (int64_t j = 0; j < length; ++j, from += from_step, to += to_step) {
          to[0] = from[0];
          if (axes > 1) to[spacing] = from[axis_step];
          if (axes > 2) to[2 * spacing] = from[2 * axis_step];
        }
      });
    }
  }

  const System& system_;
  const PointInputs& inputs_;
  const std::vector<Batch>& batches_;
  const bool linearized_;
  const int64_t directions_;
  LazyMachine prelude_;
  std::vector<double> common_, common_tangent_;
  std::vector<Task> tasks_;
  std::vector<Worker> workers_;
};

PointSolver::PointSolver(const System& system, bool linearized, int64_t directions)
    : crew_(std::make_unique<Crew>(system, linearized, directions)) {}

PointSolver::~PointSolver() = default;

bool PointSolver::Step(const PointStep& step) { return crew_->Step(step); }

SolverWork PointSolver::TakeWork() { return crew_->TakeWork(); }

}  // namespace hooke::strands
