#include "core/optimize/optimizers/global_search.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace hooke {
namespace {

constexpr size_t kShortlisted = 5;
// Points lie well apart if they differ by this share of some variable's range.
constexpr double kWellApart = 0.05;
constexpr int64_t kLargestBatch = 200;
// Stands for a failure. It leaves NLopt room to take differences.
constexpr double kWorstValue = 1e150;

}  // namespace

GlobalSearch::GlobalSearch(SearchTask task, uint64_t seed, OptimizerFactory make_local)
    : Optimizer(std::move(task)), seed_(seed), make_local_(std::move(make_local)) {}

int64_t GlobalSearch::BatchSize() const {
  return std::min(10 * (std::ssize(wanted_) + 1), kLargestBatch);
}

void GlobalSearch::Persist(Archive& archive) {
  Optimizer::Persist(archive);
  bool refining = local_ != nullptr;
  archive(values_, shortlist_, iterations_before_local_, local_is_best_, local_reason_,
          local_converged_, refining);
  if (archive.restoring() && refining) StartLocal();
  if (refining) local_->Persist(archive);
}

void GlobalSearch::StartNlopt() {
  nlopt_ =
      std::make_unique<NloptAdapter>(task_.lower, task_.upper, Batches() * BatchSize() / 2, seed_);
  for (size_t k = 1; k < values_.size(); ++k) nlopt_->Supply(values_[k]);
}

void GlobalSearch::Supply(Evaluated evaluation) {
  if (local_) {
    local_->Supply(std::move(evaluation));
    return Refined();
  }
  const double value = evaluation.value;
  Shortlist(evaluation);
  best_ = shortlist_.front();
  Explored(std::clamp(value, -kWorstValue, kWorstValue));
}

void GlobalSearch::SupplyFailure() {
  if (!local_) return Explored(kWorstValue);
  local_->SupplyFailure();
  Refined();
}

void GlobalSearch::Shortlist(const Evaluated& evaluation) {
  const auto close = [&](const Evaluated& other) {
    for (size_t k = 0; k < other.point.size(); ++k) {
      if (std::abs(other.point[k] - evaluation.point[k]) >
          kWellApart * (task_.upper[k] - task_.lower[k]))
        return false;
    }
    return true;
  };
  const auto better = [&](const Evaluated& other) { return other.value <= evaluation.value; };
  const auto place = std::ranges::partition_point(shortlist_, better) - shortlist_.begin();
  if (std::any_of(shortlist_.begin(), shortlist_.begin() + place, close)) return;
  std::erase_if(shortlist_, close);
  shortlist_.insert(shortlist_.begin() + place, evaluation);
  shortlist_.resize(std::min(shortlist_.size(), kShortlisted));
}

void GlobalSearch::Explored(double value) {
  values_.push_back(value);
  iterations_ = std::ssize(values_) / BatchSize();
  if (iterations_ < Batches()) {
    nlopt_ ? nlopt_->Supply(value) : StartNlopt();
    return Want(nlopt_->Point());
  }
  nlopt_.reset();
  values_ = {};
  if (!best_) return StopStuck(true);
  shortlist_.insert(shortlist_.begin() + 1, {.point = task_.start});
  RefineNext();
}

void GlobalSearch::StartLocal() {
  SearchTask task = task_;
  task.start = shortlist_.front().point;
  task.iterations -= iterations_before_local_;
  for (size_t k = 0; k < task.units.size(); ++k)
    task.units[k] = kWellApart * (task.upper[k] - task.lower[k]);
  local_ = make_local_(std::move(task));
}

// Refined values come with derivatives, and so differ a little from those explored: the first
// replaces the best in any case. Later ones must be better by more than their error.
void GlobalSearch::Refined() {
  iterations_ = iterations_before_local_ + local_->iterations();
  if (const std::optional<Evaluated>& found = local_->best()) {
    const double margin = 10 * task_.accuracy * std::abs(best_->value);
    const bool first = iterations_before_local_ == Batches() && found->point == best_->point;
    local_is_best_ |= first || found->value < best_->value - margin;
    if (local_is_best_) best_ = found;
  }
  if (!local_->done()) return;
  if (std::exchange(local_is_best_, false)) {
    local_reason_ = local_->stop_reason();
    local_converged_ = local_->converged();
  }
  shortlist_.erase(shortlist_.begin());
  RefineNext();
}

void GlobalSearch::RefineNext() {
  local_.reset();
  iterations_before_local_ = iterations_;
  if (!shortlist_.empty() && iterations_ < task_.iterations) return StartLocal();
  if (local_converged_) {
    Stop(true, absl::StrCat("at the best of the optima found, ", local_reason_));
  } else if (!StopIfSpent()) {
    Stop(false, local_reason_.empty() ? "the best point found has no gradient" : local_reason_);
  }
}

}  // namespace hooke
