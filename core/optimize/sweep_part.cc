#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/integrate/run/changes.h"
#include "core/optimize/sweep.h"
#include "core/optimize/sweeps/lane_run.h"

namespace hooke {
namespace {

// Fewer members do not repay the compiling of kernels for lanes.
constexpr int64_t kFewestMembersForLanes = 4;

std::unique_ptr<LaneRun> LanesFor(const Model& model, int64_t members) {
  try {
    return members < kFewestMembersForLanes ? nullptr : LaneRun::Create(model.request());
  } catch (const LimitExceeded&) {
    return nullptr;
  }
}

}  // namespace

SweepPart::SweepPart(std::shared_ptr<const Sweep> sweep, int64_t first, int64_t count)
    : sweep_(std::move(sweep)), first_(first), end_(first + count), next_(first) {
  const size_t width = sweep_->columns_.size();
  rows_.values.assign(count * width, kNan);
  double* row = rows_.values.data();
  for (int64_t member = first_; member < end_; ++member, row += width)
    std::ranges::transform(sweep_->axes_, row,
                           [&](const Sweep::Axis& axis) { return axis[member]; });
  if (!sweep_->cells_.empty()) lanes_ = LanesFor(*sweep_->model_, sweep_->members_);
}

SweepPart::~SweepPart() = default;

int64_t SweepPart::Grain(const Sweep& sweep) {
  const std::unique_ptr<LaneRun> lanes =
      sweep.cells_.empty() ? nullptr : LanesFor(*sweep.model_, sweep.members_);
  return lanes ? lanes->count() : 1;
}

std::span<double> SweepPart::RowOf(int64_t member) {
  const size_t width = sweep_->columns_.size();
  return {&rows_.values[(member - first_) * width], width};
}

bool SweepPart::Shares(int64_t member) {
  const double* value = RowOf(member).data();
  for (const Sweep::Axis& axis : sweep_->axes_) {
    if (*value < axis.least || *value > axis.most) return false;
    ++value;
  }
  return true;
}

// Lanes past the last member repeat it.
void SweepPart::StartBlock() {
  for (size_t k = 0; k < sweep_->axes_.size(); ++k) {
    const Sweep::Axis& axis = sweep_->axes_[k];
    int64_t member = next_;
    for (double& value : lanes_->Parameter(axis.offset))
      value = RowOf(std::min(member++, end_ - 1))[k];
    if (axis.set_flag) std::ranges::fill(lanes_->Parameter(*axis.set_flag), 1);
  }
  lanes_->Start();
  in_block_ = true;
}

void SweepPart::FinishBlock() {
  const auto count = static_cast<int32_t>(std::min<int64_t>(lanes_->count(), end_ - next_));
  for (int32_t lane = count - 1; lane >= 0; --lane) {
    if (!lanes_->Stands(lane) || !Shares(next_ + lane)) {
      singles_.push_back(next_ + lane);
      continue;
    }
    double* entry = &RowOf(next_ + lane)[sweep_->axes_.size()];
    *entry++ = lanes_->time() + 0.0;
    for (const Cell cell : sweep_->cells_) *entry++ = lanes_->At(cell, lane);
    ++in_lanes_;
  }
  next_ += count;
  in_block_ = false;
}

absl::Status SweepPart::StartMember(int64_t member) {
  const bool shares = Shares(member);
  std::shared_ptr<const Model> model = sweep_->model_;
  if (!shares) {
    HOOKE_ASSIGN_OR_RETURN(model, sweep_->OwnModel(member));
  }
  RunRequest request = model->request();
  const System& system = *request.system;
  std::erase_if(request.warnings, [&](const std::string& warning) {
    return std::ranges::count(sweep_->warnings(), warning) > 0;
  });
  request.parameters = system->parameters;
  std::vector<Change> changes;
  for (const Sweep::Axis& axis : sweep_->axes_) {
    if (shares) {
      request.parameters[axis.offset] = axis[member];
      if (axis.set_flag) request.parameters[*axis.set_flag] = 1;
    } else if (!axis.in_scene) {
      changes.push_back({axis.given.name, {axis[member]}});
    }
  }
  HOOKE_ASSIGN_OR_RETURN(const std::vector<CellValue> values,
                         ResolveChanges(*system->layout, changes));
  for (const auto& [cell, value] : values) request.parameters[cell.offset] = value;
  HOOKE_ASSIGN_OR_RETURN(driver_, Driver::Create(std::move(request)));
  return AllFinite(driver_->run().state().parameters) ? absl::OkStatus()
                                                      : CheckChanged(driver_->run());
}

// A model of a member's own may have other columns.
void SweepPart::TakeOwnSample(int64_t member, const std::vector<double>& sample) {
  const std::vector<std::string> names = driver_->sampler().Columns();
  absl::flat_hash_map<std::string, double> values;
  for (size_t k = 0; k < names.size(); ++k) values[names[k]] = sample[k];
  for (size_t c = sweep_->axes_.size(); c < sweep_->columns_.size(); ++c) {
    if (auto entry = values.extract(sweep_->columns_[c])) RowOf(member)[c] = entry.mapped();
  }
  if (sweep_->patterns_.empty() && !values.empty())
    rows_.warnings.push_back(
        {member, absl::StrCat("the table leaves out ", values.size(), " of its columns")});
}

absl::StatusOr<bool> SweepPart::AdvanceMember(int64_t member, const Slice& slice) {
  if (!driver_) HOOKE_RETURN_IF_ERROR(StartMember(member));
  HOOKE_ASSIGN_OR_RETURN(const Progress progress,
                         driver_->Advance(Goal::End(), {.deadline = slice.deadline}, nullptr));
  if (progress == Progress::kUnfinished) return false;
  const RunState& state = driver_->run().state();
  const bool shares = Shares(member);
  if (shares) driver_->sampler().Select(sweep_->cells_);
  std::vector<double> sample;
  driver_->sampler().Append(state.now, state.z.data(), sample);
  if (shares) {
    std::ranges::copy(sample, &RowOf(member)[sweep_->axes_.size()]);
  } else {
    TakeOwnSample(member, sample);
  }
  for (std::string& warning : driver_->TakeWarnings())
    rows_.warnings.push_back({member, std::move(warning)});
  return true;
}

bool SweepPart::Advance(const Slice& slice) {
  do {
    if (!singles_.empty()) {
      const int64_t member = singles_.back();
      const absl::StatusOr<bool> over = Guarded([&] { return AdvanceMember(member, slice); });
      if (over.ok() && !*over) return false;
      if (!over.ok()) rows_.failures.push_back({member, std::string(over.status().message())});
      driver_.reset();
      singles_.pop_back();
    } else if (next_ == end_) {
      return true;
    } else if (lanes_) {
      if (!in_block_) StartBlock();
      if (lanes_->Advance(slice)) FinishBlock();
    } else {
      singles_.push_back(next_++);
    }
  } while (!slice.Expired());
  return next_ == end_ && singles_.empty();
}

}  // namespace hooke
