#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/optimize/optimizers/nlopt_adapter.h"
#include "core/optimize/optimizers/optimizer.h"

namespace hooke {

// The optimizer `global`. Half of its iterations explore the bounds by values alone, a batch of
// points each. With the rest, a local optimizer refines the best points that lie well apart, and
// the starting point. It has converged if the one that found the best has.
class GlobalSearch final : public Optimizer {
 public:
  // Requires finite bounds.
  GlobalSearch(SearchTask task, uint64_t seed, OptimizerFactory make_local);

  const std::vector<double>& wanted() const override { return local_ ? local_->wanted() : wanted_; }
  Need need() const override { return local_ ? local_->need() : Need::kValue; }
  void Supply(Evaluated evaluation) override;
  void SupplyFailure() override;
  void Persist(Archive& archive) override;

 private:
  int64_t BatchSize() const;
  int64_t Batches() const { return (task_.iterations + 1) / 2; }
  void StartNlopt();
  void Shortlist(const Evaluated& evaluation);
  void Explored(double value);
  void StartLocal();
  void Refined();
  void RefineNext();

  const uint64_t seed_;
  const OptimizerFactory make_local_;
  std::unique_ptr<NloptAdapter> nlopt_;
  std::vector<double> values_;        // Of the start and of each point explored, to replay them.
  std::vector<Evaluated> shortlist_;  // Best first. While refining, the first is being refined.
  std::unique_ptr<Optimizer> local_;
  int64_t iterations_before_local_ = 0;
  bool local_is_best_ = false;
  // How the refining of the best point ended; empty before any has.
  std::string local_reason_;
  bool local_converged_ = false;
};

}  // namespace hooke
