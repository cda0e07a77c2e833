// The sessions that are in memory. Idle ones leave, and come back from the store on use.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/sessions/session.h"

namespace hooke::server {

// There is at most one Session for a name. Thread-safe. It must outlive Scheduler::Join.
class SessionRegistry {
 public:
  // A session leaves memory after it has been unused for between one and two times `idle_time`.
  SessionRegistry(const SessionContext& context, Clock::duration idle_time)
      : context_(context), idle_time_(idle_time) {}

  // A new session, or the one that `key` made before.
  TaskOr<std::shared_ptr<Session>> Create(Routine& routine, const v1::Scene& scene,
                                          const RequestKey& key);

  // INVALID_ARGUMENT if `name` is malformed, and NOT_FOUND unless `owner` has it.
  absl::StatusOr<std::shared_ptr<Session>> Find(const std::string& owner, const std::string& name);

  absl::Status Delete(const std::string& name, const RequestKey& key);

  // Goes on with the sessions that were playing when the last server ended. Call it first, once.
  absl::Status ResumePlaying();

  // Recomputes the sessions of an earlier format, one after another. It waits `patience` at most,
  // and the rest then follow in the background.
  absl::Status RecomputeOld(Clock::duration patience);

  // Stores what sessions have done, and their states. Call it after Scheduler::Join.
  void StoreAll();

  size_t in_memory() const;
  const Limits& limits() const { return context_.limits; }

 private:
  struct Entry {
    std::shared_ptr<Session> session;
    std::string owner;
    bool used = true;  // Since the last sweep.
  };

  // Requires `mutex_`.
  std::shared_ptr<Session> Add(const std::string& owner, const v1::Session& record);

  // Returns null if it was not in memory.
  std::shared_ptr<Session> Remove(const std::string& name);

  Task<> RecomputeEach(Routine& routine, const SessionStore::Names& sessions);

  // Those in memory, or only those that the next sweep will remove.
  std::vector<std::shared_ptr<Session>> InMemory(bool only_idle) const;

  Task<> KeepSweeping(Routine& routine);
  void Sweep();

  const SessionContext context_;
  const Clock::duration idle_time_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  bool sweeping_ = false;
};

}  // namespace hooke::server
