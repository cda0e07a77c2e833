#include "server/store/job_queue.h"

#include "absl/strings/str_cat.h"
#include "server/base/quotas.h"

namespace hooke::server {

v1::Job JobQueue::NewJob(const v1::Scene& scene) {
  v1::Job job;
  job.set_name(kJobs.NewName());
  job.set_label(LabelOf(scene.name()));
  job.set_state(v1::JOB_STATE_QUEUED);
  *job.mutable_create_time() = Now();
  return job;
}

void JobQueue::End(v1::Job& job, const absl::Status& outcome) {
  if (outcome.ok()) {
    job.set_state(v1::JOB_STATE_SUCCEEDED);
  } else if (absl::IsCancelled(outcome)) {
    job.set_state(v1::JOB_STATE_CANCELLED);
  } else {
    job.set_state(v1::JOB_STATE_FAILED);
    job.set_failure(std::string(outcome.message()));
  }
  *job.mutable_end_time() = Now();
}

absl::Status JobQueue::KilledItsWorkers() {
  return absl::AbortedError(
      absl::StrCat("the server died ", kMostLostRuns,
                   " times while it ran this job; it may have too little memory for it"));
}

absl::Status JobQueue::SceneIsDamaged() {
  return absl::DataLossError("its scene is damaged in the server's store");
}

absl::Status JobQueue::CheckRoom(int64_t unfinished, int64_t added, int64_t most) {
  if (unfinished + added <= most) return absl::OkStatus();
  return QuotaReached("queued and running jobs", most, "--max-queued-jobs");
}

void JobQueue::NotifyAllChanges() {
  for (EventCount& changed : changes_) changed.Notify();
}

}  // namespace hooke::server
