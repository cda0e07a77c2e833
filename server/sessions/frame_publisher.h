// Hands a session's newest frame from whoever moves it to any number of readers.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/integrate/simulation.h"
#include "server/base/wait_list.h"
#include "server/sessions/frame.h"

namespace hooke::server {

// One routine at a time may publish; `newest` and `readers` are for any thread.
class FramePublisher {
 public:
  // Makes a frame of `simulation`, which `session` describes.
  void Publish(const v1::Session& session, Simulation& simulation);

  // Whether a frame in the middle of an advance would be new, and worth what it costs to make.
  bool IsDue(const Simulation& simulation) const;

  // They go with the next frame.
  void AddWarnings(const std::vector<std::string>& warnings);

  // The newest frame no longer shows the session.
  void Withdraw();

  // Null before the first frame, and after Withdraw.
  SharedFrame newest() const;

  // Woken when `newest` has changed.
  WaitList& readers() { return readers_; }

 private:
  void Show(SharedFrame frame);

  SharedFrame last_;
  std::shared_ptr<const std::vector<std::string>> warnings_ =
      std::make_shared<std::vector<std::string>>();
  Clock::time_point next_due_;

  mutable std::mutex mutex_;
  SharedFrame newest_;
  WaitList readers_;
};

}  // namespace hooke::server
