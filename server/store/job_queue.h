// Where jobs wait, and where their progress and results are kept.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hooke/v1/job_service.pb.h"
#include "hooke/v1/scene.pb.h"
#include "server/base/resources.h"
#include "server/base/wait_list.h"

namespace hooke::server {

// Whether a job is in one of the states that never change.
inline bool IsOver(const v1::Job& job) {
  return job.state() != v1::JOB_STATE_QUEUED && job.state() != v1::JOB_STATE_RUNNING;
}

// A worker's hold on a job.
struct Lease {
  std::string name;
  v1::Scene scene;
};

// What a worker has found since its last report.
struct JobProgress {
  std::optional<v1::Optimum> best;
  std::vector<v1::CostPoint> history;
};

// Delivers each job at least once, and keeps the first result written for it. A job that runs again
// passes the same points, so progress that was reported before is ignored.
// Thread-safe. An unknown name is NOT_FOUND.
class JobQueue {
 public:
  virtual ~JobQueue() = default;

  // Adds a job for each of `scenes`, durably and all or none, unless `request` has done so before.
  virtual absl::StatusOr<std::vector<v1::Job>> Submit(
      const google::protobuf::RepeatedPtrField<v1::Scene>& scenes, const RequestKey& request) = 0;

  virtual absl::StatusOr<v1::Job> Get(const std::string& name) = 0;
  virtual absl::StatusOr<Page<v1::Job>> List(const PageQuery& query) = 0;

  // The next points of a job's history from `iteration` on. None means that there are no more yet.
  virtual absl::StatusOr<std::vector<v1::CostPoint>> ReadHistory(const std::string& name,
                                                                 int64_t iteration) = 0;

  // Ends a job that is not over yet, and returns it.
  virtual absl::StatusOr<v1::Job> Cancel(const std::string& name) = 0;
  virtual absl::Status Delete(const std::string& name, const RequestKey& request) = 0;

  // Takes the oldest queued job, if there is one.
  virtual absl::StatusOr<std::optional<Lease>> Claim() = 0;

  // Records progress, and returns whether the job is still wanted. A worker calls it several times
  // a second, with or without news.
  virtual absl::StatusOr<bool> Report(const Lease& lease, const JobProgress& progress) = 0;

  // Ends a job: it failed unless `outcome` is OK. Does nothing if the job is no longer wanted.
  virtual absl::Status Finish(const Lease& lease, const JobProgress& progress,
                              const absl::Status& outcome) = 0;

  // Puts a job back through no fault of its own, as when its worker stops.
  virtual absl::Status Release(const Lease& lease) = 0;

  // Woken after any job has changed.
  virtual WaitList& changes() = 0;

  // Woken when there may be a job to claim.
  virtual WaitList& arrivals() = 0;
};

}  // namespace hooke::server
