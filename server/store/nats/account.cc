#include "server/store/nats/account.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"

namespace hooke::server {
namespace {

// An election takes up to 9 seconds.
constexpr std::chrono::seconds kLongestSilence(10);
// The share of the capacity that a process may write before it looks at what others have written.
constexpr double kUnmeasuredShare = 0.01;
constexpr double kLargestCapacity = 1e18;
constexpr double kCapacityPrecision = 1.01;
constexpr double kMebibyte = 1 << 20;

absl::StatusOr<NatsOwned<jsStreamInfo>> InfoOf(NatsConnection& connection,
                                               const std::string& stream) {
  jsStreamInfo* info = nullptr;
  jsErrCode code{};
  const natsStatus status =
      js_GetStreamInfo(&info, connection.jetstream().get(), stream.c_str(), nullptr, &code);
  HOOKE_RETURN_IF_ERROR(StreamStatus(status, code));
  return NatsOwned<jsStreamInfo>(info, jsStreamInfo_Destroy);
}

// How long the stream's leader has heard from no other replica. It goes on answering for some time
// without one, although it can store nothing.
std::chrono::nanoseconds TimeWithoutQuorum(const jsStreamInfo& info) {
  if (info.Cluster == nullptr || info.Cluster->ReplicasLen == 0) return {};
  const std::span replicas(info.Cluster->Replicas, info.Cluster->ReplicasLen);
  return std::chrono::nanoseconds(std::ranges::min(replicas, {}, &jsPeerInfo::Active)->Active);
}

}  // namespace

absl::Status NatsAccount::MeasureUsage() {
  HOOKE_RETURN_IF_ERROR(connection_.Health());
  std::unique_lock lock(mutex_);
  const double written = written_;
  lock.unlock();
  double bytes = 0;
  std::chrono::nanoseconds silence{};
  for (const std::string& stream : streams_) {
    HOOKE_ASSIGN_OR_RETURN(const auto info, InfoOf(connection_, stream));
    bytes += static_cast<double>(info->State.Bytes);
    silence = std::max(silence, TimeWithoutQuorum(*info));
  }
  lock.lock();
  measured_ = bytes;
  written_when_measured_ = written;
  last_answer_ = std::chrono::steady_clock::now() - silence;
  return absl::OkStatus();
}

// NATS tells a client no node's `max_file`, but it refuses a stream's `max_bytes` past that or past
// the account's limit. The update that asks is a dry run: it also claims the other streams'
// subjects, which NATS checks next and always refuses.
absl::StatusOr<bool> NatsAccount::CouldReserve(jsStreamConfig config, double bytes) {
  const char* all_subjects = "hooke.>";
  config.Subjects = &all_subjects;
  config.SubjectsLen = 1;
  config.MaxBytes = static_cast<int64_t>(bytes);
  jsErrCode code{};
  const natsStatus status =
      js_UpdateStream(nullptr, connection_.jetstream().get(), &config, nullptr, &code);
  if (code == JSStorageResourcesExceededErr) return false;
  if (code != JSStreamSubjectOverlapErr) HOOKE_RETURN_IF_ERROR(StreamStatus(status, code));
  return true;
}

absl::Status NatsAccount::MeasureCapacity() {
  HOOKE_ASSIGN_OR_RETURN(const auto info, InfoOf(connection_, streams_.back()));
  double low = 1;
  for (double high = kLargestCapacity; high > kCapacityPrecision * low;) {
    const double middle = std::sqrt(low * high);
    HOOKE_ASSIGN_OR_RETURN(const bool fits, CouldReserve(*info->Config, middle));
    (fits ? low : high) = middle;
  }
  const std::lock_guard lock(mutex_);
  capacity_ = low;
  return absl::OkStatus();
}

void NatsAccount::CountWrite(size_t bytes) {
  const std::lock_guard lock(mutex_);
  written_ += static_cast<double>(bytes);
}

absl::Status NatsAccount::CheckRoom(size_t bytes, Threshold threshold) {
  const int percent = static_cast<int>(threshold);
  const auto wanted = static_cast<double>(bytes);
  std::unique_lock lock(mutex_);
  const auto unmeasured = [&] { return written_ - written_when_measured_ + wanted; };
  const auto fits = [&] { return measured_ + unmeasured() <= capacity_ * percent / 100; };
  if (fits() && unmeasured() <= kUnmeasuredShare * capacity_) return absl::OkStatus();
  lock.unlock();
  HOOKE_RETURN_IF_ERROR(connection_.Retry([this] { return MeasureUsage(); }));
  lock.lock();
  if (fits()) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the queue has no room for %.4g MiB more: it holds %.4g, and the limit is %d%% of the %.4g "
      "that NATS allows; delete finished jobs, or give NATS more storage",
      wanted / kMebibyte, measured_ / kMebibyte, percent, capacity_ / kMebibyte));
}

double NatsAccount::UsageRatio() const {
  const std::lock_guard lock(mutex_);
  return measured_ / capacity_;
}

absl::Status NatsAccount::Health() const {
  HOOKE_RETURN_IF_ERROR(connection_.Health());
  const std::lock_guard lock(mutex_);
  if (std::chrono::steady_clock::now() - last_answer_ <= kLongestSilence) return absl::OkStatus();
  return absl::UnavailableError("the server cannot use its queue: JetStream does not answer");
}

}  // namespace hooke::server
