// What NATS holds about each job. KEY is the job's owner in hex, a dot, and its id.
//
//   stream         subject           message
//   hooke-jobs     head.KEY          JobHead
//                  open.KEY          Empty, until the job is over. It is there to be counted.
//                  run.KEY           JobRun, once a worker has taken the job
//                  costs.KEY.NUMBER  A full CostPage
//                  part.KEY.*        Parts of their blobs
//   hooke-results  end.KEY           JobResult. Of several, the first holds.
//                  part.KEY.*        Parts of its blob
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/base/resources.h"
#include "server/store/nats/stream.h"

namespace hooke::server {

// A token of a subject that stands for any `text`.
std::string SubjectToken(const std::string& text);

// Thread-safe.
class NatsJobRecords {
 public:
  // A job as it was read.
  struct Standing {
    std::string key;
    // As `key` spells it. Only Find sets it.
    std::string owner;
    store::v1::JobHead head;
    store::v1::JobRun run;
    std::optional<store::v1::JobResult> result;
    uint64_t result_sequence = 0;
  };

  explicit NatsJobRecords(NatsAccount& account);
  absl::Status Declare();

  // NOT_FOUND if no job can have that name.
  static absl::StatusOr<std::string> KeyOf(const std::string& owner, const std::string& name);
  static std::string OwnerIn(const std::string& key);

  // Stores new jobs, each with the scene at its position.
  absl::Status Add(const std::string& owner, const std::string& batch,
                   std::span<const v1::Job> jobs, std::span<const v1::Scene* const> scenes);

  // The jobs that are not over: of one owner, and of all. The second is tried only once.
  absl::StatusOr<int64_t> CountOpen(const std::string& owner);
  absl::StatusOr<int64_t> CountOpen();

  // The first head after `sequence` that may be `owner`'s, as Find decides. Sets `sequence` to it.
  absl::StatusOr<std::optional<store::v1::JobHead>> NextHead(const std::string& owner,
                                                             uint64_t& sequence);

  // NOT_FOUND only if the job is certainly gone.
  absl::StatusOr<Standing> Load(const std::string& key);
  // The same by its name. A head from before format 3 may be under EscapedOwner(owner).
  absl::StatusOr<Standing> Find(const std::string& owner, const std::string& name);

  // These give DATA_LOSS also if the job has moved on since Load, and its old parts are gone.
  absl::StatusOr<v1::Job> Describe(const Standing& job);
  absl::StatusOr<v1::Scene> ReadScene(const Standing& job);
  absl::StatusOr<std::string> ReadCheckpoint(const Standing& job);

  absl::StatusOr<std::vector<v1::CostPoint>> ReadHistory(const Standing& job, int64_t iteration);

  // Adds to `job.run.history` the points that come after it, and stores the pages that fill.
  absl::Status ExtendHistory(Standing& job, const std::vector<v1::CostPoint>& points);

  // Stores `job.run`, with a new best point or checkpoint where one is given.
  absl::Status WriteRun(Standing& job, const v1::Optimum* best = nullptr,
                        const std::string& checkpoint = "");

  // Offers `ended` as the result of `job`, and reads the one that holds into it.
  absl::Status Conclude(Standing& job, const v1::Job& ended);

  // Frees what a job with a result no longer needs.
  absl::Status Close(const Standing& job);

  // Removes a job and all that is left of it.
  absl::Status Erase(const std::string& key);

  // Erases the job that ended first, if that was before `time`. Returns whether it did.
  absl::StatusOr<bool> EraseOneEndedBefore(const google::protobuf::Timestamp& time);

 private:
  absl::Status ReadFirstResult(Standing& job);

  NatsAccount& account_;
  NatsStream jobs_;
  NatsStream results_;
};

}  // namespace hooke::server
