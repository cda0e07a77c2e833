#include "server/jobs/job_handlers.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "server/base/errors.h"
#include "server/base/memory.h"
#include "server/base/resources.h"
#include "server/simulation/search.h"

namespace hooke::server {
namespace {

constexpr int kLargestBatch = 10'000;

}  // namespace

Task<> JobHandlers::SubmitJobs(Routine& routine, const v1::SubmitJobsRequest& request,
                               v1::SubmitJobsResponse& response) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto key, RequestKey::Of(routine.owner(), request));
  if (request.scenes().empty()) co_return RequestError("scenes", "at least one is required");
  if (request.scenes_size() > kLargestBatch) {
    co_return RequestError("scenes",
                           absl::StrFormat("there are %d, and the limit for a batch is %d",
                                           request.scenes_size(), kLargestBatch));
  }
  if (!request.settings().empty() && request.settings_size() != request.scenes_size()) {
    co_return RequestError("settings", "give none, or one for each scene");
  }
  HOOKE_CO_RETURN_IF_ERROR(CheckMemory());
  int next = 0;
  const auto validate = [&](const Slice& slice) -> absl::StatusOr<bool> {
    do {
      HOOKE_RETURN_IF_ERROR(InBatch(next, StartSearch(request.scenes(next), limits_).status()));
    } while (++next < request.scenes_size() && !slice.Expired());
    return next == request.scenes_size();
  };
  HOOKE_CO_RETURN_IF_ERROR(co_await routine.RunInSlices(validate));

  const auto copy = std::make_shared<const v1::SubmitJobsRequest>(request);
  const auto submit = [this, copy, key] { return queue_.Submit(*copy, key, most_jobs_); };
  if (workers_ != nullptr) workers_->Start();
  HOOKE_CO_ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, co_await pool_.Run(routine, submit));
  for (v1::Job& job : jobs) *response.add_jobs() = std::move(job);
  co_return absl::OkStatus();
}

TaskOr<v1::Job> JobHandlers::Get(Routine& routine, const std::string& name) {
  const auto get = [this, owner = routine.owner(), name] { return queue_.Get(owner, name); };
  co_return co_await pool_.Run(routine, get);
}

Task<> JobHandlers::GetJob(Routine& routine, const v1::GetJobRequest& request,
                           v1::GetJobResponse& response) {
  HOOKE_CO_RETURN_IF_ERROR(kJobs.CheckName(request.name()));
  HOOKE_CO_ASSIGN_OR_RETURN(*response.mutable_job(), co_await Get(routine, request.name()));
  if (!request.with_scene()) co_return absl::OkStatus();
  const auto get_scene = [this, owner = routine.owner(), name = request.name()] {
    return queue_.GetScene(owner, name);
  };
  HOOKE_CO_ASSIGN_OR_RETURN(*response.mutable_scene(), co_await pool_.Run(routine, get_scene));
  co_return absl::OkStatus();
}

Task<> JobHandlers::ListJobs(Routine& routine, const v1::ListJobsRequest& request,
                             v1::ListJobsResponse& response) {
  HOOKE_CO_ASSIGN_OR_RETURN(const PageQuery query,
                            kJobs.ParsePage(request.page_size(), request.page_token()));
  const auto list = [this, owner = routine.owner(), query] { return queue_.List(owner, query); };
  HOOKE_CO_ASSIGN_OR_RETURN(Page<v1::Job> page, co_await pool_.Run(routine, list));
  for (v1::Job& job : page.items) {
    if (job.has_best()) {
      if (!request.with_parameters()) {
        job.mutable_best()->clear_parameters();
        job.mutable_best()->clear_standard_errors();
      }
      job.mutable_best()->clear_series();
      job.mutable_best()->clear_from_data();
    }
    *response.add_jobs() = std::move(job);
  }
  response.set_next_page_token(kJobs.PageToken(page.next));
  co_return absl::OkStatus();
}

Task<> JobHandlers::WatchJob(Routine& routine, const v1::WatchJobRequest& request,
                             Stream<v1::WatchJobResponse>& stream) {
  HOOKE_CO_RETURN_IF_ERROR(kJobs.CheckName(request.name()));
  EventCount& changes = queue_.changes(request.name());
  int64_t next_iteration = 0;
  v1::JobState sent_state = v1::JOB_STATE_UNSPECIFIED;
  while (true) {
    HOOKE_CO_RETURN_IF_ERROR(co_await stream.Drain(routine));
    const int64_t seen = changes.count();
    // In this order: once the job is over, the history that is read afterwards is complete.
    v1::WatchJobResponse response;
    HOOKE_CO_ASSIGN_OR_RETURN(*response.mutable_job(), co_await Get(routine, request.name()));
    const auto read = [this, owner = routine.owner(), name = request.name(), next_iteration] {
      return queue_.ReadHistory(owner, name, next_iteration);
    };
    HOOKE_CO_ASSIGN_OR_RETURN(const auto points, co_await pool_.Run(routine, read));
    if (!points.empty() || response.job().state() != sent_state) {
      if (!points.empty()) next_iteration = points.back().iteration() + 1;
      sent_state = response.job().state();
      response.mutable_history()->Add(points.begin(), points.end());
      stream.Start(std::move(response));
    } else if (IsOver(response.job())) {
      co_return absl::OkStatus();
    } else {
      HOOKE_CO_RETURN_IF_ERROR(co_await changes.WaitAfter(routine, seen));
    }
  }
}

Task<> JobHandlers::WaitJob(Routine& routine, const v1::WaitJobRequest& request,
                            v1::WaitJobResponse& response) {
  HOOKE_CO_RETURN_IF_ERROR(kJobs.CheckName(request.name()));
  EventCount& changes = queue_.changes(request.name());
  while (true) {
    const int64_t seen = changes.count();
    HOOKE_CO_ASSIGN_OR_RETURN(*response.mutable_job(), co_await Get(routine, request.name()));
    if (IsOver(response.job())) co_return absl::OkStatus();
    HOOKE_CO_RETURN_IF_ERROR(co_await changes.WaitAfter(routine, seen));
  }
}

Task<> JobHandlers::CancelJob(Routine& routine, const v1::CancelJobRequest& request,
                              v1::CancelJobResponse& response) {
  HOOKE_CO_RETURN_IF_ERROR(kJobs.CheckName(request.name()));
  const auto cancel = [this, owner = routine.owner(), name = request.name()] {
    return queue_.Cancel(owner, name);
  };
  HOOKE_CO_ASSIGN_OR_RETURN(*response.mutable_job(), co_await pool_.Run(routine, cancel));
  co_return absl::OkStatus();
}

Task<> JobHandlers::DeleteJob(Routine& routine, const v1::DeleteJobRequest& request,
                              v1::DeleteJobResponse& /*response*/) {
  HOOKE_CO_RETURN_IF_ERROR(kJobs.CheckName(request.name()));
  HOOKE_CO_ASSIGN_OR_RETURN(const auto key,
                            RequestKey::Of(routine.owner(), request, request.name()));
  const auto remove = [this, name = request.name(), key] { return queue_.Delete(name, key); };
  co_return co_await pool_.Run(routine, remove);
}

}  // namespace hooke::server
