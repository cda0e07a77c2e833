#include "server/store/nats/census.h"

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "core/base/status_macros.h"

namespace hooke::server {
namespace {

// A request holds the asker's inbox. An answer is `ID RUNNING RANK`.
constexpr char kCensus[] = "hooke.news.census";
constexpr std::chrono::milliseconds kCensusTime(250);
// Prometheus also forgets a series this long after its last sample.
constexpr std::chrono::minutes kStaleness(5);

}  // namespace

std::string NatsCensus::Rank() {
  const std::lock_guard lock(mutex_);
  return Clock::now() - last_scrape_ > kStaleness ? "" : rank_;
}

absl::Status NatsCensus::Listen() {
  return connection_.Listen(kCensus, [this](const std::string& inbox) {
    connection_.Publish(inbox, absl::StrCat(id_, " ", running_(), " ", Rank()));
  });
}

absl::StatusOr<std::optional<int64_t>> NatsCensus::Take() {
  std::string rank = Rank();
  if (rank.empty()) rank = absl::StrFormat("%020d.%s", absl::GetCurrentTimeNanos(), id_);
  {
    const std::lock_guard lock(mutex_);
    rank_ = rank;
    last_scrape_ = Clock::now();
  }
  HOOKE_RETURN_IF_ERROR(connection_.Health());
  NatsInbox inbox(connection_);
  connection_.Publish(kCensus, inbox.subject());
  int64_t total = running_();
  while (true) {
    const absl::StatusOr<NatsInbox::Message> answer = inbox.Receive(kCensusTime);
    if (!answer.ok()) return total;
    const std::vector<std::string> words = absl::StrSplit(answer->data, ' ');
    int64_t running = 0;
    if (words.size() != 3 || words[0] == id_ || !absl::SimpleAtoi(words[1], &running)) continue;
    if (!words[2].empty() && words[2] < rank) return std::nullopt;
    total += running;
  }
}

}  // namespace hooke::server
