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
  // `workers` are started by the first job. They are null if this process runs none.
  JobHandlers(BlockingPool& pool, JobQueue& queue, JobWorkers* workers, const Limits& limits,
              int64_t most_jobs)
      : pool_(pool), queue_(queue), workers_(workers), limits_(limits), most_jobs_(most_jobs) {}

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
  TaskOr<v1::Job> Get(Routine& routine, const std::string& name);

  BlockingPool& pool_;
  JobQueue& queue_;
  JobWorkers* const workers_;
  const Limits limits_;
  const int64_t most_jobs_;
};

}  // namespace hooke::server
