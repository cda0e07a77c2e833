#include "core/integrate/run/tolerance.h"

#include <algorithm>
#include <cmath>

namespace hooke {
namespace {

// Of a field's largest member, which the others have at least.
constexpr double kShareOfField = 1e-2;
// An oscillation is small for less than this many steps at a time.
constexpr uint8_t kStepsBeforeReview = 3;
// Steps between two reviews: the fewest, and the usual range.
constexpr int64_t kFewestBetweenReviews = 8;
constexpr int64_t kSoonestReview = 32;
constexpr int64_t kLatestReview = 1024;
// In a larger system, a pass over the entries takes a good part of the time of a step.
constexpr int64_t kMostStatesUpdatedEachStep = 1000;
constexpr int64_t kStepsBetweenUpdates = 4;
constexpr int64_t kLargestSmallSystem = 64;
// Of a state's change in a step, which bounds its error, down to a share of its value. The
// iterations of an implicit method need more room above rounding.
constexpr double kShareOfChange = 1e4;  // In units of `rtol`.
constexpr double kLeastShareOfValue = 4e-15;
constexpr double kLeastImplicitShareOfValue = 1e-12;
constexpr double kPushedShare = 1e-11;
constexpr double kRegrowthOfPushed = 3;
constexpr int64_t kRejectionsBeforeMeasuring = 3;
// Where y grows as t^k, h·y'/y at the end of the first step is k. An unstable try has no such
// power.
constexpr double kLowestPower = 0.3;
constexpr double kSteepestPower = 100;
// Closer to the time's rounding than this, a small state is on its way to 0 in a finite time.
constexpr double kRoundingsOfExtinction = 1e4;

}  // namespace

Tolerance::Tolerance(Run& run)
    : run_(run),
      scaled_(run.method.adaptive && !run.settings.atol_given),
      probes_(run),
      last_time_(run.settings.timeline.start),
      next_review_(2 * kSoonestReview) {
  if (!scaled_) return;
  entries_.resize(run.system->states);
  atols_.resize(entries_.size());
}

void Tolerance::Persist(Archive& archive) {
  bool has_fields = fields_.has_value();
  atols_hold_until_ = 0;
  archive(entries_, largest_, expected_until_, last_time_, updated_at_, reviewed_at_, next_review_,
          rejections_, review_wanted_, any_expected_, any_lost_, any_settled_, implicit_,
          has_fields);
  if (archive.restoring())
    fields_ = has_fields ? std::optional(std::vector<Field>()) : std::nullopt;
  if (has_fields) archive(*fields_);
}

void Tolerance::MeasureSizes() {
  const double* y = run_.state().z.data();
  for (size_t i = 0; i < entries_.size(); ++i) {
    entries_[i].size = std::abs(y[i]);
    entries_[i].signs |= (y[i] > 0 ? kPositive : 0) | (y[i] < 0 ? kNegative : 0);
  }
  const int64_t width = run_.system->directions + 1;
  if (!fields_) {
    fields_ = probes_.CoupledFields();
    for (const auto [first, count, stride] : *fields_) {
      // In a short array, a starting value is a size of the member's own.
      for (int64_t i = first; i < first + count * stride; i += stride) {
        for (int64_t d = 0; d < width; ++d)
          entries_[i + d].in_field = count > kLargestSmallSystem || y[i] == 0;
      }
    }
  }
  for (const auto [first, count, stride] : *fields_) {
    for (Entry* member = &entries_[first]; member < &entries_[first] + width; ++member) {
      double largest = 0;
      for (int64_t m = 0; m < count; ++m) largest = std::max(largest, member[m * stride].size);
      for (int64_t m = 0; m < count; ++m) {
        Entry& each = member[m * stride];
        if (each.in_field) each.size = std::max(each.size, kShareOfField * largest);
      }
    }
  }
  // A sensitivity is in its state's units, and need be known no better than that.
  for (size_t i = 0; width > 1 && i < entries_.size(); ++i)
    entries_[i].size = std::max(entries_[i].size, entries_[i - i % width].size);
}

void Tolerance::MeasureChanges() {
  if (run_.system.Plain()->states > kLargestSmallSystem || run_.system->contact ||
      run_.system->smoothed_norms)
    return;
  for (size_t i = 0; i < entries_.size(); i += run_.system->directions + 1) {
    Entry& entry = entries_[i];
    const double y = run_.state().z[i];
    const double change = std::abs(y - std::exchange(entry.last, y));
    // After a discontinuity, it may set off at any pace.
    const bool follows = run_.memory_valid() && !entry.in_field;
    entry.change =
        !follows ? kInfinity : std::max(change, entry.change == kInfinity ? 0 : entry.change / 2);
    if (entry.lost || run_.state().accepted == 0) continue;
    entry.moved |= change > run_.settings.rtol * std::abs(y);
    // One that leaves before its own growth could have taken it has been pushed.
    if (entry.settled && change > kPushedShare * std::abs(y) &&
        entry.regrowth < kRegrowthOfPushed) {
      entry.settled = false;
      entry.regrowth = 0;
    }
    if (entry.moved && entry.change < kLeastShareOfValue * std::abs(y))
      entry.settled = any_settled_ = true;
  }
}

absl::Status Tolerance::Update() {
  const RunState& state = run_.state();
  if (!scaled_) return absl::OkStatus();
  const bool large = std::ssize(entries_) > kMostStatesUpdatedEachStep && !any_lost_;
  const int64_t interval = std::exchange(rejections_, 0) == 0 && large ? kStepsBetweenUpdates : 1;
  if (state.accepted < updated_at_ + interval && run_.memory_valid()) return absl::OkStatus();
  updated_at_ = state.accepted;
  atols_hold_until_ = 0;
  MeasureSizes();
  MeasureChanges();
  const bool expired = any_expected_ && !run_.settings.timeline.Before(state.t, expected_until_);
  any_expected_ &= !expired;
  bool any_small = false;
  for (Entry& entry : entries_) {
    entry.scale = std::max(entry.scale, entry.size);
    largest_ = std::max(largest_, entry.size);
    if (expired) entry.expected = 0;
    if (entry.size == 0 || entry.size >= kSmallStateShare * entry.scale) {
      entry.small_steps = 0;
      entry.may_grow = false;
      entry.share = kInfinity;
      continue;
    }
    // An event may have set it far lower than any step could take it.
    const bool jumped = entry.small_steps == 0 && !run_.memory_valid();
    if (jumped && entry.size < kSmallStateShare * kSmallStateShare * entry.scale) {
      entry.share = OfScale();
      entry.may_grow = true;
    }
    if (entry.small_steps < kStepsBeforeReview)
      review_wanted_ |= ++entry.small_steps == kStepsBeforeReview;
    any_small |= entry.small_steps == kStepsBeforeReview;
    if (entry.size < entry.lost_below) entry.lost = any_lost_ = true;
  }
  review_wanted_ |= any_small && !run_.memory_valid();
  if (state.h != 0 &&
      state.accepted >= (review_wanted_ ? reviewed_at_ + kFewestBetweenReviews : next_review_)) {
    MeasureNoise(state.h);
    review_wanted_ = false;
    reviewed_at_ = state.accepted;
    next_review_ =
        state.accepted +
        (any_small ? kSoonestReview : std::clamp(state.accepted, kSoonestReview, kLatestReview));
  }
  absl::Status status = any_lost_ ? WatchLostStates() : absl::OkStatus();
  if (any_settled_) status.Update(WatchSettledStates());
  last_time_ = state.t;
  return status;
}

void Tolerance::MeasureNoise(double h) {
  const std::vector<double> noise = probes_.Noise(h);
  bool matters = false;
  for (size_t i = 0; i < entries_.size(); ++i) {
    Entry& entry = entries_[i];
    entry.noise = noise[i];
    entry.memory = kInfinity;
    matters |= entry.small_steps > 0 || noise[i] * std::abs(h) > 1e-3 * OfScale() * entry.scale;
  }
  if (implicit_ && matters) {
    const std::vector<double> damping = probes_.Damping();
    for (size_t i = 0; i < entries_.size(); ++i) entries_[i].memory = 1 / damping[i];
  }
  ReviewSmallStates(std::abs(h));
}

void Tolerance::AfterRejection(const PendingStep& tried) {
  if (!scaled_) return;
  const Step& step = tried.step;
  implicit_ = tried.implicit;
  atols_hold_until_ = 0;
  if (++rejections_ % kRejectionsBeforeMeasuring == 0) MeasureNoise(step.h);
  std::vector<size_t> leaving;
  for (size_t i = 0; i < entries_.size() && tried.finite(); ++i) {
    if (entries_[i].scale == 0 && std::abs(tried.next[i]) > entries_[i].expected)
      leaving.push_back(i);
  }
  if (leaving.empty()) return;
  const std::vector<double>& rates = probes_.At(step.end, tried.next.data());
  const auto power = [&](size_t i) { return step.h * rates[i] / tried.next[i]; };
  for (const size_t i : leaving) {
    if (!(power(i) >= kLowestPower && power(i) <= kSteepestPower)) continue;
    entries_[i].expected = std::abs(tried.next[i]);
    if (largest_ == 0) largest_ = entries_[i].expected;
    if (!std::exchange(any_expected_, true)) expected_until_ = step.end;
  }
}

const double* Tolerance::ForStep(double h) {
  // In single precision, rounding is too close to the tolerance for a state to have its own.
  if (!scaled_ || run_.system->single_precision) return nullptr;
  const double length = std::abs(h);
  const bool extinction =
      length < kRoundingsOfExtinction * run_.settings.timeline.Rounding(run_.state().t);
  if (length < atols_hold_until_ && !extinction) return atols_.data();
  double hold_until = 1e300;
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    const double usual = OfScale() * std::max(entry.scale, entry.expected);
    if (kNoiseAllowance * entry.noise * hold_until > usual)
      hold_until = usual / (kNoiseAllowance * entry.noise);
    atols_[i] =
        entry.share == kInfinity || extinction
            ? std::max(usual, kNoiseAllowance * entry.noise * std::min(length, entry.memory))
            : std::min(usual, std::max(entry.share * entry.size, 1e-3 * entry.lost_below));
    if (entry.change == kInfinity || entry.small_steps > 0 || extinction) continue;
    hold_until = 0;
    const double relative = run_.settings.rtol * std::abs(entry.last);
    const double of_change =
        std::max({kShareOfChange * run_.settings.rtol * entry.change,
                  (implicit_ ? kLeastImplicitShareOfValue : kLeastShareOfValue) * entry.scale,
                  kNoiseAllowance * entry.noise * length});
    // A step adds `relative` to it.
    if (entry.last != 0) atols_[i] = std::min(atols_[i], of_change - relative);
  }
  // Near an optimum, a cost's integrand may be nothing but the error of the states that it reads.
  for (size_t i = atols_.size() - run_.system->integrals; i < atols_.size(); ++i)
    atols_[i] = std::max(atols_[i], Absolute());
  atols_hold_until_ = length < hold_until / 2 && !extinction ? hold_until / 2 : 0;
  return atols_.data();
}

}  // namespace hooke
