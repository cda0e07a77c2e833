// The methods of hooke.v1.JobService, which documents them.
#pragma once

#include "core/model/limits.h"
#include "hooke/v1/job_service.pb.h"
#include "server/base/stream.h"
#include "server/jobs/job_workers.h"
#include "server/store/job_queue.h"

namespace hooke::server {

// Thread-safe.
class JobHandlers {
 public:
  JobHandlers(JobQueue& queue, JobWorkers& workers, const Limits& limits)
      : queue_(queue), workers_(workers), limits_(limits) {}

  Task<> SubmitJobs(Routine& routine, const v1::SubmitJobsRequest& request,
                    v1::SubmitJobsResponse& response);
  Task<> GetJob(Routine& routine, const v1::GetJobRequest& request, v1::GetJobResponse& response);
  Task<> ListJobs(Routine& routine, const v1::ListJobsRequest& request,
                  v1::ListJobsResponse& response);
  Task<> WatchJob(Routine& routine, const v1::WatchJobRequest& request,
                  Stream<v1::WatchJobResponse>& stream);
  Task<> WaitJob(Routine& routine, const v1::WaitJobRequest& request,
                 v1::WaitJobResponse& response);
  Task<> CancelJob(Routine& routine, const v1::CancelJobRequest& request,
                   v1::CancelJobResponse& response);
  Task<> DeleteJob(Routine& routine, const v1::DeleteJobRequest& request,
                   v1::DeleteJobResponse& response);

 private:
  JobQueue& queue_;
  JobWorkers& workers_;
  const Limits limits_;
};

}  // namespace hooke::server
