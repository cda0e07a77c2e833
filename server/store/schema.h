// The tables of a store. A change here needs a new kStoreFormatVersion, and a migration.
#pragma once

namespace hooke::server {

// Large values stand in tables of their own, because SQLite rewrites the whole of a changed row.
inline constexpr char kSchema[] = R"sql(
CREATE TABLE sessions (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
  playing INTEGER NOT NULL,
  record BLOB NOT NULL  -- hooke.v1.Session
);
CREATE TABLE session_scenes (
  session TEXT PRIMARY KEY REFERENCES sessions (name) ON DELETE CASCADE,
  scene BLOB NOT NULL  -- hooke.v1.Scene
);
CREATE TABLE session_history (
  session TEXT NOT NULL REFERENCES sessions (name) ON DELETE CASCADE,
  position INTEGER NOT NULL,
  progress REAL NOT NULL,  -- The time after the entry, negated if it runs backward.
  entry BLOB NOT NULL,  -- hooke.store.v1.HistoryEntry
  checkpoint BLOB,  -- The simulation after the entry.
  PRIMARY KEY (session, position)
);

CREATE TABLE jobs (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
  state INTEGER NOT NULL,  -- hooke.v1.JobState
  lost_runs INTEGER NOT NULL DEFAULT 0,  -- How often a server died while it ran.
  record BLOB NOT NULL  -- hooke.v1.Job
);
CREATE INDEX jobs_by_state ON jobs (state, sequence);
CREATE TABLE job_scenes (
  job TEXT PRIMARY KEY REFERENCES jobs (name) ON DELETE CASCADE,
  scene BLOB NOT NULL  -- hooke.v1.Scene
);
CREATE TABLE job_costs (
  job TEXT NOT NULL REFERENCES jobs (name) ON DELETE CASCADE,
  iteration INTEGER NOT NULL,
  point BLOB NOT NULL,  -- hooke.v1.CostPoint
  PRIMARY KEY (job, iteration)
) WITHOUT ROWID;

CREATE TABLE requests (
  id TEXT PRIMARY KEY,
  action TEXT NOT NULL,
  outcome TEXT NOT NULL,
  time INTEGER NOT NULL  -- Seconds since 1970.
);
CREATE INDEX requests_by_time ON requests (time);
)sql";

}  // namespace hooke::server
