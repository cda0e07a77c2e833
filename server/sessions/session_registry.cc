#include "server/sessions/session_registry.h"

#include <functional>
#include <future>
#include <utility>
#include <vector>

#include "server/base/event_count.h"
#include "server/base/log.h"

namespace hooke::server {
namespace {

// The result is ready once `body` has ended.
std::future<void> SpawnInBackground(Scheduler& scheduler, Routine::Body body) {
  const auto ended = std::make_shared<std::promise<void>>();
  std::future<void> result = ended->get_future();
  scheduler.Spawn(Priority::kBackground, std::move(body),
                  [ended](const absl::Status&) { ended->set_value(); });
  return result;
}

// Runs `method` of `session` in a routine of its own, which is all that deleting the session
// interrupts. Logs `failure` if it fails.
Task<> RunApart(Routine& caller, std::shared_ptr<Session> session,
                Task<> (Session::*method)(Routine&), const char* failure) {
  const auto ended = std::make_shared<EventCount>();
  const auto on_done = [ended, failure, name = session->name()](const absl::Status& status) {
    if (!status.ok() && !absl::IsNotFound(status)) LogError(failure, status, {{"session", name}});
    ended->Notify();
  };
  caller.scheduler().Spawn(Priority::kBackground, std::bind_front(method, std::move(session)),
                           on_done);
  co_return co_await ended->WaitAfter(caller, 0);
}

Task<> StoreStates(Routine& routine, std::vector<std::shared_ptr<Session>> sessions) {
  for (std::shared_ptr<Session>& session : sessions) {
    HOOKE_CO_RETURN_IF_ERROR(co_await RunApart(routine, std::move(session), &Session::StoreState,
                                               "a session's state was not stored"));
  }
  co_return absl::OkStatus();
}

}  // namespace

TaskOr<std::shared_ptr<Session>> SessionRegistry::Create(Routine& routine, const v1::Scene& scene,
                                                         const RequestKey& key) {
  v1::Session record;
  record.set_name(kSessions.NewName());
  record.set_label(LabelOf(scene.name()));
  record.set_state(v1::SESSION_STATE_PAUSED);
  *record.mutable_create_time() = Now();
  std::shared_ptr<Session> session;
  {
    // It is here before it is in the store, so that Find never makes a second one.
    const std::lock_guard lock(mutex_);
    session = Add(key.owner, record);
  }
  const absl::StatusOr<std::string> name = co_await session->Create(routine, scene, key);
  if (name.ok() && *name == record.name()) co_return session;
  Remove(record.name());
  HOOKE_CO_RETURN_IF_ERROR(name.status());
  co_return Find(key.owner, *name);
}

absl::StatusOr<std::shared_ptr<Session>> SessionRegistry::Find(const std::string& owner,
                                                               const std::string& name) {
  HOOKE_RETURN_IF_ERROR(kSessions.CheckName(name));
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(name); found != entries_.end()) {
    if (found->second.owner != owner) return kSessions.NotFound(name);
    found->second.used = true;
    return found->second.session;
  }
  HOOKE_ASSIGN_OR_RETURN(const v1::Session record, context_.store.Get(owner, name));
  return Add(owner, record);
}

absl::Status SessionRegistry::Delete(const std::string& name, const RequestKey& key) {
  HOOKE_RETURN_IF_ERROR(kSessions.CheckName(name));
  HOOKE_RETURN_IF_ERROR(context_.store.Delete(name, key));
  if (const std::shared_ptr<Session> session = Remove(name)) session->MarkDeleted();
  context_.store.Shrink();
  return absl::OkStatus();
}

absl::Status SessionRegistry::ResumePlaying() {
  HOOKE_ASSIGN_OR_RETURN(const auto playing, context_.store.ListPlaying());
  for (const auto& [owner, name] : playing) {
    const absl::StatusOr<std::shared_ptr<Session>> session = Find(owner, name);
    if (session.ok()) {
      (*session)->Resume(owner);
    } else {
      LogError("a session cannot play on", session.status(), {{"session", name}});
    }
  }
  return absl::OkStatus();
}

absl::Status SessionRegistry::RecomputeOld(Clock::duration patience) {
  HOOKE_ASSIGN_OR_RETURN(const SessionStore::Names old, context_.store.ListToRecompute());
  if (old.empty()) return absl::OkStatus();
  LogInfo("recomputing the sessions of an earlier release",
          {{"sessions", std::to_string(old.size())}});
  const auto recompute = [this, old](Routine& routine) { return RecomputeEach(routine, old); };
  SpawnInBackground(context_.scheduler, recompute).wait_for(patience);
  return absl::OkStatus();
}

Task<> SessionRegistry::RecomputeEach(Routine& routine, const SessionStore::Names& sessions) {
  constexpr const char* kFailure = "a session cannot be recomputed";
  for (const auto& [owner, name] : sessions) {
    const absl::StatusOr<std::shared_ptr<Session>> session = Find(owner, name);
    if (!session.ok()) {
      if (!absl::IsNotFound(session.status()))
        LogError(kFailure, session.status(), {{"session", name}});
      continue;
    }
    HOOKE_CO_RETURN_IF_ERROR(co_await RunApart(routine, *session, &Session::Recompute, kFailure));
    // A store's sessions may not all fit in memory, so each leaves unless someone else has a share.
    const std::lock_guard lock(mutex_);
    if (session->use_count() == 2) entries_.erase(name);
  }
  LogInfo("the sessions of an earlier release are recomputed");
  co_return absl::OkStatus();
}

void SessionRegistry::StoreAll() {
  const std::vector<std::shared_ptr<Session>> sessions = InMemory(/*only_idle=*/false);
  if (sessions.empty()) return;
  Scheduler scheduler(1);
  SpawnInBackground(scheduler, [&](Routine& routine) {
    return StoreStates(routine, sessions);
  }).wait();
}

std::vector<std::shared_ptr<Session>> SessionRegistry::InMemory(bool only_idle) const {
  std::vector<std::shared_ptr<Session>> sessions;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    if (!only_idle || (!entry.used && entry.session.use_count() == 1)) {
      sessions.push_back(entry.session);
    }
  }
  return sessions;
}

size_t SessionRegistry::in_memory() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

std::shared_ptr<Session> SessionRegistry::Add(const std::string& owner, const v1::Session& record) {
  if (!std::exchange(sweeping_, true)) {
    context_.scheduler.Spawn(Priority::kBackground,
                             [this](Routine& routine) { return KeepSweeping(routine); });
  }
  auto session = std::make_shared<Session>(context_, record);
  entries_.emplace(record.name(), Entry{.session = session, .owner = owner});
  return session;
}

std::shared_ptr<Session> SessionRegistry::Remove(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto node = entries_.extract(name);
  return node ? std::move(node.mapped().session) : nullptr;
}

Task<> SessionRegistry::KeepSweeping(Routine& routine) {
  while (true) {
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(Clock::now() + idle_time_));
    HOOKE_CO_RETURN_IF_ERROR(co_await StoreStates(routine, InMemory(/*only_idle=*/true)));
    Sweep();
  }
}

void SessionRegistry::Sweep() {
  std::vector<std::shared_ptr<Session>> leaving;  // Freed after the lock is.
  const std::lock_guard lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    Entry& entry = next->second;
    // Every user holds a share, the routine that plays it too, and new ones need the lock.
    const bool in_use = entry.session.use_count() > 1;
    if (std::exchange(entry.used, in_use) || in_use) {
      ++next;
    } else {
      leaving.push_back(std::move(entry.session));
      next = entries_.erase(next);
    }
  }
}

}  // namespace hooke::server
