#pragma once

#include <future>
#include <memory>
#include <utility>

#include "server/base/scheduler.h"

namespace hooke::server {

struct Spawned {
  std::shared_ptr<Routine> routine;
  std::future<absl::Status> result;
};

// Starts a routine whose result a test can wait for.
inline Spawned SpawnForResult(Scheduler& scheduler, Routine::Body body,
                              Priority priority = Priority::kInteractive) {
  auto promise = std::make_shared<std::promise<absl::Status>>();
  Spawned spawned{.result = promise->get_future()};
  spawned.routine = scheduler.Spawn(
      priority, std::move(body), [promise](const absl::Status& end) { promise->set_value(end); });
  return spawned;
}

}  // namespace hooke::server
