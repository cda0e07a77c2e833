// The folder of a store: its lock, its permissions, and the room that its files hold on the volume.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"

namespace hooke::server {

// It must outlive the connection to the store, because closing any descriptor of a file drops the
// locks that SQLite has on it.
class StoreDirectory {
 public:
  // Makes a store without content in the empty file that it is given.
  using Initializer = std::function<void(const std::filesystem::path&)>;

  // Creates what is missing, locks the folder against other servers, and closes it to other users.
  // The file of a new store appears whole or not at all, so one that is empty is DATA_LOSS.
  static absl::StatusOr<std::unique_ptr<StoreDirectory>> Open(const std::filesystem::path& path,
                                                              const Initializer& initialize);
  StoreDirectory(const StoreDirectory&) = delete;
  StoreDirectory& operator=(const StoreDirectory&) = delete;
  ~StoreDirectory();

  // Both are absolute.
  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path file() const;

  // The reserve is a file that holds room for deleting when the volume is full. Filling it takes
  // what room there is, and returns whether that was enough.
  bool FillReserve();
  void ReleaseReserve();

  // Holds the room for the store's file to grow to `bytes`, and returns whether there was enough.
  bool HoldRoomToGrow(int64_t bytes) const;
  void ReleaseRoomToGrow() const;

 private:
  explicit StoreDirectory(std::filesystem::path path) : path_(std::move(path)) {}

  absl::Status Lock();
  void MakePrivate() const;
  absl::Status CreateIfMissing(const Initializer& initialize) const;

  const std::filesystem::path path_;
  int folder_ = -1;
  int file_ = -1;
  bool reserve_is_full_ = false;
};

}  // namespace hooke::server
