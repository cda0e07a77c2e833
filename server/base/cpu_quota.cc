#include "server/base/cpu_quota.h"

#include <sched.h>
#include <unistd.h>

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

// No limit is spelled `max` in version 2, and as a huge number in version 1.
std::optional<double> MemoryOfGroup(const fs::path& group) {
  double bytes = 0;
  if (!(std::ifstream(group / "memory.max") >> bytes))
    std::ifstream(group / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

std::optional<double> Tightest(const fs::path& root, const std::string& controller,
                               std::optional<double> (*read)(const fs::path& group)) {
  std::optional<double> tightest;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // A line is `id:controllers:path`. Version 2 lists no controllers.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, controller) == 0) continue;

    const fs::path mount = root / "sys/fs/cgroup" / fields[1];
    for (fs::path path = fs::path(fields[2]).relative_path();; path = path.parent_path()) {
      const std::optional<double> quota = read(mount / path);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
      if (path.empty()) break;
    }
  }
  return tightest;
}

}  // namespace

std::optional<double> CpuQuota(const fs::path& root) { return Tightest(root, "cpu", QuotaOfGroup); }

int64_t UsableMemory(const fs::path& root) {
  const auto machine = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return static_cast<int64_t>(
      std::min(machine, Tightest(root, "memory", MemoryOfGroup).value_or(machine)));
}

int UsableCores() {
  cpu_set_t allowed;
  double cores = std::thread::hardware_concurrency();
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::ceil(std::min(cores, CpuQuota().value_or(cores)))));
}

}  // namespace hooke::server
