#include "core/optimize/run_check.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/integrate/driver/driver.h"

namespace hooke {
namespace {

// The reference's tolerances and fixed step, as shares of the run's.
constexpr double kFinerTolerances = 1e-3;
constexpr double kFinerStep = 0.25;
constexpr double kTightestRtol = 1e-14;
// A run that is nearly that tight already is compared with a looser one, which overstates its
// error.
constexpr double kLooserTolerances = 10;
// No digit holds once the error is this share of a column's size.
constexpr double kLostShare = 0.1;
constexpr int kMostDigits = 15;
// A jump this near a sample, as a share of the time to the next one, may fall on either side of it.
constexpr double kJumpReach = 0.02;

// Equal infinities, and two NaNs, do not differ.
double Difference(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : kInfinity;
}

double FiniteSize(double value) { return std::isfinite(value) ? std::abs(value) : 0; }

// Whether the reference jumps between the sample and one side of it, and `value` is on that side.
bool AcrossJump(double value, double at, double side, double other_side) {
  return Difference(at, side) > 10 * Difference(at, other_side) &&
         Difference(value, side) < 0.1 * Difference(value, at);
}

}  // namespace

RunChecker::RunChecker(std::unique_ptr<Driver> reference, std::vector<std::string> names)
    : reference_(std::move(reference)),
      names_(std::move(names)),
      columns_(names_.size()),
      rounding_scales_(reference_->run().system, "rounding scale of outputs",
                       std::function<Function()>(
                           [this] { return RoundingScaleOf(reference_->run().system->outputs); })) {
  const Definition& system = *reference_->run().system;
  for (const Group& group : system.layout->columns) {
    group_of_.resize(group_of_.size() + group.size() * group.quantities.size(),
                     group_sizes_.size());
    group_sizes_.push_back(0);
  }
  term_sizes_.resize(ResultSize(system.outputs));
  // The reference gives every column, so that the sizes of whole groups are known.
  absl::flat_hash_map<std::string, Column> all;
  system.layout->ForEachColumn([&](Cell cell, const auto& name) {
    const size_t k = all.size();
    all.emplace(name(), Column{.position = k + 1, .cell = cell, .group = group_of_[k]});
  });
  for (size_t c = 1; c < names_.size(); ++c) columns_[c] = all.at(names_[c]);
}

RunChecker::~RunChecker() = default;

absl::StatusOr<std::unique_ptr<RunChecker>> RunChecker::Start(const v1::Scene& scene,
                                                              const Model& model,
                                                              std::vector<std::string> columns,
                                                              const Limits& limits) {
  return Guarded([&]() -> absl::StatusOr<std::unique_ptr<RunChecker>> {
    RunRequest request = model.request();
    HOOKE_ASSIGN_OR_RETURN(std::unique_ptr<Driver> reference, Driver::Create(request));
    const double rtol = reference->run().settings.rtol;
    if ((*request.system)->single_precision) {
      v1::Scene exact = scene;
      exact.mutable_integrator()->clear_precision();
      HOOKE_ASSIGN_OR_RETURN(const auto in_doubles, Model::Build(exact, limits));
      request = in_doubles->request();
    }
    const Method method = request.method;
    request.locate_switches = true;
    request.refinement =
        method.adaptive ? std::max(kFinerTolerances, kTightestRtol / rtol) : kFinerStep;
    if (method.adaptive && request.refinement > 1 / kLooserTolerances)
      request.refinement = kLooserTolerances;
    HOOKE_ASSIGN_OR_RETURN(reference, Driver::Create(std::move(request)));

    std::unique_ptr<RunChecker> checker(new RunChecker(std::move(reference), std::move(columns)));
    if (method.adaptive) {
      checker->how_ = absl::StrFormat("at rtol %g", checker->reference_->run().settings.rtol);
    } else {
      checker->how_ = "with a quarter of the step";
      // Richardson: errors C h^p and C (h/4)^p differ by (1 - 4^-p) of the first.
      checker->error_factor_ = 1 / (1 - std::pow(kFinerStep, method.order));
    }
    return checker;
  });
}

void RunChecker::Add(std::span<const double> rows, bool ended) {
  if (failure_.ok()) waiting_.insert(waiting_.end(), rows.begin(), rows.end());
  ended_ = ended;
}

absl::StatusOr<bool> RunChecker::Advance(const Slice& slice) {
  // A row waits for the next one, which says how far the reference may look past it.
  while (failure_.ok() && waiting_.size() >= (ended_ ? 1 : 2) * columns_.size()) {
    const absl::StatusOr<bool> probed = Guarded([&] { return Probe(slice); });
    if (absl::IsAborted(probed.status())) {
      failure_ = probed.status();
      break;
    }
    if (!probed.value_or(false)) return probed;
    CompareRow();
    if (slice.Expired()) return false;
  }
  return true;
}

absl::StatusOr<bool> RunChecker::Probe(const Slice& slice) {
  const Timeline& timeline = reference_->run().settings.timeline;
  const double until = *reference_->run().settings.until;
  const double time = waiting_[0];
  const bool last = waiting_.size() == columns_.size();
  const double gap_before = time - last_time_.value_or(time);
  const double gap_after = last ? gap_before : waiting_[columns_.size()] - time;
  const std::array<double, 3> times = {time - kJumpReach * gap_before, time,
                                       time + kJumpReach * gap_after};
  // Where an event has stopped the run, its last row belongs with the reference's own end.
  const bool stopped = last && timeline.Before(time, until);
  while (probes_.size() < times.size()) {
    const double target = times.at(probes_.size());
    const bool past_end = timeline.Before(until, target);
    const Goal goal = stopped ? Goal::End() : past_end ? Goal::Time(target) : Goal::Pace(target);
    const absl::StatusOr<Progress> progress = reference_->Advance(goal, slice, nullptr);
    // The model need not hold past its end.
    if (!progress.ok() && !(past_end && absl::IsAborted(progress.status())))
      return progress.status();
    if (progress.ok() && *progress == Progress::kUnfinished) return false;
    reference_->AppendSample(probes_.emplace_back());
  }
  if (term_sizes_.empty()) return true;
  const Run& run = reference_->run();
  const std::vector<double>& scales =
      rounding_scales_({reference_->time(), reference_->state().data(),
                        run.state().parameters.data(), run.literal_modes.data()});
  for (size_t k = 0; k < scales.size(); ++k) term_sizes_[k] = std::max(term_sizes_[k], scales[k]);
  return true;
}

void RunChecker::CompareRow() {
  const double time = waiting_[0];
  const std::vector<double>& truth = probes_[1];
  for (size_t k = 0; k < group_of_.size(); ++k)
    group_sizes_[group_of_[k]] = std::max(group_sizes_[group_of_[k]], FiniteSize(truth[k + 1]));
  for (size_t c = 0; c < columns_.size(); ++c) {
    Column& column = columns_[c];
    const double value = waiting_[c];
    const double before = probes_[0][column.position];
    const double at = truth[column.position];
    const double after = probes_[2][column.position];
    if (!last_time_) column.first = at;
    // The size of `t` is the time that has passed.
    const double origin = c == 0 ? column.first : 0;
    column.size = std::max(column.size, FiniteSize(value - origin));
    column.true_size = std::max(column.true_size, FiniteSize(at - origin));
    if (!AcrossJump(value, at, before, after) && !AcrossJump(value, at, after, before))
      column.error = std::max(column.error, error_factor_ * Difference(value, at));
    // A column that starts from 0 has large errors for its size at first, which it then outgrows.
    if (column.error <= kLostShare * column.true_size) {
      column.lost_time.reset();
    } else if (!column.lost_time) {
      column.lost_time = reference_->run().settings.timeline.Earlier(time, truth[0]);
    }
  }
  last_time_ = time;
  waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(columns_));
  probes_.clear();
}

// It starts at 0. A state then stays within the rounding of its own body or array. An output stays
// within the rounding of its terms, or is small beside them and shrinks with the run's error, as a
// drift of energy does. Unrelated columns have no say, since their units are their own.
bool RunChecker::IsZero(const Column& column) const {
  const bool output = column.cell.region == Region::kOutput;
  const double scale = output ? term_sizes_[column.cell.offset] : group_sizes_[column.group];
  const double rounding = 1e-13 * scale;
  return std::abs(column.first) <= rounding && column.error < kInfinity &&
         (std::max(column.size, column.true_size) <= rounding ||
          (output && column.size <= 1e-3 * scale && column.true_size <= column.size / 2));
}

v1::RunCheck RunChecker::Result() const {
  const Timeline& timeline = reference_->run().settings.timeline;
  v1::RunCheck check;
  std::optional<size_t> zero;  // The largest column that counts as 0.
  for (size_t c = 0; c < columns_.size(); ++c) {
    const Column& column = columns_[c];
    if (column.error == 0) continue;
    if (c > 0 && column.lost_time && IsZero(column)) {
      if (!zero || column.size > columns_[*zero].size) zero = c;
      continue;
    }
    const double error = column.error / column.true_size;
    const bool worst =
        check.has_lost_time()
            ? column.lost_time && timeline.Before(*column.lost_time, check.lost_time())
            : column.lost_time || error > check.error();
    if (!worst) continue;
    check.set_column(names_[c]);
    check.set_error(error);
    if (column.lost_time) check.set_lost_time(*column.lost_time);
  }

  if (check.has_lost_time()) {
    check.set_summary(absl::StrFormat(
        "no digit of %s holds from t = %.9g on, judging by a run %s; the motion may be chaotic, or "
        "need %s",
        Quoted(check.column()), check.lost_time(), how_,
        reference_->run().method.adaptive ? "tighter tolerances" : "a shorter step"));
    return check;
  }
  if (!failure_.ok()) {
    check.set_error(kInfinity);
    check.set_lost_time(reference_->time());
    check.set_summary(absl::StrCat("the samples cannot be trusted, since a run ", how_, " fails ",
                                   std::string(failure_.message())));
    return check;
  }
  check.set_passed(true);
  check.set_digits(
      static_cast<int>(std::clamp<double>(-std::log10(check.error()), 1, kMostDigits)));
  std::string summary =
      absl::StrCat(check.digits(), check.digits() == 1 ? " digit holds" : " digits hold",
                   ", judging by a run ", how_);
  if (check.error() > 0)
    absl::StrAppendFormat(&summary, "; %s differs most, by %.2g of its largest size",
                          Quoted(check.column()), check.error());
  if (zero)
    absl::StrAppendFormat(&summary, "; %s is 0 to within %.2g", Quoted(names_[*zero]),
                          columns_[*zero].size);
  check.set_summary(summary);
  return check;
}

}  // namespace hooke
