// Joins a stream of sample chunks into whole rows.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/base/status_macros.h"
#include "hooke/v1/samples.pb.h"

namespace hooke::client {

using Row = std::span<const double>;

class RowReader {
 public:
  // Gives `take` each row that `chunk` completes, and stops at its first error.
  absl::Status Add(const v1::SampleChunk& chunk, const std::function<absl::Status(Row)>& take) {
    columns_.insert(columns_.end(), chunk.columns().begin(), chunk.columns().end());
    for (const double value : chunk.values()) {
      next_.push_back(value);
      if (next_.size() != columns_.size()) continue;
      last_.swap(next_);
      next_.clear();
      HOOKE_RETURN_IF_ERROR(take(last_));
    }
    return absl::OkStatus();
  }

  // Complete by the first row.
  const std::vector<std::string>& columns() const { return columns_; }

  // Empty until there is a row.
  Row last() const { return last_; }

 private:
  std::vector<std::string> columns_;
  std::vector<double> next_;
  std::vector<double> last_;
};

}  // namespace hooke::client
