#include "core/linear/factor_cost.h"

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/guarded.h"

namespace hooke {
namespace {

constexpr int32_t kMostOrderedEntries = 10'000'000;

}  // namespace

MemoryCharge AdmitFactorization(const FactorCost& cost, std::string_view alternative) {
  const bool too_long = cost.operations > kMostFactorOperations;
  MemoryCharge charge;
  if (ExecutionContext* context = ExecutionContext::Current()) {
    absl::StatusOr<MemoryCharge> charged = context->ChargeMemory(static_cast<int64_t>(cost.bytes));
    if (!charged.ok()) {
      throw Interrupted(absl::ResourceExhaustedError(absl::StrFormat(
          "factoring a matrix of %d unknowns needs %s %.0f MiB, and %s; %s", cost.unknowns,
          too_long ? "at least" : "about", std::ceil(cost.bytes / (1 << 20)),
          charged.status().message(), std::string(alternative))));
    }
    charge = *std::move(charged);
  }
  if (too_long) {
    throw LimitExceeded(absl::StrFormat(
        "factoring a matrix of %d unknowns would pass the limit of %.0f operations; %s",
        cost.unknowns, kMostFactorOperations, std::string(alternative)));
  }
  return charge;
}

void CheckOrderable(const Pattern& pattern, std::string_view alternative) {
  if (pattern.entries() <= kMostOrderedEntries) return;
  throw LimitExceeded(absl::StrFormat(
      "a matrix of %d unknowns has %d entries and no narrow band, and the limit for factoring such "
      "a matrix is %d; %s",
      pattern.height(), pattern.entries(), kMostOrderedEntries, std::string(alternative)));
}

// Row j of the factors has an entry wherever a path leads from an entry of the matrix's row j
// through the earlier rows of U (Gilbert and Peierls). Once row j both reads row k and has its
// column in it, row j holds all of row k's later columns, so the search can drop those from row k
// (Eisenstat and Liu's symmetric pruning). The search then takes about one step for each entry.
LuFill CountLuFill(const Pattern& pattern, std::span<const int32_t> position) {
  struct UpperRow {
    std::vector<int32_t> columns;  // Those that a search must follow.
    int32_t entries = 0;
    bool pruned = false;
  };
  const int32_t n = pattern.height();
  std::vector<int32_t> unknown_at(n);
  for (int32_t i = 0; i < n; ++i) unknown_at[position[i]] = i;
  std::vector<UpperRow> upper(n);
  std::vector<int32_t> reached_in(n, -1);
  std::vector<int32_t> left;
  std::vector<int32_t> right;
  LuFill fill;
  for (int32_t j = 0; j < n && fill.operations <= kMostFactorOperations; ++j) {
    PollInterruption();
    const auto reach = [&](int32_t column) {
      if (std::exchange(reached_in[column], j) != j) (column < j ? left : right).push_back(column);
    };
    reached_in[j] = j;
    right.clear();
    for (const int32_t column : pattern.Row(unknown_at[j])) reach(position[column]);
    while (!left.empty()) {
      UpperRow& row = upper[left.back()];
      left.pop_back();
      fill.entries += 1;
      fill.operations += 2.0 * row.entries + 1;
      bool symmetric = false;
      for (const int32_t column : row.columns) {
        reach(column);
        symmetric |= column == j;
      }
      if (!symmetric || std::exchange(row.pruned, true)) continue;
      std::erase_if(row.columns, [j](int32_t column) { return column > j; });
      row.columns.shrink_to_fit();
    }
    upper[j] = {right, static_cast<int32_t>(right.size())};
    fill.entries += 1 + upper[j].entries;
  }
  return fill;
}

}  // namespace hooke
