// Sessions as they are stored: a record, a scene, and a history of entries and checkpoints.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hooke/store/v1/history.pb.h"
#include "hooke/v1/scene.pb.h"
#include "hooke/v1/session_service.pb.h"
#include "server/base/quotas.h"
#include "server/base/resources.h"
#include "server/store/durability.h"

namespace hooke::server {

class Database;

struct HistoryRow {
  // Counts from 0.
  int64_t position = 0;
  // The time after the entry, negated if it runs backward. So it never falls along a history.
  double progress = 0;
  store::v1::HistoryEntry entry;
  // The simulation after the entry, or empty.
  std::string checkpoint;
  // Whether the rows before it lead to the same bits quickly, so that the checkpoint can be
  // dropped.
  bool spare = false;
};

// A change to a stored session, made as a whole.
struct SessionUpdate {
  v1::Session record;
  // Rows from this position on are dropped, if it is set, before `rows` are added.
  std::optional<int64_t> drop_from;
  std::vector<HistoryRow> rows;
  // The request that made the change, and what to answer if it comes again.
  RequestKey request;
  std::string outcome;
};

// Thread-safe. An unknown name is NOT_FOUND, and so is another owner's where an owner or a request
// is given. A row that fails its checksum is DATA_LOSS. See Database for the other errors.
class SessionStore {
 public:
  explicit SessionStore(Database& database, const Quotas& quotas = {})
      : database_(database), quotas_(quotas) {}

  // Both return the name in `first.record` or `copy`, or, if their request has been here before,
  // the name that it made then. RESOURCE_EXHAUSTED past the quota of the request's owner.
  absl::StatusOr<std::string> Create(const v1::Scene& scene, const SessionUpdate& first);
  absl::StatusOr<std::string> Fork(const std::string& source, const v1::Session& copy,
                                   const RequestKey& request);

  // A history that passes its quota loses its oldest spare checkpoints, and after those its oldest
  // part, up to a checkpoint.
  absl::Status Update(const SessionUpdate& update, Durability durability);

  // It works on a full disk too. Shrink then gives the room back, which may take a while.
  absl::Status Delete(const std::string& name, const RequestKey& request);
  void Shrink();

  // The outcome of `request`, if it has taken effect.
  absl::StatusOr<std::optional<std::string>> FindOutcome(const RequestKey& request);

  absl::StatusOr<v1::Session> Get(const std::string& owner, const std::string& name);
  absl::StatusOr<v1::Scene> GetScene(const std::string& name);
  // A session whose record is damaged is listed as failed, so that it can be found and deleted.
  absl::StatusOr<Page<v1::Session>> List(const std::string& owner, const PageQuery& query);

  // The owner and the name of each.
  using Names = std::vector<std::pair<std::string, std::string>>;
  absl::StatusOr<Names> ListPlaying();

  // The sessions of an earlier format, until each is marked as recomputed.
  absl::StatusOr<Names> ListToRecompute();
  absl::Status MarkRecomputed(const std::string& name);

  // The progress of the oldest checkpoint that is left, if the first rows have been dropped.
  absl::StatusOr<std::optional<double>> FindHorizon(const std::string& name);

  // The last row that has a checkpoint and has not passed `progress`.
  absl::StatusOr<std::optional<HistoryRow>> FindCheckpoint(const std::string& name,
                                                           double progress);

  // The next rows from `position` on, without their checkpoints. None means that the history ends.
  absl::StatusOr<std::vector<HistoryRow>> ReadHistory(const std::string& name, int64_t position);

 private:
  Database& database_;
  const Quotas quotas_;
};

}  // namespace hooke::server
