#pragma once

#include <filesystem>
#include <optional>

namespace hooke::server {

// The tightest CPU quota, in cores, of this process's cgroup (version 1 or 2) and those above it.
// Unset if there is none. It reads `proc` and `sys` under `root`.
std::optional<double> CpuQuota(const std::filesystem::path& root = "/");

// How many cores this process can keep busy, given its affinity and its quota. At least 1.
int UsableCores();

}  // namespace hooke::server
