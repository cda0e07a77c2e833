// Saves an object's members as bytes, or restores them, through one list of those members.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hooke {

// The bytes are this processor's, and hold no names: see Seal.
class Archive {
 public:
  // For saving.
  Archive() = default;
  // For restoring. The bytes must outlive it.
  explicit Archive(std::string_view bytes) : restoring_(true), unread_(bytes) {}

  bool restoring() const { return restoring_; }
  // Whether the members took exactly the bytes that there were.
  bool complete() const { return !overrun_ && unread_.empty(); }
  const std::string& bytes() const& { return written_; }
  std::string bytes() && { return std::move(written_); }

  template <typename... Members>
  void operator()(Members&... members) {
    (Visit(members), ...);
  }

 private:
  template <typename T>
  void Visit(T& member) {
    if constexpr (requires { member.Persist(*this); }) {
      member.Persist(*this);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      Copy(&member, sizeof(T));
    } else {
      uint64_t size = member.size();
      Visit(size);
      if (restoring_) {
        overrun_ |= size > unread_.size();
        member.resize(overrun_ ? 0 : size);
      }
      if constexpr (std::is_same_v<T, std::vector<double>>) {
        if (!member.empty()) Copy(member.data(), member.size() * sizeof(double));
      } else {
        for (auto& item : member) Visit(item);
      }
    }
  }

  void Copy(void* member, size_t size) {
    if (!restoring_) {
      written_.append(static_cast<const char*>(member), size);
    } else if (size > unread_.size()) {
      overrun_ = true;
    } else {
      std::memcpy(member, unread_.data(), size);
      unread_.remove_prefix(size);
    }
  }

  bool restoring_ = false;
  bool overrun_ = false;
  std::string_view unread_;
  std::string written_;
};

// A checksum of `bytes`. Saved with them, and started from a `seed` that stands for their format
// and their purpose, it keeps them from being restored into anything else.
uint64_t Seal(std::string_view bytes, uint64_t seed);

}  // namespace hooke
