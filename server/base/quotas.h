// What callers may take of a server. The limits on one scene are in core/model/limits.h.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace hooke::server {

struct Quotas {
  // For each owner: stored sessions, calls under way, and jobs that are not over.
  int64_t sessions = 10'000;
  int64_t streams = 10'000;
  int64_t queued_jobs = 100'000;
  // How long workers may compute for one job.
  double job_seconds = 86'400;
  // Of one session. Past it, the oldest part is dropped.
  int64_t history_bytes = int64_t{1} << 30;
};

// RESOURCE_EXHAUSTED, for a limit on `things` that the server's `flag` sets.
inline absl::Status QuotaReached(const std::string& things, int64_t limit,
                                 const std::string& flag) {
  return absl::ResourceExhaustedError(absl::StrCat("that would pass the limit of ", limit, " ",
                                                   things, " (hooke-server ", flag, ")"));
}

}  // namespace hooke::server
