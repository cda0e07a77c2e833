#include "server/store/sqlite_job_queue.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "server/store/database.h"
#include "server/store/request_log.h"

namespace hooke::server {
namespace {

constexpr int kPointsPerRead = 10'000;
constexpr int kQueued = v1::JOB_STATE_QUEUED;
constexpr int kRunning = v1::JOB_STATE_RUNNING;

absl::StatusOr<v1::Job> ReadJob(Sql& sql, const std::string& name) {
  SQLite::Statement row = sql.Query("SELECT record FROM jobs WHERE name = ?", name);
  if (!row.executeStep()) return kJobs.NotFound(name);
  return Sql::Parse<v1::Job>(row.getColumn(0));
}

void WriteJob(Sql& sql, const v1::Job& job) {
  sql.Execute("UPDATE jobs SET state = ?, record = ? WHERE name = ?", static_cast<int>(job.state()),
              job, job.name());
}

std::string InsertJob(Sql& sql, const v1::Scene& scene) {
  v1::Job job;
  job.set_name(kJobs.NewName());
  job.set_label(LabelOf(scene.name()));
  job.set_state(v1::JOB_STATE_QUEUED);
  *job.mutable_create_time() = Now();
  sql.Execute("INSERT INTO jobs (name, state, record) VALUES (?, ?, ?)", job.name(), kQueued, job);
  sql.Execute("INSERT INTO job_scenes VALUES (?, ?)", job.name(), scene);
  return job.name();
}

void End(v1::Job& job, v1::JobState state, const std::string& failure = "") {
  job.set_state(state);
  job.set_failure(failure);
  *job.mutable_end_time() = Now();
}

absl::StatusOr<std::optional<Lease>> ClaimOldest(Sql& sql) {
  while (true) {
    SQLite::Statement oldest = sql.Query(
        "SELECT record, scene, name FROM jobs JOIN job_scenes ON job = name "
        "WHERE state = ? ORDER BY sequence LIMIT 1",
        kQueued);
    if (!oldest.executeStep()) return std::nullopt;
    auto job = Sql::Parse<v1::Job>(oldest.getColumn(0));
    job.set_name(oldest.getColumn(2).getString());  // So that the write below finds this row.
    Lease lease{.name = job.name()};
    if (lease.scene.ParseFromString(oldest.getColumn(1).getString())) {
      job.set_state(v1::JOB_STATE_RUNNING);
      *job.mutable_start_time() = Now();
      WriteJob(sql, job);
      return lease;
    }
    End(job, v1::JOB_STATE_FAILED, "its scene is damaged in the server's store");
    WriteJob(sql, job);
  }
}

}  // namespace

absl::Status SqliteJobQueue::Recover() {
  return database_.Write(Durability::kPowerLoss, [&](Sql& sql) {
    for (const auto& name : sql.QueryTexts("SELECT name FROM jobs WHERE state = ?", kRunning)) {
      HOOKE_ASSIGN_OR_RETURN(v1::Job job, ReadJob(sql, name));
      job.set_state(v1::JOB_STATE_QUEUED);
      const int spared =
          sql.Execute("UPDATE jobs SET lost_runs = lost_runs + 1 WHERE name = ? AND lost_runs < ?",
                      name, kMostLostRuns - 1);
      if (spared == 0) {
        End(job, v1::JOB_STATE_FAILED,
            absl::StrCat("the server died ", kMostLostRuns,
                         " times while it ran this job; it may have too little memory for it"));
      }
      WriteJob(sql, job);
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<v1::Job>> SqliteJobQueue::Submit(
    const google::protobuf::RepeatedPtrField<v1::Scene>& scenes, const RequestKey& request) {
  auto submitted = database_.Write(
      Durability::kPowerLoss, [&](Sql& sql) -> absl::StatusOr<std::vector<v1::Job>> {
        const auto insert_all = [&] {
          std::vector<std::string> names;
          for (const v1::Scene& scene : scenes) names.push_back(InsertJob(sql, scene));
          return absl::StrJoin(names, " ");
        };
        HOOKE_ASSIGN_OR_RETURN(const std::string names, ChangeOnce(sql, request, insert_all));
        std::vector<v1::Job> jobs;
        for (const absl::string_view name : absl::StrSplit(names, ' ', absl::SkipEmpty())) {
          HOOKE_ASSIGN_OR_RETURN(jobs.emplace_back(), ReadJob(sql, std::string(name)));
        }
        return jobs;
      });
  arrivals_.WakeAll();
  return submitted;
}

absl::StatusOr<v1::Job> SqliteJobQueue::Get(const std::string& name) {
  return database_.Read([&](Sql& sql) { return ReadJob(sql, name); });
}

absl::StatusOr<Page<v1::Job>> SqliteJobQueue::List(const PageQuery& query) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<Page<v1::Job>> {
    return sql.QueryPage<v1::Job>(
        "SELECT sequence, record FROM jobs WHERE sequence > ? ORDER BY sequence LIMIT ?", query);
  });
}

absl::StatusOr<std::vector<v1::CostPoint>> SqliteJobQueue::ReadHistory(const std::string& name,
                                                                       int64_t iteration) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<std::vector<v1::CostPoint>> {
    std::vector<v1::CostPoint> points;
    SQLite::Statement rows = sql.Query(
        "SELECT point FROM job_costs WHERE job = ? AND iteration >= ? ORDER BY iteration LIMIT ?",
        name, iteration, kPointsPerRead);
    while (rows.executeStep()) points.push_back(Sql::Parse<v1::CostPoint>(rows.getColumn(0)));
    return points;
  });
}

absl::StatusOr<v1::Job> SqliteJobQueue::Cancel(const std::string& name) {
  auto cancelled = database_.Write(Durability::kPowerLoss, [&](Sql& sql) {
    absl::StatusOr<v1::Job> job = ReadJob(sql, name);
    if (job.ok() && !IsOver(*job)) {
      End(*job, v1::JOB_STATE_CANCELLED);
      WriteJob(sql, *job);
    }
    return job;
  });
  changes_.WakeAll();
  return cancelled;
}

absl::Status SqliteJobQueue::Delete(const std::string& name, const RequestKey& request) {
  absl::Status status = database_.Write(Durability::kPowerLoss, [&](Sql& sql) {
    return DeleteOnce(sql, request, "DELETE FROM jobs WHERE name = ?", kJobs, name);
  });
  changes_.WakeAll();
  return status;
}

absl::StatusOr<std::optional<Lease>> SqliteJobQueue::Claim() {
  auto lease = database_.Write(Durability::kProcessDeath, ClaimOldest);
  changes_.WakeAll();
  return lease;
}

absl::StatusOr<bool> SqliteJobQueue::EditRunning(const Lease& lease, const JobProgress& progress,
                                                 Durability durability,
                                                 const std::function<void(v1::Job&)>& edit) {
  const bool news = edit || progress.best || !progress.history.empty();
  auto running = database_.Write(durability, [&](Sql& sql) -> absl::StatusOr<bool> {
    if (!sql.Query("SELECT 1 FROM jobs WHERE name = ? AND state = ?", lease.name, kRunning)
             .executeStep()) {
      return false;
    }
    if (!news) return true;
    HOOKE_ASSIGN_OR_RETURN(v1::Job job, ReadJob(sql, lease.name));
    if (progress.best && progress.best->iterations() >= job.best().iterations()) {
      *job.mutable_best() = *progress.best;
    }
    for (const v1::CostPoint& point : progress.history) {
      sql.Execute("INSERT OR IGNORE INTO job_costs VALUES (?, ?, ?)", lease.name, point.iteration(),
                  point);
    }
    if (edit) edit(job);
    WriteJob(sql, job);
    return true;
  });
  if (news) changes_.WakeAll();
  return running;
}

absl::StatusOr<bool> SqliteJobQueue::Report(const Lease& lease, const JobProgress& progress) {
  return EditRunning(lease, progress, Durability::kProcessDeath, nullptr);
}

absl::Status SqliteJobQueue::Finish(const Lease& lease, const JobProgress& progress,
                                    const absl::Status& outcome) {
  const auto end = [&](v1::Job& job) {
    if (progress.best) *job.mutable_best() = *progress.best;
    End(job, outcome.ok() ? v1::JOB_STATE_SUCCEEDED : v1::JOB_STATE_FAILED,
        std::string(outcome.message()));
  };
  return EditRunning(lease, progress, Durability::kPowerLoss, end).status();
}

absl::Status SqliteJobQueue::Release(const Lease& lease) {
  const auto put_back = [](v1::Job& job) { job.set_state(v1::JOB_STATE_QUEUED); };
  absl::Status status = EditRunning(lease, {}, Durability::kProcessDeath, put_back).status();
  arrivals_.WakeAll();
  return status;
}

}  // namespace hooke::server
