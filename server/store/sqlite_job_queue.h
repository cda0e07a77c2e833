#pragma once

#include <functional>
#include <limits>

#include "server/store/durability.h"
#include "server/store/job_queue.h"

namespace hooke::server {

class Database;
class Sql;

// The queue of a single server, in its own store. See Database for the errors.
class SqliteJobQueue final : public JobQueue {
 public:
  // It hands out at most `most_running` jobs of one owner at a time, and first those of the owner
  // who has the fewest running.
  explicit SqliteJobQueue(Database& database, int most_running = std::numeric_limits<int>::max())
      : database_(database), most_running_(most_running) {}

  // Puts back the jobs that were running when the last server died. Call it before any Claim.
  absl::Status Recover();

  absl::StatusOr<std::vector<v1::Job>> Submit(const v1::SubmitJobsRequest& submitted,
                                              const RequestKey& request, int64_t most) override;
  absl::StatusOr<v1::Job> Get(const std::string& owner, const std::string& name) override;
  absl::StatusOr<v1::Scene> GetScene(const std::string& owner, const std::string& name) override;
  absl::StatusOr<Page<v1::Job>> List(const std::string& owner, const PageQuery& query) override;
  absl::StatusOr<std::vector<v1::CostPoint>> ReadHistory(const std::string& owner,
                                                         const std::string& name,
                                                         int64_t iteration) override;
  absl::StatusOr<v1::Job> Cancel(const std::string& owner, const std::string& name) override;
  absl::Status Delete(const std::string& name, const RequestKey& request) override;
  absl::StatusOr<bool> DeleteEndedBefore(const google::protobuf::Timestamp& time) override;
  absl::StatusOr<JobCounts> Count() override;
  absl::StatusOr<std::optional<Lease>> Claim() override;
  absl::StatusOr<bool> Report(const Lease& lease, const JobProgress& progress) override;
  absl::Status Finish(const Lease& lease, const JobProgress& progress,
                      const absl::Status& outcome) override;
  absl::Status Release(const Lease& lease, const JobProgress& progress) override;

 private:
  absl::StatusOr<std::optional<Lease>> ClaimNext(Sql& sql, std::vector<std::string>& changed) const;

  // Adds `progress` to a running job and applies `edit`. Returns false if the job is not running.
  absl::StatusOr<bool> EditRunning(const Lease& lease, const JobProgress& progress,
                                   Durability durability,
                                   const std::function<void(v1::Job&)>& edit);

  Database& database_;
  const int most_running_;
};

}  // namespace hooke::server
