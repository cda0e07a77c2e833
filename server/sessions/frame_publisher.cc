#include "server/sessions/frame_publisher.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

namespace hooke::server {
namespace {

constexpr size_t kMostWarnings = 100;
constexpr std::chrono::milliseconds kShortestFrameInterval(10);
// Frames in passing take at most about a tenth of the time.
constexpr int kIntervalPerCost = 10;

bool SameBits(const std::vector<double>& a, const std::vector<double>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

}  // namespace

void FramePublisher::Publish(const v1::Session& session, Simulation& simulation) {
  auto frame = std::make_shared<Frame>();
  frame->session = session;
  frame->warnings = warnings_;
  frame->columns =
      last_ ? last_->columns : std::make_shared<std::vector<std::string>>(simulation.Columns());
  const Clock::time_point start = Clock::now();
  simulation.AppendSample(frame->row);
  if (last_) {
    const bool same = SameBits(frame->row, last_->row);
    const bool advanced = (session.time() - last_->session.time()) * simulation.direction() > 0;
    frame->sequence = last_->sequence + (same ? 0 : 1);
    frame->revision = last_->revision + (same || advanced ? 0 : 1);
  }
  const Clock::duration cost = Clock::now() - start;
  next_due_ = start + std::max<Clock::duration>(kShortestFrameInterval, kIntervalPerCost * cost);
  last_ = frame;
  Show(std::move(frame));
}

bool FramePublisher::IsDue(const Simulation& simulation) const {
  return !last_ || (simulation.time() != last_->session.time() && Clock::now() >= next_due_);
}

void FramePublisher::AddWarnings(const std::vector<std::string>& warnings) {
  if (warnings.empty() || warnings_->size() >= kMostWarnings) return;
  auto all = std::make_shared<std::vector<std::string>>(*warnings_);
  all->insert(all->end(), warnings.begin(), warnings.end());
  warnings_ = std::move(all);
}

void FramePublisher::Withdraw() { Show(nullptr); }

void FramePublisher::Show(SharedFrame frame) {
  {
    const std::lock_guard lock(mutex_);
    newest_.swap(frame);
  }
  readers_.WakeAll();
}

SharedFrame FramePublisher::newest() const {
  const std::lock_guard lock(mutex_);
  return newest_;
}

}  // namespace hooke::server
