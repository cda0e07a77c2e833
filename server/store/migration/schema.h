// The tables of a store. A new one starts at format 1 and takes the same migrations as an old one.
// A change needs a new kStoreFormatVersion, and a migration of its own.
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

// An owner is empty for what was made without credentials. A checksum is the CRC-32 of its row's
// message, and NULL in a row from format 1.
inline constexpr char kMigrationTo2[] = R"sql(
ALTER TABLE sessions ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN history_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN checksum INTEGER;
-- Counts its writes. SQLite skips a write that changes nothing, and with it the sync.
ALTER TABLE sessions ADD COLUMN updates INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET history_bytes = (
  SELECT total(64 + length(entry) + ifnull(length(checkpoint), 0))
  FROM session_history WHERE session = name);
CREATE INDEX sessions_by_owner ON sessions (owner, sequence);
ALTER TABLE session_scenes ADD COLUMN checksum INTEGER;
ALTER TABLE session_history ADD COLUMN checksum INTEGER;

ALTER TABLE jobs ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN seconds REAL NOT NULL DEFAULT 0;  -- That workers have computed for it.
ALTER TABLE jobs ADD COLUMN checksum INTEGER;
ALTER TABLE job_scenes ADD COLUMN checksum INTEGER;
CREATE INDEX jobs_by_owner ON jobs (owner, sequence);
CREATE TABLE job_checkpoints (
  job TEXT PRIMARY KEY REFERENCES jobs (name) ON DELETE CASCADE,
  checkpoint BLOB NOT NULL  -- Where its search goes on from.
);

ALTER TABLE requests RENAME TO requests_without_owner;
CREATE TABLE requests (
  owner TEXT NOT NULL,
  id TEXT NOT NULL,
  action TEXT NOT NULL,
  outcome TEXT NOT NULL,
  time INTEGER NOT NULL,  -- Seconds since 1970.
  PRIMARY KEY (owner, id)
);
INSERT INTO requests SELECT '', * FROM requests_without_owner;
DROP TABLE requests_without_owner;
CREATE INDEX requests_by_time ON requests (time);
)sql";

// In format 3 a history ends with a checkpoint, unless the state is large. Making those of older
// sessions takes the solver and may take long, so it is no part of the migration's transaction: a
// session is recomputed when it is first loaded, and the server loads those that are listed here.
inline constexpr char kMigrationTo3[] = R"sql(
-- Whether the row's checkpoint can be dropped.
ALTER TABLE session_history ADD COLUMN spare INTEGER NOT NULL DEFAULT 0;
CREATE INDEX spare_checkpoints ON session_history (session, position) WHERE spare;
CREATE TABLE sessions_to_recompute (
  session TEXT PRIMARY KEY REFERENCES sessions (name) ON DELETE CASCADE
);
INSERT INTO sessions_to_recompute SELECT name FROM sessions;
CREATE INDEX jobs_by_state_and_owner ON jobs (state, owner, sequence);
)sql";

}  // namespace hooke::server
