#include "client/cli/pictures.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/scene_input.h"
#include "client/cli/signals.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "scene_file/overrides.h"
#include "scene_file/text_file.h"

namespace hooke::client {
namespace {

// The samples that the curves of a fit's experiments share, and the bounds on those of one.
constexpr size_t kFitSamples = 2000;
constexpr size_t kFewestCurveSamples = 50;
constexpr size_t kMostCurveSamples = 1000;

absl::Status WritePlot(const Options& options, const v1::Scene& scene, Chart chart,
                       const absl::Status& outcome = absl::OkStatus()) {
  chart.title = TitleOf(scene, options.scenes.front());
  if (!outcome.ok()) {
    chart.title += absl::IsCancelled(outcome) ? " (interrupted)" : " (failed)";
    chart.note = std::string(outcome.message());
  }
  const DeferInterrupt defer;
  return WriteTextFile(options.plot, {.text = Svg(chart)});
}

// Of as much of the run as succeeds.
absl::StatusOr<Chart> ChartOfRun(const Options& options, const v1::Scene& scene,
                                 Connection& server) {
  RunPictures pictures(options, scene, server);
  v1::RunRequest request;
  *request.mutable_scene() = scene;
  const absl::Status status = server.Stream<v1::RunResponse>(
      request, [&](const v1::RunResponse& response) { return pictures.Add(response.samples()); });
  if (!status.ok() && !absl::IsAborted(status)) return status;
  return pictures.Plot();
}

// Ends the scene at the measurement of these series that lies farthest from its start.
void SpanMeasurements(const v1::Optimum& optimum, const std::vector<int>& series, size_t samples,
                      v1::Scene& scene) {
  std::vector<double> times;
  for (const int s : series)
    times.insert(times.end(), optimum.series(s).times().begin(), optimum.series(s).times().end());
  const auto [low, high] = std::ranges::minmax(times);
  const std::string start = scene.time().start().empty() ? "0" : "(" + scene.time().start() + ")";
  const std::string until = absl::StrCat("if(", ExactText(high), " > ", start, ", ",
                                         ExactText(high), ", ", ExactText(low), ")");
  scene.mutable_time()->set_until(until);
  scene.mutable_time()->set_every(absl::StrCat("abs(", until, " - ", start, ")/", samples));
}

// Runs each experiment of a fit at the optimum. One that cannot be run has fewer samples, or none.
absl::StatusOr<FitCurves> CurvesOfFit(const v1::Scene& scene, const v1::Optimum& optimum,
                                      Connection& server) {
  std::map<std::string, std::vector<int>> experiments;
  for (int s = 0; s < optimum.series_size(); ++s)
    experiments[optimum.series(s).experiment()].push_back(s);
  FitCurves curves(optimum.series_size());
  for (const auto& [label, series] : experiments) {
    v1::RunRequest request;
    v1::Scene& tuned = *request.mutable_scene() = scene;
    if (!ApplyExperiment(optimum, label, tuned).ok()) continue;
    tuned.clear_optimize();
    const size_t samples =
        std::clamp(kFitSamples / experiments.size(), kFewestCurveSamples, kMostCurveSamples);
    SpanMeasurements(optimum, series, samples, tuned);
    for (const int s : series) request.add_columns(optimum.series(s).name());
    RowReader rows;
    const auto take = [&, &series = series](Row row) {
      for (size_t k = 0; k < series.size() && k + 1 < row.size(); ++k)
        curves[series[k]].push_back({row[0], row[k + 1]});
      return absl::OkStatus();
    };
    const absl::Status status = server.Stream<v1::RunResponse>(
        request,
        [&](const v1::RunResponse& response) { return rows.Add(response.samples(), take); });
    if (!status.ok() && !absl::IsAborted(status) && !absl::IsInvalidArgument(status)) return status;
  }
  return curves;
}

}  // namespace

RunPictures::RunPictures(const Options& options, const v1::Scene& scene, Connection& server)
    : options_(options), scene_(scene), server_(server) {
  if (!options.frames.empty()) frames_.emplace(options.frames);
}

// The client evaluates nothing, so it asks the server for the value of one more parameter.
std::vector<double> RunPictures::ValuesOf(const std::string& expression,
                                          const Ranges& ranges) const {
  v1::CheckRequest request;
  v1::Scene& scene = *request.mutable_scene();
  scene.set_seed(scene_.seed());
  *scene.mutable_parameters() = scene_.parameters();
  scene.add_equations("drawn_state' = 0");
  v1::Assignment& start = *scene.add_initial();
  start.set_name("drawn_state");
  start.set_value("0");
  v1::Parameter& asked = *scene.add_parameters();
  asked.set_name("drawn_size");
  std::string& value = *asked.mutable_value()->mutable_expression();
  value = absl::StrCat("(", expression, ")");
  for (const std::string& range : ranges) {
    absl::StrAppend(asked.mutable_name(), "[", range.substr(0, range.find(" in ")), "]");
    absl::StrAppend(&value, " for ", range);
  }
  const absl::StatusOr<v1::CheckResponse> response = server_.Call<v1::CheckResponse>(request);
  if (!response.ok()) return {};
  for (const v1::NamedValues& named : response->model().parameters()) {
    if (named.name() == "drawn_size") return {named.values().begin(), named.values().end()};
  }
  return {};
}

absl::Status RunPictures::Take(Row row) {
  if (!figure_) {
    figure_.emplace(scene_, rows_.columns(),
                    [this](const std::string& expression, const Ranges& ranges) {
                      return ValuesOf(expression, ranges);
                    });
    if (frames_ && figure_->empty()) {
      return absl::InvalidArgumentError(
          options_.columns.empty()
              ? "--frames: the scene has no particles, strands or bodies; try --plot"
              : "--frames: --columns leaves no position of a particle, a strand or a body");
    }
    if (!options_.plot.empty()) {
      plot_.emplace(scene_, rows_.columns(), !options_.columns.empty(), *figure_);
    }
  }
  if (plot_) plot_->Add(row);
  if (!frames_) return absl::OkStatus();
  Mesh mesh = figure_->At(row);
  figure_->AddGround(mesh);
  return frames_->Add(row[0], mesh);
}

absl::Status RunPictures::Add(const v1::SampleChunk& chunk) {
  if (!wanted()) return absl::OkStatus();
  return rows_.Add(chunk, [this](Row row) { return Take(row); });
}

v1::SampleChunk RunPictures::Last() const {
  v1::SampleChunk chunk;
  if (rows_.last().empty()) return chunk;
  chunk.set_column_count(std::ssize(rows_.columns()));
  chunk.mutable_columns()->Add(rows_.columns().begin(), rows_.columns().end());
  chunk.mutable_values()->Add(rows_.last().begin(), rows_.last().end());
  return chunk;
}

Chart RunPictures::Plot() const { return plot_ ? plot_->Finish(rows_.last()) : Chart(); }

absl::Status RunPictures::Finish(const absl::Status& outcome) const {
  if (figure_ && !figure_->left_out().empty()) {
    Say(absl::StrCat(
        "warning: these are not drawn, for their place or size is not constant or is not among "
        "the columns: ",
        absl::StrJoin(figure_->left_out(), ", ")));
  }
  absl::Status written;
  if (plot_) written = WritePlot(options_, scene_, Plot(), outcome);
  if (frames_ && figure_ && !figure_->empty()) written.Update(frames_->Finish());
  return written;
}

absl::Status SweepPicture::Add(const v1::SweepResponse& response) {
  if (options_.plot.empty()) return absl::OkStatus();
  if (response.member_count() > SweepPlot::kMostMembers) {
    return absl::InvalidArgumentError(
        absl::StrCat("--plot: the sweep has ", response.member_count(),
                     " members, past a plot's limit of ", SweepPlot::kMostMembers));
  }
  return rows_.Add(response.samples(), [this](Row row) {
    if (!plot_) {
      std::vector<std::string> outputs;
      outputs.reserve(request_.scene().outputs_size());
      for (const v1::Assignment& output : request_.scene().outputs()) {
        outputs.push_back(output.name());
      }
      plot_.emplace(rows_.columns(), request_.axes_size(), outputs);
    }
    plot_->Add(row);
    return absl::OkStatus();
  });
}

absl::Status SweepPicture::Finish(const absl::Status& outcome) const {
  return plot_ ? WritePlot(options_, request_.scene(), plot_->Finish(), outcome) : absl::OkStatus();
}

absl::Status PlotComparison(const Options& options, const v1::Scene& scene,
                            const v1::Comparison& comparison) {
  if (options.plot.empty()) return absl::OkStatus();
  return WritePlot(options, scene, ComparisonChart(comparison));
}

absl::Status PlotOptimum(const Options& options, const v1::Scene& scene, const v1::Optimum& optimum,
                         const std::vector<Point>& history, Connection& server) {
  if (options.plot.empty()) return absl::OkStatus();
  HOOKE_ASSIGN_OR_RETURN(const FitCurves models, CurvesOfFit(scene, optimum, server));
  Chart chart = OptimumChart(optimum, history, models);
  if (!scene.optimize().has_fit()) {
    v1::Scene tuned = scene;
    HOOKE_RETURN_IF_ERROR(ApplyOptimum(optimum, tuned));
    HOOKE_ASSIGN_OR_RETURN(const Chart before, ChartOfRun(options, scene, server));
    HOOKE_ASSIGN_OR_RETURN(Chart after, ChartOfRun(options, tuned, server));
    AddBeforeAndAfter(before, std::move(after), chart);
  }
  return WritePlot(options, scene, std::move(chart));
}

}  // namespace hooke::client
