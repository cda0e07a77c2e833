// Cuts a table of samples into the chunks that hooke/v1/samples.proto describes.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include "hooke/v1/samples.pb.h"
#include "server/base/stream.h"

namespace hooke::server {

inline constexpr size_t kChunkBytes = size_t{1} << 20;
inline constexpr size_t kChunkValues = kChunkBytes / sizeof(double);

// What is left to send of a table. It refers to the names and values, which must outlive it.
class SampleCutter {
 public:
  // `values` holds whole rows of `row_size`. `header` is empty if it has been sent before.
  SampleCutter(std::span<const std::string> header, std::span<const double> values, size_t row_size)
      : header_(header), values_(values), row_size_(row_size) {}

  bool done() const { return header_.empty() && values_.empty(); }

  // Removes the next chunk. Requires !done().
  v1::SampleChunk Next();

 private:
  std::span<const std::string> header_;
  std::span<const double> values_;
  size_t row_size_;
};

// Sends all of `table`. Its last chunk, if it has any, goes in `last`, which is left empty.
template <typename Message>
Task<> SendSamples(Routine& routine, Stream<Message>& stream, SampleCutter table, Message& last) {
  while (!table.done()) {
    *last.mutable_samples() = table.Next();
    if (table.done()) break;
    Message part;
    part.mutable_samples()->Swap(last.mutable_samples());
    HOOKE_CO_RETURN_IF_ERROR(co_await stream.Send(routine, part));
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
  }
  co_return co_await stream.Send(routine, last);
}

}  // namespace hooke::server
