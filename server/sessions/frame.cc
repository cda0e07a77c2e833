#include "server/sessions/frame.h"

#include <span>
#include <utility>

#include "core/base/text.h"
#include "server/base/errors.h"

namespace hooke::server {

absl::StatusOr<FrameTable> FrameTable::Select(
    const Frame& frame, const google::protobuf::RepeatedPtrField<std::string>& patterns) {
  FrameTable table;
  if (patterns.empty()) return table;
  const std::vector<std::string> wanted(patterns.begin(), patterns.end());
  absl::StatusOr<std::vector<size_t>> indices = MatchColumns(*frame.columns, wanted);
  HOOKE_RETURN_IF_ERROR(BlameRequestField("columns", indices.status()));
  table.indices_ = *std::move(indices);
  for (const size_t index : table.indices_) table.header_.push_back((*frame.columns)[index]);
  return table;
}

SampleCutter FrameTable::Add(const Frame& frame) {
  row_.clear();
  for (const size_t index : indices_) row_.push_back(frame.row[index]);
  const std::vector<double>& row = indices_.empty() ? frame.row : row_;
  std::span<const std::string> header = indices_.empty() ? *frame.columns : header_;
  if (std::exchange(started_, true)) header = {};
  return {header, row, row.size()};
}

}  // namespace hooke::server
