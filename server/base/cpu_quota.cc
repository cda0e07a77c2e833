#include "server/base/cpu_quota.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_split.h"

namespace hooke::server {
namespace {

namespace fs = std::filesystem;

// No quota is spelled `max` in version 2, and -1 in version 1.
std::optional<double> QuotaOfGroup(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (std::ifstream both(group / "cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

}  // namespace

std::optional<double> CpuQuota(const fs::path& root) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // A line is `id:controllers:path`. Version 2 lists no controllers.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, "cpu") == 0) continue;

    const fs::path mount = root / "sys/fs/cgroup" / fields[1];
    for (fs::path path = fs::path(fields[2]).relative_path();; path = path.parent_path()) {
      const std::optional<double> quota = QuotaOfGroup(mount / path);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
      if (path.empty()) break;
    }
  }
  return tightest;
}

int UsableCores() {
  cpu_set_t allowed;
  double cores = std::thread::hardware_concurrency();
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::ceil(std::min(cores, CpuQuota().value_or(cores)))));
}

}  // namespace hooke::server
