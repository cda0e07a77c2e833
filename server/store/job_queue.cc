#include "server/store/job_queue.h"

#include "absl/strings/str_cat.h"
#include "server/base/quotas.h"

namespace hooke::server {
namespace {

// Settings are part of every description of a job, so a network's weights must not be among them.
constexpr size_t kSettingsBytes = 16 << 10;

void KeepSettings(const v1::JobSettings& given, v1::Job& job) {
  size_t bytes = 0;
  for (const v1::Assignment& setting : given.values()) {
    if (bytes + setting.ByteSizeLong() > kSettingsBytes || setting.name().empty()) continue;
    bytes += setting.ByteSizeLong();
    *job.add_settings() = setting;
  }
}

}  // namespace

std::vector<v1::Job> JobQueue::NewJobs(const v1::SubmitJobsRequest& submitted) {
  std::vector<v1::Job> jobs(submitted.scenes_size());
  for (int i = 0; i < submitted.scenes_size(); ++i) {
    v1::Job& job = jobs[i];
    job.set_name(kJobs.NewName());
    job.set_label(LabelOf(submitted.scenes(i).name()));
    job.set_state(v1::JOB_STATE_QUEUED);
    *job.mutable_create_time() = Now();
    if (i < submitted.settings_size()) KeepSettings(submitted.settings(i), job);
  }
  return jobs;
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
