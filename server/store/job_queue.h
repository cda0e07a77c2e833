// Where jobs wait, and where their progress and results are kept.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hooke/v1/job_service.pb.h"
#include "hooke/v1/scene.pb.h"
#include "server/base/event_count.h"
#include "server/base/resources.h"

namespace hooke::server {

// A job fails once this many workers in a row have died under it before it finished an iteration.
inline constexpr int kMostLostRuns = 10;

// After this many it is a suspect. A process runs one suspect at a time, so that a job that kills
// its workers does not take its neighbours with it.
inline constexpr int kLostRunsOfASuspect = 3;

// Whether a job is in one of the states that never change.
inline bool IsOver(const v1::Job& job) {
  return job.state() != v1::JOB_STATE_QUEUED && job.state() != v1::JOB_STATE_RUNNING;
}

// A worker's hold on a job.
struct Lease {
  std::string name;
  // Tells it from other leases on the same job, where a queue needs that.
  std::string id;
  std::string owner;
  v1::Scene scene;
  // What earlier workers stored. It is empty if the job starts from its beginning.
  std::string checkpoint;
  double seconds = 0;
};

// What a worker has found since its last report.
struct JobProgress {
  std::optional<v1::Optimum> best;
  std::vector<v1::CostPoint> history;
  // Where the search can go on from. Empty keeps the last one.
  std::string checkpoint;
  // How long all workers have computed for the job.
  std::optional<double> seconds;

  bool empty() const { return !best && history.empty() && checkpoint.empty() && !seconds; }
};

struct JobCounts {
  int64_t queued = 0;
  int64_t running = 0;
};

// Delivers each job at least once, and keeps the first result written for it. A job that runs again
// passes the same points, so progress that was reported before is ignored.
// Thread-safe. Its methods block. A name that is unknown, or another owner's, is NOT_FOUND.
class JobQueue {
 public:
  virtual ~JobQueue() = default;

  // Adds a job for each of the scenes, durably and all or none, unless `request` has done so
  // before. RESOURCE_EXHAUSTED if its owner would then have more than `most` jobs that are not
  // over.
  virtual absl::StatusOr<std::vector<v1::Job>> Submit(const v1::SubmitJobsRequest& submitted,
                                                      const RequestKey& request, int64_t most) = 0;

  virtual absl::StatusOr<v1::Job> Get(const std::string& owner, const std::string& name) = 0;
  virtual absl::StatusOr<v1::Scene> GetScene(const std::string& owner, const std::string& name) = 0;
  virtual absl::StatusOr<Page<v1::Job>> List(const std::string& owner, const PageQuery& query) = 0;

  // The next points of a job's history from `iteration` on. None means that there are no more yet.
  virtual absl::StatusOr<std::vector<v1::CostPoint>> ReadHistory(const std::string& owner,
                                                                 const std::string& name,
                                                                 int64_t iteration) = 0;

  // Ends a job that is not over yet, and returns it.
  virtual absl::StatusOr<v1::Job> Cancel(const std::string& owner, const std::string& name) = 0;
  virtual absl::Status Delete(const std::string& name, const RequestKey& request) = 0;

  // Deletes some of the jobs that ended before `time`, and returns whether there may be more.
  virtual absl::StatusOr<bool> DeleteEndedBefore(const google::protobuf::Timestamp& time) = 0;

  // For metrics: the jobs of all owners. Of the processes that share a queue, one gets them and
  // the others get zeros.
  virtual absl::StatusOr<JobCounts> Count() = 0;

  // Takes the next queued job, if there is one. It may wait a moment for one.
  virtual absl::StatusOr<std::optional<Lease>> Claim() = 0;

  // Records progress, and returns whether the job is still wanted from this worker. A worker calls
  // it several times a second, with or without news. After false, the lease is over.
  virtual absl::StatusOr<bool> Report(const Lease& lease, const JobProgress& progress) = 0;

  // Ends a job: it failed unless `outcome` is OK. Does nothing if the job is no longer wanted.
  virtual absl::Status Finish(const Lease& lease, const JobProgress& progress,
                              const absl::Status& outcome) = 0;

  // Puts a job back through no fault of its own, as when its worker stops.
  virtual absl::Status Release(const Lease& lease, const JobProgress& progress) = 0;

  // Notified after the job has changed, and at times when it has not.
  EventCount& changes(const std::string& name) {
    return changes_[std::hash<std::string>()(name) % changes_.size()];
  }

  // Notified when there may be a job to claim.
  EventCount& arrivals() { return arrivals_; }

 protected:
  // The parts of a job's life that every queue shares.
  static std::vector<v1::Job> NewJobs(const v1::SubmitJobsRequest& submitted);
  static void End(v1::Job& job, const absl::Status& outcome);  // CANCELLED cancels it.
  static absl::Status KilledItsWorkers();
  static absl::Status SceneIsDamaged();
  static absl::Status CheckRoom(int64_t unfinished, int64_t added, int64_t most);

  void NotifyAllChanges();

 private:
  std::array<EventCount, 256> changes_;
  EventCount arrivals_;
};

}  // namespace hooke::server
