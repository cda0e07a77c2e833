#include "server/simulation/simulation_handlers.h"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/base/input_error.h"
#include "core/model/compare.h"
#include "core/model/model.h"
#include "core/optimize/optimization.h"
#include "core/optimize/run_check.h"
#include "server/base/errors.h"
#include "server/base/memory.h"
#include "server/base/sample_sender.h"
#include "server/simulation/build_model.h"
#include "server/simulation/search.h"
#include "server/simulation/sweep.h"

namespace hooke::server {
namespace {

constexpr std::chrono::milliseconds kProgressInterval(200);

// Sends what a run has to say after each slice.
class RunReporter {
 public:
  RunReporter(Simulation& simulation, Stream<v1::RunResponse>& stream)
      : simulation_(simulation),
        stream_(stream),
        start_time_(simulation.time()),
        header_(simulation.Columns()) {}

  // Sends `rows` and the warnings, if there are any. The statistics go with the `last` report, and
  // so does the verdict of `checker`, unless that is null.
  Task<> Report(Routine& routine, const std::vector<double>& rows, bool last,
                const RunChecker* checker) {
    const Clock::time_point start = Clock::now();
    v1::RunResponse response;
    for (std::string& warning : simulation_.TakeWarnings())
      response.add_warnings(std::move(warning));
    const bool news = !header_.empty() || !rows.empty() || response.warnings_size() > 0;
    if (!news && !last && start < next_progress_) co_return absl::OkStatus();

    next_progress_ = start + kProgressInterval;
    const double span = simulation_.until().value_or(start_time_) - start_time_;
    response.mutable_progress()->set_time(simulation_.time());
    response.mutable_progress()->set_fraction(
        span == 0 ? 1 : (simulation_.time() - start_time_) / span);
    if (last) {
      v1::RunStats& stats = *response.mutable_stats() = simulation_.Stats();
      stats.set_stream_seconds(stats.stream_seconds() + sending_.count());
      if (checker != nullptr) *response.mutable_check() = checker->Result();
    }
    const std::vector<std::string> header = std::exchange(header_, {});
    const SampleCutter table(header, rows, simulation_.row_size());
    const absl::Status sent = co_await SendSamples(routine, stream_, table, response);
    sending_ += Clock::now() - start;
    co_return sent;
  }

 private:
  Simulation& simulation_;
  Stream<v1::RunResponse>& stream_;
  const double start_time_;
  std::vector<std::string> header_;  // Empty once it is sent.
  Clock::time_point next_progress_;
  std::chrono::duration<double> sending_{0};
};

}  // namespace

Task<> SimulationHandlers::Check(Routine& /*routine*/, const v1::CheckRequest& request,
                                 v1::CheckResponse& response) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto model, BuildModel(request.scene(), limits_));
  *response.mutable_model() = model->Describe();
  co_return absl::OkStatus();
}

Task<> SimulationHandlers::Run(Routine& routine, const v1::RunRequest& request,
                               Stream<v1::RunResponse>& stream) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto model, BuildModel(request.scene(), limits_));
  HOOKE_CO_ASSIGN_OR_RETURN(const auto simulation, model->StartRun());
  if (!request.columns().empty()) {
    const std::vector<std::string> patterns(request.columns().begin(), request.columns().end());
    HOOKE_CO_RETURN_IF_ERROR(BlameRequestField("columns", simulation->SelectColumns(patterns)));
  }

  std::unique_ptr<RunChecker> checker;
  if (request.check()) {
    HOOKE_CO_RETURN_IF_ERROR(CheckMemory());
    HOOKE_CO_ASSIGN_OR_RETURN(
        checker, RunChecker::Start(request.scene(), *model, simulation->Columns(), limits_));
  }
  const auto catch_up = [&](const Slice& slice) { return checker->Advance(slice); };

  RunReporter reporter(*simulation, stream);
  std::vector<double> rows;
  while (true) {
    Slice slice = NextSlice();
    // Whole rows, so that a full buffer is one full chunk.
    slice.max_values = kChunkValues - kChunkValues % simulation->row_size();
    rows.clear();
    const absl::StatusOr<Progress> progress =
        simulation->Advance(Goal::End(), slice, request.last() && !checker ? nullptr : &rows);
    if (!progress.ok() && !absl::IsAborted(progress.status())) co_return progress.status();
    const bool over = !progress.ok() || *progress != Progress::kUnfinished;
    if (!progress.ok()) checker.reset();
    if (checker) {
      checker->Add(rows, over);
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.RunInSlices(catch_up));
    }
    if (request.last()) rows.clear();
    if (over && request.last()) simulation->AppendSample(rows);
    HOOKE_CO_RETURN_IF_ERROR(co_await reporter.Report(routine, rows, over, checker.get()));
    if (over) co_return progress.status();
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
  }
}

Task<> SimulationHandlers::Compare(Routine& routine, const v1::CompareRequest& request,
                                   v1::CompareResponse& response) {
  HOOKE_CO_RETURN_IF_ERROR(CheckMemory());
  const std::vector<std::string> methods(request.methods().begin(), request.methods().end());
  const auto started = MethodComparison::Start(request.scene(), methods, limits_);
  if (!started.ok()) {
    co_return PlaceOf(started.status()) ? started.status()
                                        : BlameRequestField("methods", started.status());
  }
  MethodComparison& comparison = **started;
  const auto advance = [&](const Slice& slice) { return comparison.Advance(slice); };
  HOOKE_CO_RETURN_IF_ERROR(co_await routine.RunInSlices(advance));
  *response.mutable_comparison() = comparison.Result();
  co_return absl::OkStatus();
}

Task<> SimulationHandlers::Gradient(Routine& routine, const v1::GradientRequest& request,
                                    v1::GradientResponse& response) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto model, BuildModel(request.scene(), limits_));
  HOOKE_CO_ASSIGN_OR_RETURN(const auto run, GradientRun::Start(model, request.check()));
  const auto advance = [&](const Slice& slice) { return run->Advance(slice); };
  HOOKE_CO_RETURN_IF_ERROR(co_await routine.RunInSlices(advance));
  *response.mutable_gradient() = run->Result();
  co_return absl::OkStatus();
}

Task<> SimulationHandlers::Optimize(Routine& routine, const v1::OptimizeRequest& request,
                                    Stream<v1::OptimizeResponse>& stream) {
  HOOKE_CO_RETURN_IF_ERROR(CheckMemory());
  HOOKE_CO_ASSIGN_OR_RETURN(const auto optimization, StartSearch(request.scene(), limits_));
  v1::OptimizeResponse response;
  Searcher searcher(*optimization, [&](const v1::Optimum& best) {
    *response.mutable_optimum() = best;
    *response.add_history() = CostPointOf(best);
  });
  while (true) {
    HOOKE_CO_ASSIGN_OR_RETURN(const bool done, co_await searcher.RunToTick(routine));
    if (done) break;
    // A slow reader misses some progress, and does not hold up the search.
    if (response.has_optimum() && !stream.busy()) stream.Start(std::exchange(response, {}));
  }
  *response.mutable_optimum() = optimization->Best();
  response.set_done(true);
  co_return co_await stream.Send(routine, response);
}

Task<> SimulationHandlers::Sweep(Routine& routine, const v1::SweepRequest& request,
                                 Stream<v1::SweepResponse>& stream) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto sweep, PlanSweep(request, limits_));
  SweepWriter writer(*sweep, stream);
  HOOKE_CO_RETURN_IF_ERROR(co_await share_sweep_(routine, request, *sweep, writer));
  co_return co_await SweepHere(routine, sweep, writer);
}

}  // namespace hooke::server
