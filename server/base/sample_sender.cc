#include "server/base/sample_sender.h"

#include <algorithm>
#include <cstdint>

namespace hooke::server {

v1::SampleChunk SampleCutter::Next() {
  constexpr size_t kNameOverhead = 4;  // A tag and a length.
  v1::SampleChunk chunk;
  size_t bytes = 0;
  if (!header_.empty()) chunk.set_column_count(static_cast<int64_t>(row_size_));
  for (; !header_.empty() && bytes < kChunkBytes; header_ = header_.subspan(1)) {
    chunk.add_columns(header_.front());
    bytes += header_.front().size() + kNameOverhead;
  }
  if (bytes >= kChunkBytes || values_.empty()) return chunk;

  const size_t room = (kChunkBytes - bytes) / sizeof(double);
  size_t count = std::min(values_.size(), room - room % row_size_);
  if (row_size_ > kChunkValues) {
    const size_t rest_of_row = (values_.size() - 1) % row_size_ + 1;
    count = std::min(rest_of_row, room);
  }
  const std::span<const double> taken = values_.first(count);
  chunk.mutable_values()->Add(taken.begin(), taken.end());
  values_ = values_.subspan(count);
  return chunk;
}

}  // namespace hooke::server
