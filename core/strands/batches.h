// Divides a system's chains into batches that can be solved apart from each other.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/strands/motion.h"

namespace hooke::strands {

// Chains that run through the same kernels: those of one set that no spring touches, or else the
// network of all that springs do.
struct Batch {
  // Each is solved in one go: a chain in each lane, or the whole network.
  int64_t bundles() const;
  // The chain of `runs[0]` in a lane. Lanes past the last chain repeat it.
  int32_t ChainAt(int64_t bundle, int lane) const;
  // The lanes that repeat none.
  int LanesUsed(int64_t bundle) const;

  // Calls `visit` with the first node, the first particle and the length of each chain in a lane.
  template <typename Visit>
  void ForEachChain(int64_t bundle, int lane, const Visit& visit) const {
    const auto one = [&](const ChainRun& run, int64_t position, int32_t chain) {
      const ChainSet& set = tables->inputs.model.sets[run.set];
      visit(run.first_node + position * set.length, set.first + chain * set.length, set.length);
    };
    if (!tables->form.network) return one(runs[0], 0, ChainAt(bundle, lane));
    for (const ChainRun& run : runs) {
      for (int64_t k = 0; k < std::ssize(run.chains); ++k) one(run, k, run.chains[k]);
    }
  }

  // Fills Slot::kGiven.
  Statements TraceLoad() const;

  std::string form_key;  // The same for batches that share `tables`.
  std::string key;
  const Tables* tables = nullptr;
  std::vector<ChainRun> runs;
};

class Batches {
 public:
  // With `in_lanes` false, each bundle is one chain.
  Batches(const PointInputs& inputs, bool in_lanes);

  const std::vector<Batch>& all() const { return all_; }

 private:
  void Add(const PointInputs& inputs, const ChainForm& form, std::vector<ChainRun> runs);

  std::map<std::string, Tables> tables_;
  std::vector<Batch> all_;
};

}  // namespace hooke::strands
