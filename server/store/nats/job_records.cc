#include "server/store/nats/job_records.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/util/time_util.h"
#include "server/store/migration/escaped_owner.h"
#include "server/store/migration/scene_upgrade.h"

namespace hooke::server {
namespace {

using Entry = NatsStream::Entry;

constexpr int64_t kIterationsInAPage = 256;
constexpr int kHeadFormat = 3;
constexpr size_t kLongestJobId = 32;

absl::Status Lagging() {
  return absl::UnavailableError("the server cannot use its queue: NATS is electing a leader");
}

}  // namespace

std::string SubjectToken(const std::string& text) { return "x" + absl::BytesToHexString(text); }

NatsJobRecords::NatsJobRecords(NatsAccount& account)
    : account_(account),
      jobs_(account, "jobs", NatsStream::Keeps::kNewestOfASubject),
      results_(account, "results", NatsStream::Keeps::kAll) {}

absl::Status NatsJobRecords::Declare() {
  HOOKE_RETURN_IF_ERROR(jobs_.Declare());
  return results_.Declare();
}

absl::StatusOr<std::string> NatsJobRecords::KeyOf(const std::string& owner,
                                                  const std::string& name) {
  const std::string id = name.substr(name.find('/') + 1);
  // Anything else could be a wildcard, or end the line of NATS's protocol.
  if (id.empty() || id.size() > kLongestJobId || !std::ranges::all_of(id, absl::ascii_isxdigit)) {
    return kJobs.NotFound(name);
  }
  return absl::StrCat(SubjectToken(owner), ".", id);
}

std::string NatsJobRecords::OwnerIn(const std::string& key) {
  return absl::HexStringToBytes(key.substr(1, key.find('.') - 1));
}

absl::Status NatsJobRecords::Add(const std::string& owner, const std::string& batch,
                                 std::span<const v1::Job> jobs,
                                 std::span<const v1::Scene* const> scenes) {
  std::vector<Entry> entries;
  entries.reserve(2 * jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) {
    HOOKE_ASSIGN_OR_RETURN(const std::string key, KeyOf(owner, jobs[i].name()));
    store::v1::JobHead head;
    *head.mutable_job() = jobs[i];
    head.set_batch(batch);
    head.set_format(kHeadFormat);
    HOOKE_ASSIGN_OR_RETURN(*head.mutable_scene(),
                           jobs_.WriteBlob(key, scenes[i]->SerializeAsString()));
    entries.push_back({.subject = "head." + key, .data = head.SerializeAsString()});
    entries.push_back({.subject = "open." + key});
  }
  return jobs_.AppendAll(entries);
}

absl::StatusOr<int64_t> NatsJobRecords::CountOpen(const std::string& owner) {
  absl::StatusOr<int64_t> count;
  HOOKE_RETURN_IF_ERROR(account_.connection().Retry([&] {
    count = jobs_.CountSubjects("open." + SubjectToken(owner) + ".*");
    return count.status();
  }));
  return count;
}

absl::StatusOr<int64_t> NatsJobRecords::CountOpen() { return jobs_.CountSubjects("open.*.*"); }

absl::StatusOr<std::optional<store::v1::JobHead>> NatsJobRecords::NextHead(const std::string& owner,
                                                                           uint64_t& sequence) {
  const auto next = [&](const std::string& spelling) {
    return jobs_.Next("head." + SubjectToken(spelling) + ".*", sequence);
  };
  HOOKE_ASSIGN_OR_RETURN(std::optional<Entry> entry, next(owner));
  if (const std::string escaped = EscapedOwner(owner); escaped != owner) {
    HOOKE_ASSIGN_OR_RETURN(std::optional<Entry> other, next(escaped));
    if (other && (!entry || other->sequence < entry->sequence)) entry = std::move(other);
  }
  if (!entry) return std::nullopt;
  sequence = entry->sequence;
  return ParseStored<store::v1::JobHead>(entry->data);
}

absl::Status NatsJobRecords::ReadFirstResult(Standing& job) {
  const std::string subject = "end." + job.key;
  std::optional<Entry> first;
  for (const bool synced : {false, true}) {
    if (synced) HOOKE_RETURN_IF_ERROR(results_.Sync());
    // Of the two reads, the one by number is the quicker in a large stream.
    HOOKE_ASSIGN_OR_RETURN(
        first, job.run.result() != 0 ? results_.At(job.run.result()) : results_.Next(subject));
    if (first) break;
  }
  if (!first) {
    HOOKE_ASSIGN_OR_RETURN(const auto head, jobs_.Last("head." + job.key));
    return head ? Lagging() : kJobs.NotFound(job.head.job().name());
  }
  HOOKE_ASSIGN_OR_RETURN(job.result, ParseStored<store::v1::JobResult>(first->data));
  job.result_sequence = first->sequence;
  return absl::OkStatus();
}

absl::StatusOr<NatsJobRecords::Standing> NatsJobRecords::Load(const std::string& key) {
  Standing job{.key = key};
  HOOKE_ASSIGN_OR_RETURN(const auto head, jobs_.LastForSure("head." + key));
  if (!head) return kJobs.NotFound(key.substr(key.find('.') + 1));
  HOOKE_ASSIGN_OR_RETURN(job.head, ParseStored<store::v1::JobHead>(head->data));
  HOOKE_ASSIGN_OR_RETURN(const auto run, jobs_.Last("run." + key));
  if (run) {
    HOOKE_ASSIGN_OR_RETURN(job.run, ParseStored<store::v1::JobRun>(run->data));
  }
  if (job.run.result() == 0) {
    HOOKE_ASSIGN_OR_RETURN(const auto any_result, results_.Last("end." + key));
    if (!any_result) return job;
  }
  HOOKE_RETURN_IF_ERROR(ReadFirstResult(job));
  return job;
}

absl::StatusOr<NatsJobRecords::Standing> NatsJobRecords::Find(const std::string& owner,
                                                              const std::string& name) {
  const auto load = [&](const std::string& spelling) -> absl::StatusOr<Standing> {
    HOOKE_ASSIGN_OR_RETURN(const std::string key, KeyOf(spelling, name));
    HOOKE_ASSIGN_OR_RETURN(Standing job, Load(key));
    if (spelling != owner && job.head.format() >= kHeadFormat) return kJobs.NotFound(name);
    job.owner = spelling;
    return job;
  };
  absl::StatusOr<Standing> job = load(owner);
  const std::string escaped = EscapedOwner(owner);
  if (absl::IsNotFound(job.status()) && escaped != owner) return load(escaped);
  return job;
}

absl::StatusOr<v1::Job> NatsJobRecords::Describe(const Standing& job) {
  if (job.result) return results_.ReadBlobAs<v1::Job>(job.result->job());
  v1::Job described = job.head.job();
  if (!job.run.lease().empty()) described.set_state(v1::JOB_STATE_RUNNING);
  if (job.run.has_start_time()) *described.mutable_start_time() = job.run.start_time();
  if (job.run.has_best()) {
    HOOKE_ASSIGN_OR_RETURN(*described.mutable_best(),
                           jobs_.ReadBlobAs<v1::Optimum>(job.run.best()));
  }
  return described;
}

absl::StatusOr<v1::Scene> NatsJobRecords::ReadScene(const Standing& job) {
  HOOKE_ASSIGN_OR_RETURN(v1::Scene scene, jobs_.ReadBlobAs<v1::Scene>(job.head.scene()));
  if (job.head.format() < kHeadFormat) UpgradeScene(scene);
  return scene;
}

absl::StatusOr<std::string> NatsJobRecords::ReadCheckpoint(const Standing& job) {
  return jobs_.ReadBlob(job.run.checkpoint());
}

absl::StatusOr<std::vector<v1::CostPoint>> NatsJobRecords::ReadHistory(const Standing& job,
                                                                       int64_t iteration) {
  const store::v1::CostPage& last = job.result ? job.result->history() : job.run.history();
  std::vector<v1::CostPoint> points;
  for (int64_t number = iteration / kIterationsInAPage; points.empty() && number <= last.number();
       ++number) {
    store::v1::CostPage page = last;
    if (number < last.number()) {
      HOOKE_ASSIGN_OR_RETURN(const auto entry,
                             jobs_.LastForSure(absl::StrCat("costs.", job.key, ".", number)));
      HOOKE_ASSIGN_OR_RETURN(page, ParseStored<store::v1::CostPage>(entry ? entry->data : ""));
    }
    std::ranges::copy_if(
        page.points(), std::back_inserter(points),
        [&](const v1::CostPoint& point) { return point.iteration() >= iteration; });
  }
  return points;
}

absl::Status NatsJobRecords::ExtendHistory(Standing& job,
                                           const std::vector<v1::CostPoint>& points) {
  store::v1::CostPage& page = *job.run.mutable_history();
  std::vector<Entry> full_pages;
  for (const v1::CostPoint& point : points) {
    if (!page.points().empty() && point.iteration() <= page.points().rbegin()->iteration())
      continue;
    if (const int64_t number = point.iteration() / kIterationsInAPage; number > page.number()) {
      full_pages.push_back({.subject = absl::StrCat("costs.", job.key, ".", page.number()),
                            .data = page.SerializeAsString()});
      page.Clear();
      page.set_number(number);
    }
    *page.add_points() = point;
  }
  for (const Entry& full : full_pages) {
    HOOKE_RETURN_IF_ERROR(account_.CheckRoom(full.data.size(), NatsAccount::Threshold::kResults));
  }
  return jobs_.AppendAll(full_pages);
}

absl::Status NatsJobRecords::WriteRun(Standing& job, const v1::Optimum* best,
                                      const std::string& checkpoint) {
  store::v1::Blob outdated;
  const auto replace = [&](store::v1::Blob& blob, std::string bytes) {
    outdated.MergeFrom(blob);
    HOOKE_ASSIGN_OR_RETURN(blob, jobs_.WriteBlob(job.key, std::move(bytes)));
    return absl::OkStatus();
  };
  if (best != nullptr) {
    HOOKE_RETURN_IF_ERROR(replace(*job.run.mutable_best(), best->SerializeAsString()));
    job.run.set_iterations(best->iterations());
  }
  if (!checkpoint.empty()) {
    HOOKE_RETURN_IF_ERROR(replace(*job.run.mutable_checkpoint(), checkpoint));
  }
  HOOKE_RETURN_IF_ERROR(jobs_.Append("run." + job.key, job.run.SerializeAsString()).status());
  return jobs_.RemoveBlob(outdated);
}

absl::Status NatsJobRecords::Conclude(Standing& job, const v1::Job& ended) {
  store::v1::JobResult offer;
  *offer.mutable_history() = job.run.history();
  HOOKE_ASSIGN_OR_RETURN(*offer.mutable_job(),
                         results_.WriteBlob(job.key, ended.SerializeAsString()));
  HOOKE_RETURN_IF_ERROR(results_.Append("end." + job.key, offer.SerializeAsString()).status());
  HOOKE_RETURN_IF_ERROR(ReadFirstResult(job));
  return Close(job);
}

absl::Status NatsJobRecords::Close(const Standing& job) {
  HOOKE_RETURN_IF_ERROR(jobs_.RemoveLast("open." + job.key));
  if (job.run.result() != 0) return absl::OkStatus();
  store::v1::JobRun over;
  over.set_result(job.result_sequence);
  HOOKE_RETURN_IF_ERROR(jobs_.Append("run." + job.key, over.SerializeAsString()).status());
  HOOKE_RETURN_IF_ERROR(jobs_.RemoveBlob(job.run.best()));
  return jobs_.RemoveBlob(job.run.checkpoint());
}

absl::Status NatsJobRecords::Erase(const std::string& key) {
  for (const char* kind : {"head.", "open.", "run."}) {
    HOOKE_RETURN_IF_ERROR(jobs_.RemoveLast(kind + key));
  }
  HOOKE_RETURN_IF_ERROR(jobs_.RemoveAll("*." + key + ".*"));
  HOOKE_RETURN_IF_ERROR(results_.RemoveAll("part." + key + ".*"));
  // Last, so that EraseOneEndedBefore finds a job again that it has erased only in part.
  return results_.RemoveAll("end." + key);
}

absl::StatusOr<bool> NatsJobRecords::EraseOneEndedBefore(const google::protobuf::Timestamp& time) {
  for (uint64_t sequence = 0;;) {
    HOOKE_ASSIGN_OR_RETURN(const auto end, results_.Next("end.*.*", sequence));
    if (!end) return false;
    sequence = end->sequence;
    const std::string key = end->subject.substr(end->subject.find('.') + 1);
    const absl::StatusOr<Standing> job = Load(key);
    const absl::StatusOr<v1::Job> ended = job.ok() ? Describe(*job) : job.status();
    if (absl::IsDataLoss(ended.status())) continue;  // It is for its owner to delete.
    if (!ended.ok() && !absl::IsNotFound(ended.status())) return ended.status();
    if (ended.ok() && (!ended->has_end_time() || ended->end_time() >= time)) return false;
    HOOKE_RETURN_IF_ERROR(Erase(key));
    return true;
  }
}

}  // namespace hooke::server
