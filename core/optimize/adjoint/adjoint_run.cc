#include "core/optimize/adjoint/adjoint_run.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace hooke {
namespace {

// A pass may leave this many checkpoints, or as many as fill this many tapes.
constexpr size_t kFewestCheckpoints = 8;
constexpr size_t kTapesOfCheckpoints = 2;

}  // namespace

struct AdjointRun::Plan {
  std::string key;
  ActivityAnalysis activity;
  ActiveTimes active_times;
};

const AdjointRun::Plan& AdjointRun::PlanFor(const System& plain, std::span<const int64_t> varied) {
  std::string key = "by";
  for (size_t k = 0; k < varied.size(); ++k) {
    if (k == 0 || varied[k] != varied[k - 1] + 1) absl::StrAppend(&key, " ", varied[k]);
    if (k + 1 == varied.size() || varied[k + 1] != varied[k] + 1)
      absl::StrAppend(&key, "-", varied[k]);
  }
  return plain.Cached<Plan>(key, [&] {
    const ActivityAnalysis activity(*plain, varied);
    return Plan{key, activity, ActiveTimes(*plain, activity)};
  });
}

bool AdjointRun::MovesTimes(const System& plain, std::span<const int64_t> varied) {
  return PlanFor(plain, varied).active_times.Any();
}

AdjointRun::AdjointRun(const System& plain, RunRequest request, std::span<const int64_t> varied,
                       Guards guards, size_t tape_bytes)
    : plain_(plain),
      request_(std::move(request)),
      tape_bytes_(tape_bytes),
      plan_(PlanFor(plain, varied)),
      reversal_{plan_.activity, guards, plan_.key + (guards == Guards::kNone ? " " : " guarded ")},
      sweep_(plain, reversal_, plan_.active_times) {}

absl::Status AdjointRun::StartPass() {
  // A stretch that is run again gets some slack, so that it is sure to fit.
  request_.recorder = &tape_.emplace(plain_, reversal_, plan_.active_times,
                                     tape_bytes_ + (target_ ? tape_bytes_ / 8 : 0));
  HOOKE_ASSIGN_OR_RETURN(driver_, Driver::Create(request_));
  if (target_) tape_->StopAt(*target_);
  if (!checkpoints_.empty()) {
    HOOKE_RETURN_IF_ERROR(driver_->Resume(checkpoints_.back().snapshot));
    tape_->Clear();
  }
  stretch_start_ = driver_->run().state().accepted;
  inherited_ = checkpoints_.size();
  stretches_ = 0;
  spacing_ = 1;
  return absl::OkStatus();
}

void AdjointRun::TurnOver() {
  const RunState& state = driver_->run().state();
  tape_->Snapshot();
  tape_->Clear();
  stretch_start_ = state.accepted;
  if (++stretches_ % spacing_ != 0) return;
  checkpoints_.push_back({state.accepted, driver_->Snapshot()});
  const size_t bytes = checkpoints_.back().snapshot.size();
  const size_t count = checkpoints_.size() - inherited_;
  if (count <= std::max(kFewestCheckpoints, kTapesOfCheckpoints * tape_bytes_ / bytes)) return;
  for (size_t k = 0; k < count / 2; ++k)
    checkpoints_[inherited_ + k] = std::move(checkpoints_[inherited_ + 2 * k + 1]);
  checkpoints_.resize(inherited_ + count / 2);
  spacing_ *= 2;
}

absl::StatusOr<AdjointRun::Status> AdjointRun::Record(const Slice& slice) {
  if (!driver_) HOOKE_RETURN_IF_ERROR(StartPass());
  HOOKE_ASSIGN_OR_RETURN(const Progress progress, driver_->Advance(Goal::End(), slice, nullptr));
  const Run& run = driver_->run();
  const bool ended = progress == Progress::kEnded;
  if (ended) cost_ = driver_->FinalCost()[0];
  reversing_ = ended || run.state().accepted == target_;
  if (reversing_) {
    sweep_.Load(*tape_, run, cost_);
  } else if (tape_->full()) {
    TurnOver();
  }
  if (tape_->broken() || (ended && target_)) return Status::kUnsuited;
  return ended ? Status::kEnded : Status::kUnfinished;
}

absl::StatusOr<AdjointRun::Status> AdjointRun::Advance(const Slice& slice) {
  do {
    if (!reversing_) {
      HOOKE_ASSIGN_OR_RETURN(const Status status, Record(slice));
      if (status != Status::kUnfinished) return status;
    } else if (sweep_.Advance(slice)) {
      if (sweep_.broken()) return Status::kUnsuited;
      if (!sweep_.finite()) return Status::kNotFinite;
      if (stretch_start_ == 0) return Status::kDone;
      target_ = stretch_start_;
      while (!checkpoints_.empty() && checkpoints_.back().accepted >= *target_)
        checkpoints_.pop_back();
      driver_.reset();
      reversing_ = false;
    }
  } while (!slice.Expired());
  return Status::kUnfinished;
}

}  // namespace hooke
