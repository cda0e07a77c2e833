// What the container allows this process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace hooke::server {

// The tightest CPU quota, in cores, of this process's cgroup (version 1 or 2) and those above it.
// Unset if there is none. It reads `proc` and `sys` under `root`.
std::optional<double> CpuQuota(const std::filesystem::path& root = "/");

// How many cores this process can keep busy, given its affinity and its quota. At least 1.
int UsableCores();

// The bytes of the machine's memory or, if that is less, of the tightest limit of those cgroups.
int64_t UsableMemory(const std::filesystem::path& root = "/");

}  // namespace hooke::server
