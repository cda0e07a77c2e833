// Spells a stream of sample chunks as lines of text.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/options.h"
#include "hooke/v1/samples.pb.h"

namespace hooke::client {

// Takes the chunks of one stream, in order.
class SampleFormatter {
 public:
  // With `single`, a table is written downward, a line for each column, and exactly. Otherwise a
  // table rounds its numbers. CSV and JSON are always exact.
  SampleFormatter(Format format, bool single) : format_(format), single_(single) {}

  // The whole lines that `chunk` completes. INTERNAL if values come before the header is complete.
  absl::StatusOr<std::string> Add(const v1::SampleChunk& chunk);

 private:
  void StartTable(std::string& out);
  void AppendValue(double value);

  Format format_;
  bool single_;
  size_t column_count_ = 0;
  std::vector<std::string> names_;
  // What precedes each column's value in a row. Empty until the header is complete.
  std::vector<std::string> prefixes_;
  std::string row_;
  size_t column_ = 0;
};

}  // namespace hooke::client
