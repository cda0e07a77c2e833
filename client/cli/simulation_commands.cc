#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/optimum_files.h"
#include "client/cli/pictures.h"
#include "client/cli/reports.h"
#include "client/cli/sample_formatter.h"
#include "client/cli/scene_input.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "hooke/v1/simulation_service.pb.h"

namespace hooke::client {

absl::Status RunScene(const Options& options, Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(const SceneFile file, LoadScene(options.scenes.front(), options));
  v1::RunRequest request;
  *request.mutable_scene() = file.scene();
  request.mutable_columns()->Add(options.columns.begin(), options.columns.end());
  RunPictures pictures(options, file.scene(), server);
  // Pictures need every sample, even if only the last one is printed.
  const bool held_back = options.last && pictures.wanted();
  request.set_last(options.last && !held_back);
  request.set_check(options.check);
  std::optional<v1::RunCheck> check;
  SampleFormatter formatter(options.format, options.last);
  SetProgress("starting");
  const auto print = [&](const v1::SampleChunk& chunk) -> absl::Status {
    HOOKE_ASSIGN_OR_RETURN(const std::string lines, formatter.Add(chunk));
    return Print(lines);
  };
  const auto receive = [&](const v1::RunResponse& response) -> absl::Status {
    HOOKE_RETURN_IF_ERROR(pictures.Add(response.samples()));
    if (!held_back) HOOKE_RETURN_IF_ERROR(print(response.samples()));
    Warn(response.warnings());
    if (response.has_check()) check = response.check();
    if (response.has_progress()) {
      SetProgress(absl::StrCat(static_cast<int>(100 * response.progress().fraction()),
                               "%, t = ", Rounded(response.progress().time(), 6)));
    }
    if (options.stats && response.has_stats()) {
      const Format format = options.format == Format::kJson ? Format::kJson : Format::kTable;
      Say(FormatStats(response.stats(), format));
    }
    return absl::OkStatus();
  };
  absl::Status outcome = PlaceError(server.Stream<v1::RunResponse>(request, receive), {&file, 1});
  outcome.Update(pictures.Finish(outcome));
  if (held_back && !absl::IsInvalidArgument(outcome)) outcome.Update(print(pictures.Last()));
  if (!outcome.ok() || !options.check) return outcome;
  if (!check) return absl::UnimplementedError("the server is too old to check a run");
  if (!check->passed()) return absl::AbortedError(check->summary());
  Say(check->summary());
  return absl::OkStatus();
}

absl::Status CheckScene(const Options& options, Connection& server) {
  SetProgress("checking");
  HOOKE_ASSIGN_OR_RETURN(const auto response,
                         CallWithScene<v1::CheckResponse>(v1::CheckRequest(), options, server));
  Warn(response.model().warnings());
  return Print(FormatModel(response.model(), options.format));
}

absl::Status CompareMethods(const Options& options, Connection& server) {
  v1::CompareRequest request;
  request.mutable_methods()->Add(options.methods.begin(), options.methods.end());
  SetProgress("comparing");
  HOOKE_ASSIGN_OR_RETURN(const SceneFile file, LoadScene(options.scenes.front(), options));
  *request.mutable_scene() = file.scene();
  const auto response = server.Call<v1::CompareResponse>(request);
  HOOKE_RETURN_IF_ERROR(PlaceError(response.status(), {&file, 1}));
  const v1::Comparison& comparison = response->comparison();
  Warn(comparison.warnings());
  HOOKE_RETURN_IF_ERROR(Print(FormatComparison(comparison, options.format)));
  if (std::ranges::any_of(comparison.methods(), [](auto& row) { return row.failure().empty(); })) {
    return PlotComparison(options, file.scene(), comparison);
  }
  return absl::AbortedError("every method failed");
}

absl::Status DifferentiateScene(const Options& options, Connection& server) {
  SetProgress("differentiating");
  v1::GradientRequest request;
  request.set_check(options.check);
  HOOKE_ASSIGN_OR_RETURN(const auto response,
                         CallWithScene<v1::GradientResponse>(request, options, server));
  Warn(response.gradient().warnings());
  HOOKE_RETURN_IF_ERROR(Print(FormatGradient(response.gradient(), options.format)));
  if (!options.check) return absl::OkStatus();
  if (!response.gradient().has_check())
    return absl::UnimplementedError("the server is too old to check a gradient");
  for (const v1::GradientCheck::Row& row : response.gradient().check().rows()) {
    if (row.agrees()) continue;
    return absl::AbortedError(
        "finite differences do not confirm the derivative by " + Quoted(row.name()) +
        "; the cost may jump, bend or be chaotic there, or the steps may be too long");
  }
  return absl::OkStatus();
}

absl::Status OptimizeScene(const Options& options, Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(SceneFile file, LoadScene(options.scenes.front(), options));
  if (!options.residuals.empty() && !file.scene().optimize().has_fit())
    return absl::InvalidArgumentError("--residuals: the scene has no `fit`");
  v1::OptimizeRequest request;
  *request.mutable_scene() = file.scene();
  v1::Optimum best;
  std::vector<Point> history;
  SetProgress("starting");
  const absl::Status status = server.Stream<v1::OptimizeResponse>(request, [&](auto& response) {
    best = response.optimum();
    for (const v1::CostPoint& point : response.history()) {
      history.push_back({static_cast<double>(point.iteration()), point.cost()});
    }
    SetProgress(OptimumProgress(best));
    return absl::OkStatus();
  });
  if (absl::IsCancelled(status) && !best.parameters().empty()) {
    if (best.stop_reason().empty()) best.set_stop_reason("interrupted");
    HOOKE_RETURN_IF_ERROR(Print(FormatRecord(OptimumRecord(best, options.format), options.format)));
  }
  HOOKE_RETURN_IF_ERROR(PlaceError(status, {&file, 1}));
  Warn(best.warnings());
  // Saved first and printed in any case, so that a failure of one does not lose the result.
  absl::Status outcome;
  if (!options.output.empty()) outcome = SaveOptimum(best, options.output, file);
  outcome.Update(SaveResiduals(best, options.residuals));
  outcome.Update(Print(FormatRecord(OptimumRecord(best, options.format), options.format)));
  outcome.Update(PlotOptimum(options, request.scene(), best, history, server));
  return outcome;
}

}  // namespace hooke::client
