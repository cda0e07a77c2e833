#include "server/jobs/job_expiry.h"

#include <algorithm>
#include <cmath>

#include "google/protobuf/util/time_util.h"
#include "server/base/log.h"

namespace hooke::server {

Task<> ExpireJobs(Routine& routine, BlockingPool& pool, JobQueue& queue, double retention_seconds) {
  const int64_t milliseconds = std::llround(1000 * retention_seconds);
  const auto retention = google::protobuf::util::TimeUtil::MillisecondsToDuration(milliseconds);
  const std::chrono::milliseconds pause(std::clamp<int64_t>(milliseconds / 10, 100, 60'000));
  const auto expire = [&queue, retention] { return queue.DeleteEndedBefore(Now() - retention); };
  while (true) {
    const absl::StatusOr<bool> more = co_await pool.Run(routine, expire);
    HOOKE_CO_RETURN_IF_ERROR(routine.interruption());
    if (!more.ok()) LogError("cannot delete the jobs that have expired", more.status());
    if (!more.value_or(false))
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(Clock::now() + pause));
  }
}

}  // namespace hooke::server
