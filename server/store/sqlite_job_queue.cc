#include "server/store/sqlite_job_queue.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "google/protobuf/util/time_util.h"
#include "server/store/database.h"
#include "server/store/request_log.h"
#include "server/store/rows.h"

namespace hooke::server {
namespace {

constexpr int kPointsPerRead = 10'000;
constexpr size_t kJobsExpiredAtOnce = 100;
constexpr int kQueued = v1::JOB_STATE_QUEUED;
constexpr int kRunning = v1::JOB_STATE_RUNNING;

absl::StatusOr<v1::Job> ReadJob(Sql& sql, const std::string& owner, const std::string& name) {
  SQLite::Statement row =
      sql.Query("SELECT record, checksum FROM jobs WHERE name = ? AND owner = ?", name, owner);
  if (!row.executeStep()) return kJobs.NotFound(name);
  return Unseal<v1::Job>(row, 0);
}

// For workers, which must get past a damaged row: what cannot be read of it is left out.
v1::Job SalvageJob(Sql& sql, const std::string& name) {
  SQLite::Statement row = sql.Query("SELECT record, checksum FROM jobs WHERE name = ?", name);
  v1::Job job;
  if (row.executeStep()) job = TryToUnseal<v1::Job>(row, 0).value_or(job);
  job.set_name(name);
  return job;
}

// What a list shows of a damaged job, so that the others can be listed and it can be deleted.
v1::Job DamagedJob(const std::string& name) {
  v1::Job job;
  job.set_name(name);
  job.set_state(v1::JOB_STATE_FAILED);
  job.set_failure("its record is damaged in the server's store");
  return job;
}

void WriteJob(Sql& sql, const v1::Job& job) {
  const Sealed record(job);
  sql.Execute("UPDATE jobs SET state = ?, record = ?, checksum = ? WHERE name = ?",
              static_cast<int>(job.state()), record.blob(), record.checksum, job.name());
  if (IsOver(job)) sql.Execute("DELETE FROM job_checkpoints WHERE job = ?", job.name());
}

bool IsRunning(Sql& sql, const std::string& name) {
  return sql.Query("SELECT 1 FROM jobs WHERE name = ? AND state = ?", name, kRunning).executeStep();
}

// Returns whether the job has thereby stopped being a suspect.
bool AddProgress(Sql& sql, v1::Job& job, const JobProgress& progress) {
  const std::string& name = job.name();
  bool cleared = false;
  if (progress.best && progress.best->iterations() > job.best().iterations()) {
    cleared =
        sql.Execute("UPDATE jobs SET lost_runs = 0 WHERE name = ? AND lost_runs > 0", name) > 0;
  }
  if (progress.best && progress.best->iterations() >= job.best().iterations()) {
    *job.mutable_best() = *progress.best;
  }
  for (const v1::CostPoint& point : progress.history) {
    sql.Execute("INSERT OR IGNORE INTO job_costs VALUES (?, ?, ?)", name, point.iteration(), point);
  }
  if (!progress.checkpoint.empty()) {
    sql.Execute("INSERT OR REPLACE INTO job_checkpoints VALUES (?, ?)", name,
                Sql::Blob{progress.checkpoint});
  }
  if (progress.seconds) {
    sql.Execute("UPDATE jobs SET seconds = ? WHERE name = ?", *progress.seconds, name);
  }
  return cleared;
}

}  // namespace

absl::Status SqliteJobQueue::Recover() {
  return database_.WriteEvenIfFull([&](Sql& sql) {
    for (const auto& name : sql.QueryTexts("SELECT name FROM jobs WHERE state = ?", kRunning)) {
      v1::Job job = SalvageJob(sql, name);
      job.set_state(v1::JOB_STATE_QUEUED);
      const int spared =
          sql.Execute("UPDATE jobs SET lost_runs = lost_runs + 1 WHERE name = ? AND lost_runs < ?",
                      name, kMostLostRuns - 1);
      if (spared == 0) End(job, KilledItsWorkers());
      WriteJob(sql, job);
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<v1::Job>> SqliteJobQueue::Submit(const v1::SubmitJobsRequest& submitted,
                                                            const RequestKey& request,
                                                            int64_t most) {
  const auto insert_all = [&](Sql& sql) -> absl::StatusOr<std::string> {
    // The plus keeps SQLite from walking all the jobs that the owner ever had.
    const int64_t unfinished =
        QueryCount(sql, "SELECT count(*) FROM jobs WHERE state IN (?, ?) AND +owner = ?", kQueued,
                   kRunning, request.owner);
    HOOKE_RETURN_IF_ERROR(CheckRoom(unfinished, submitted.scenes_size(), most));
    std::vector<std::string> names;
    for (const v1::Job& job : NewJobs(submitted)) {
      const Sealed record(job);
      sql.Execute("INSERT INTO jobs (name, owner, state, record, checksum) VALUES (?, ?, ?, ?, ?)",
                  job.name(), request.owner, kQueued, record.blob(), record.checksum);
      const Sealed sealed(submitted.scenes(static_cast<int>(names.size())));
      sql.Execute("INSERT INTO job_scenes VALUES (?, ?, ?)", job.name(), sealed.blob(),
                  sealed.checksum);
      names.push_back(job.name());
    }
    return absl::StrJoin(names, " ");
  };
  auto added = database_.Write(
      Durability::kPowerLoss, [&](Sql& sql) -> absl::StatusOr<std::vector<v1::Job>> {
        HOOKE_ASSIGN_OR_RETURN(const std::string names,
                               ChangeOnce(sql, request, [&] { return insert_all(sql); }));
        std::vector<v1::Job> jobs;
        for (const absl::string_view name : absl::StrSplit(names, ' ', absl::SkipEmpty())) {
          HOOKE_ASSIGN_OR_RETURN(jobs.emplace_back(),
                                 ReadJob(sql, request.owner, std::string(name)));
        }
        return jobs;
      });
  arrivals().Notify();
  return added;
}

absl::StatusOr<v1::Job> SqliteJobQueue::Get(const std::string& owner, const std::string& name) {
  return database_.Read([&](Sql& sql) { return ReadJob(sql, owner, name); });
}

absl::StatusOr<v1::Scene> SqliteJobQueue::GetScene(const std::string& owner,
                                                   const std::string& name) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<v1::Scene> {
    SQLite::Statement row = sql.Query(
        "SELECT scene, job_scenes.checksum FROM jobs JOIN job_scenes ON job = name "
        "WHERE name = ? AND owner = ?",
        name, owner);
    if (!row.executeStep()) return kJobs.NotFound(name);
    return Unseal<v1::Scene>(row, 0);
  });
}

absl::StatusOr<Page<v1::Job>> SqliteJobQueue::List(const std::string& owner,
                                                   const PageQuery& query) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<Page<v1::Job>> {
    Page<v1::Job> page;
    SQLite::Statement rows = sql.Query(
        "SELECT record, checksum, name, sequence FROM jobs WHERE owner = ? AND sequence > ? "
        "ORDER BY sequence",
        owner, query.after);
    for (int64_t last = 0; rows.executeStep(); last = rows.getColumn(3).getInt64()) {
      if (std::ssize(page.items) == query.size) {
        page.next = last;
        break;
      }
      std::optional<v1::Job> job = TryToUnseal<v1::Job>(rows, 0);
      page.items.push_back(job ? *std::move(job) : DamagedJob(rows.getColumn(2).getString()));
    }
    return page;
  });
}

absl::StatusOr<std::vector<v1::CostPoint>> SqliteJobQueue::ReadHistory(const std::string& owner,
                                                                       const std::string& name,
                                                                       int64_t iteration) {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<std::vector<v1::CostPoint>> {
    if (!sql.Query("SELECT 1 FROM jobs WHERE name = ? AND owner = ?", name, owner).executeStep()) {
      return kJobs.NotFound(name);
    }
    std::vector<v1::CostPoint> points;
    SQLite::Statement rows = sql.Query(
        "SELECT point FROM job_costs WHERE job = ? AND iteration >= ? ORDER BY iteration LIMIT ?",
        name, iteration, kPointsPerRead);
    while (rows.executeStep()) points.push_back(Sql::Parse<v1::CostPoint>(rows.getColumn(0)));
    return points;
  });
}

absl::StatusOr<v1::Job> SqliteJobQueue::Cancel(const std::string& owner, const std::string& name) {
  auto cancelled = database_.Write(Durability::kPowerLoss, [&](Sql& sql) {
    absl::StatusOr<v1::Job> job = ReadJob(sql, owner, name);
    if (job.ok() && !IsOver(*job)) {
      End(*job, absl::CancelledError());
      WriteJob(sql, *job);
    }
    return job;
  });
  changes(name).Notify();
  return cancelled;
}

absl::Status SqliteJobQueue::Delete(const std::string& name, const RequestKey& request) {
  const auto remove = [&](Sql& sql) {
    return DeleteOnce(sql, request, "DELETE FROM jobs WHERE name = ? AND owner = ?", kJobs, name);
  };
  const auto shed = [&](Sql& sql, int rows) {
    return sql.Execute(
        "DELETE FROM job_costs WHERE job = (SELECT name FROM jobs WHERE name = ?1 AND owner = ?2) "
        "AND iteration IN "
        "(SELECT iteration FROM job_costs WHERE job = ?1 ORDER BY iteration LIMIT ?3)",
        name, request.owner, rows);
  };
  absl::Status status = database_.Delete(remove, shed);
  changes(name).Notify();
  if (status.ok()) database_.Shrink();
  return status;
}

absl::StatusOr<bool> SqliteJobQueue::DeleteEndedBefore(const google::protobuf::Timestamp& time) {
  std::vector<std::pair<std::string, std::string>> expired;  // Names and owners.
  HOOKE_RETURN_IF_ERROR(database_.Read([&](Sql& sql) {
    SQLite::Statement rows = sql.Query(
        "SELECT record, checksum, owner FROM jobs WHERE +state NOT IN (?, ?) ORDER BY sequence",
        kQueued, kRunning);
    while (expired.size() < kJobsExpiredAtOnce && rows.executeStep()) {
      const std::optional<v1::Job> job = TryToUnseal<v1::Job>(rows, 0);
      if (!job) continue;
      if (job->create_time() >= time) break;  // So did all that follow, and they ended later still.
      if (job->end_time() < time) expired.emplace_back(job->name(), rows.getColumn(2).getString());
    }
    return absl::OkStatus();
  }));
  for (const auto& [name, owner] : expired) {
    const absl::Status deleted = Delete(name, {.owner = owner});
    if (!absl::IsNotFound(deleted)) HOOKE_RETURN_IF_ERROR(deleted);
  }
  return expired.size() == kJobsExpiredAtOnce;
}

absl::StatusOr<JobCounts> SqliteJobQueue::Count() {
  return database_.Read([&](Sql& sql) -> absl::StatusOr<JobCounts> {
    const char* count = "SELECT count(*) FROM jobs WHERE state = ?";
    return JobCounts{.queued = QueryCount(sql, count, kQueued),
                     .running = QueryCount(sql, count, kRunning)};
  });
}

absl::StatusOr<std::optional<Lease>> SqliteJobQueue::ClaimNext(
    Sql& sql, std::vector<std::string>& changed) const {
  // The recursion steps through the index from one owner to the next, and reads no other jobs.
  static constexpr char kNextJob[] = R"sql(
    WITH RECURSIVE waiting (who) AS (
      SELECT MIN(owner) FROM jobs WHERE state = ?1
      UNION ALL
      SELECT (SELECT MIN(owner) FROM jobs WHERE state = ?1 AND owner > who)
      FROM waiting WHERE who NOT NULL
    ), candidates (running, oldest) AS (
      SELECT (SELECT COUNT(*) FROM jobs WHERE state = ?2 AND owner = who),
             (SELECT sequence FROM jobs WHERE state = ?1 AND owner = who AND (lost_runs < ?3 OR
                NOT EXISTS (SELECT 1 FROM jobs WHERE state = ?2 AND lost_runs >= ?3))
              ORDER BY sequence LIMIT 1)
      FROM waiting WHERE who NOT NULL
    )
    SELECT name, checkpoint, seconds, scene, job_scenes.checksum, owner FROM jobs
    LEFT JOIN job_scenes ON job_scenes.job = name
    LEFT JOIN job_checkpoints ON job_checkpoints.job = name
    WHERE sequence = (SELECT oldest FROM candidates WHERE running < ?4 AND oldest NOT NULL
                      ORDER BY running, oldest LIMIT 1))sql";
  while (true) {
    SQLite::Statement next =
        sql.Query(kNextJob, kQueued, kRunning, kLostRunsOfASuspect, most_running_);
    if (!next.executeStep()) return std::nullopt;
    Lease lease{.name = next.getColumn(0).getString(),
                .owner = next.getColumn(5).getString(),
                .checkpoint = next.getColumn(1).getString(),
                .seconds = next.getColumn(2).getDouble()};
    v1::Job job = SalvageJob(sql, changed.emplace_back(lease.name));
    if (std::optional<v1::Scene> scene = TryToUnseal<v1::Scene>(next, 3)) {
      lease.scene = *std::move(scene);
      job.set_state(v1::JOB_STATE_RUNNING);
      *job.mutable_start_time() = Now();
      WriteJob(sql, job);
      return lease;
    }
    End(job, SceneIsDamaged());
    WriteJob(sql, job);
  }
}

absl::StatusOr<std::optional<Lease>> SqliteJobQueue::Claim() {
  std::vector<std::string> changed;
  auto lease =
      database_.Write(Durability::kProcessDeath, [&](Sql& sql) { return ClaimNext(sql, changed); });
  for (const std::string& name : changed) changes(name).Notify();
  return lease;
}

absl::StatusOr<bool> SqliteJobQueue::EditRunning(const Lease& lease, const JobProgress& progress,
                                                 Durability durability,
                                                 const std::function<void(v1::Job&)>& edit) {
  bool makes_room = edit != nullptr;
  auto running = database_.Write(durability, [&](Sql& sql) -> absl::StatusOr<bool> {
    if (!IsRunning(sql, lease.name)) return false;
    v1::Job job = SalvageJob(sql, lease.name);
    job.set_state(v1::JOB_STATE_RUNNING);
    if (AddProgress(sql, job, progress)) makes_room = true;
    if (edit) edit(job);
    WriteJob(sql, job);
    return true;
  });
  changes(lease.name).Notify();
  if (makes_room) arrivals().Notify();
  return running;
}

absl::StatusOr<bool> SqliteJobQueue::Report(const Lease& lease, const JobProgress& progress) {
  if (!progress.empty()) return EditRunning(lease, progress, Durability::kProcessDeath, nullptr);
  return database_.Read(
      [&](Sql& sql) -> absl::StatusOr<bool> { return IsRunning(sql, lease.name); });
}

absl::Status SqliteJobQueue::Finish(const Lease& lease, const JobProgress& progress,
                                    const absl::Status& outcome) {
  const auto end = [&](v1::Job& job) {
    if (progress.best) *job.mutable_best() = *progress.best;
    End(job, outcome);
  };
  return EditRunning(lease, progress, Durability::kPowerLoss, end).status();
}

absl::Status SqliteJobQueue::Release(const Lease& lease, const JobProgress& progress) {
  const auto put_back = [](v1::Job& job) { job.set_state(v1::JOB_STATE_QUEUED); };
  return EditRunning(lease, progress, Durability::kProcessDeath, put_back).status();
}

}  // namespace hooke::server
