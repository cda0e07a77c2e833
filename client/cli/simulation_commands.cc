#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/reports.h"
#include "client/cli/sample_formatter.h"
#include "client/cli/scene_input.h"
#include "client/cli/signals.h"
#include "client/scene/overrides.h"
#include "core/base/status_macros.h"
#include "hooke/v1/simulation_service.pb.h"

namespace hooke::client {
namespace {

// Finds most reasons why `-o` would fail before the work is done, and not after.
absl::Status CheckWritable(const std::string& path) {
  if (path.empty()) return absl::OkStatus();
  std::error_code ignored;
  if (path == "-" || std::filesystem::is_directory(path, ignored)) {
    return absl::InvalidArgumentError(absl::StrCat("-o ", path, ": expected the name of a file"));
  }
  const std::string folder = std::filesystem::path(path).replace_filename(".");
  if (access(path.c_str(), W_OK) == 0 || (errno == ENOENT && access(folder.c_str(), W_OK) == 0)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("-o ", path, ": ", std::strerror(errno)));
}

absl::Status SaveOptimum(const v1::Optimum& optimum, const std::string& path, SceneFile& file) {
  for (const v1::NamedValues& tuned : optimum.parameters()) {
    HOOKE_RETURN_IF_ERROR(ApplySetting(SettingOf(tuned), file.scene()).status());
  }
  const DeferInterrupt defer;
  HOOKE_ASSIGN_OR_RETURN(const bool kept_layout, file.Save(path));
  if (!kept_layout) {
    Say("warning: the values could not be replaced in place, so " + path +
        " lacks the scene's comments and layout");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunScene(const Options& options, Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(const SceneFile file, LoadScene(options.scenes.front(), options));
  v1::RunRequest request;
  *request.mutable_scene() = file.scene();
  request.mutable_columns()->Add(options.columns.begin(), options.columns.end());
  request.set_last(options.last);
  SampleFormatter formatter(options.format, options.last);
  SetProgress("starting");
  const auto receive = [&](const v1::RunResponse& response) -> absl::Status {
    HOOKE_ASSIGN_OR_RETURN(const std::string lines, formatter.Add(response.samples()));
    HOOKE_RETURN_IF_ERROR(Print(lines));
    Warn(response.warnings());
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
  return PlaceError(server.Stream<v1::RunResponse>(request, receive), {&file, 1});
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
  HOOKE_ASSIGN_OR_RETURN(const auto response,
                         CallWithScene<v1::CompareResponse>(request, options, server));
  const v1::Comparison& comparison = response.comparison();
  Warn(comparison.warnings());
  HOOKE_RETURN_IF_ERROR(Print(FormatComparison(comparison, options.format)));
  if (std::ranges::any_of(comparison.methods(), [](auto& row) { return row.failure().empty(); })) {
    return absl::OkStatus();
  }
  return absl::AbortedError("every method failed");
}

absl::Status DifferentiateScene(const Options& options, Connection& server) {
  SetProgress("differentiating");
  HOOKE_ASSIGN_OR_RETURN(const auto response, CallWithScene<v1::GradientResponse>(
                                                  v1::GradientRequest(), options, server));
  Warn(response.gradient().warnings());
  return Print(FormatGradient(response.gradient(), options.format));
}

absl::Status OptimizeScene(const Options& options, Connection& server) {
  HOOKE_RETURN_IF_ERROR(CheckWritable(options.output));
  HOOKE_ASSIGN_OR_RETURN(SceneFile file, LoadScene(options.scenes.front(), options));
  v1::OptimizeRequest request;
  *request.mutable_scene() = file.scene();
  v1::Optimum best;
  SetProgress("starting");
  const absl::Status status = server.Stream<v1::OptimizeResponse>(request, [&](auto& response) {
    best = response.optimum();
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
  outcome.Update(Print(FormatRecord(OptimumRecord(best, options.format), options.format)));
  return outcome;
}

}  // namespace hooke::client
