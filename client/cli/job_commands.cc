#include "absl/strings/ascii.h"
#include "client/cli/commands.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/grid.h"
#include "client/cli/optimum_files.h"
#include "client/cli/reports.h"
#include "client/cli/resources.h"
#include "client/cli/sample_formatter.h"
#include "client/cli/scene_input.h"
#include "core/base/status_macros.h"
#include "hooke/v1/job_service.pb.h"

namespace hooke::client {
namespace {

constexpr int64_t kMostJobsAtOnce = 10'000;

template <typename Request>
Request JobRequest(const Options& options) {
  return RequestFor<Request>("jobs/", options.id);
}

// `point` and `options.settings` hold `NAME=VALUE`.
v1::JobSettings SettingsOf(const Options& options, const std::vector<std::string>& point) {
  v1::JobSettings settings;
  const auto add = [&](absl::string_view name, absl::string_view value) {
    v1::Assignment& setting = *settings.add_values();
    setting.set_name(std::string(absl::StripAsciiWhitespace(name)));
    setting.set_value(std::string(absl::StripAsciiWhitespace(value)));
  };
  for (const std::vector<std::string>* texts : {&options.settings, &point}) {
    for (const std::string& text : *texts) {
      add(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
    }
  }
  for (const FieldOverride& change : options.overrides) {
    add(change.section + "." + change.field, change.value);
  }
  return settings;
}

absl::Status OutcomeOf(const v1::Job& job) {
  if (job.state() == v1::JOB_STATE_SUCCEEDED) return absl::OkStatus();
  return absl::AbortedError(job.state() == v1::JOB_STATE_FAILED ? job.failure()
                                                                : "the job was cancelled");
}

}  // namespace

absl::Status SubmitJobs(const Options& options, Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(const auto points, GridSettings(options.axes, kMostJobsAtOnce));
  std::vector<SceneFile> files;
  v1::SubmitJobsRequest request;
  for (const std::string& path : options.scenes) {
    HOOKE_ASSIGN_OR_RETURN(SceneFile file, LoadScene(path, options));
    for (const std::vector<std::string>& point : points) {
      HOOKE_ASSIGN_OR_RETURN(*request.add_scenes(), VariedScene(file, point));
      *request.add_settings() = SettingsOf(options, point);
    }
    files.push_back(std::move(file));
  }
  SetProgress("submitting");
  const auto response = server.Call<v1::SubmitJobsResponse>(request);
  if (!response.ok()) return PlaceError(response.status(), files, points.size());
  std::string ids;
  for (const v1::Job& job : response->jobs()) ids += IdOf(job.name()) + "\n";
  return Print(ids);
}

absl::Status WaitForJob(const Options& options, Connection& server) {
  v1::Job job;
  const auto receive = [&](const v1::WatchJobResponse& response) {
    job = response.job();
    SetProgress(job.has_best() ? OptimumProgress(job.best())
                               : StateCell(v1::JobState_Name(job.state())).table);
    return absl::OkStatus();
  };
  HOOKE_RETURN_IF_ERROR(server.Persist([&] {
    return server.Stream<v1::WatchJobResponse>(JobRequest<v1::WatchJobRequest>(options), receive);
  }));
  if (job.state() == v1::JOB_STATE_FAILED) return OutcomeOf(job);
  if (job.has_best()) {
    Warn(job.best().warnings());
    HOOKE_RETURN_IF_ERROR(
        Print(FormatRecord(OptimumRecord(job.best(), options.format), options.format)));
  }
  HOOKE_RETURN_IF_ERROR(OutcomeOf(job));
  return SaveResiduals(job.best(), options.residuals);
}

absl::Status WatchJob(const Options& options, Connection& server) {
  SampleFormatter formatter(options.format, /*single=*/false);
  v1::SampleChunk chunk;
  for (const char* name : {"iteration", "evaluations", "cost"}) chunk.add_columns(name);
  chunk.set_column_count(chunk.columns_size());
  v1::Job job;
  int64_t printed = -1;  // The last iteration. Each new stream starts again from the first.
  const auto receive = [&](const v1::WatchJobResponse& response) -> absl::Status {
    job = response.job();
    for (const v1::CostPoint& point : response.history()) {
      if (point.iteration() <= printed) continue;
      printed = point.iteration();
      chunk.add_values(static_cast<double>(point.iteration()));
      chunk.add_values(static_cast<double>(point.evaluations()));
      chunk.add_values(point.cost());
    }
    HOOKE_ASSIGN_OR_RETURN(const std::string lines, formatter.Add(std::exchange(chunk, {})));
    return Print(lines);
  };
  HOOKE_RETURN_IF_ERROR(server.Persist([&] {
    return server.Stream<v1::WatchJobResponse>(JobRequest<v1::WatchJobRequest>(options), receive);
  }));
  return OutcomeOf(job);
}

absl::Status ShowJob(const Options& options, Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(const auto response,
                         server.Call<v1::GetJobResponse>(JobRequest<v1::GetJobRequest>(options)));
  const v1::Job& job = response.job();
  Record record = {{"id", Cell::Text(IdOf(job.name()))},
                   {"name", Cell::Text(job.label())},
                   {"state", StateCell(v1::JobState_Name(job.state()))},
                   {"created", TimeCell(job.create_time())},
                   {"started", job.has_start_time() ? TimeCell(job.start_time()) : Cell()},
                   {"ended", job.has_end_time() ? TimeCell(job.end_time()) : Cell()}};
  if (!job.failure().empty()) record.emplace_back("failure", Cell::Text(job.failure()));
  if (job.has_best()) {
    const Record best = OptimumRecord(job.best(), options.format);
    record.insert(record.end(), best.begin(), best.end());
    Warn(job.best().warnings());
  }
  return Print(FormatRecord(record, options.format));
}

absl::Status ListJobs(const Options& options, Connection& server) {
  std::vector<std::vector<Cell>> rows;
  const auto add_rows = [&](const v1::ListJobsResponse& page) {
    for (const v1::Job& job : page.jobs()) {
      rows.push_back({Cell::Text(IdOf(job.name())), StateCell(v1::JobState_Name(job.state())),
                      job.has_best() ? Cell::Number(job.best().cost(), 7) : Cell(),
                      Cell::Count(job.best().iterations()), TimeCell(job.create_time()),
                      Cell::Text(job.label())});
    }
  };
  HOOKE_RETURN_IF_ERROR((server.List<v1::ListJobsRequest, v1::ListJobsResponse>(add_rows)));
  return Print(
      FormatRows({"id", "state", "cost", "iterations", "created", "name"}, rows, options.format));
}

absl::Status CancelJob(const Options& options, Connection& server) {
  HOOKE_ASSIGN_OR_RETURN(const auto response, server.Call<v1::CancelJobResponse>(
                                                  JobRequest<v1::CancelJobRequest>(options)));
  if (response.job().state() != v1::JOB_STATE_CANCELLED) {
    Say("warning: the job had already " +
        StateCell(v1::JobState_Name(response.job().state())).table);
  }
  return absl::OkStatus();
}

absl::Status DeleteJob(const Options& options, Connection& server) {
  return server.Call<v1::DeleteJobResponse>(JobRequest<v1::DeleteJobRequest>(options)).status();
}

}  // namespace hooke::client
