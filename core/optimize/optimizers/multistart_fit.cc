#include "core/optimize/optimizers/multistart_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace hooke {
namespace {

constexpr std::array<double, 4> kFirstWindows = {1.0 / 8, 1.0 / 32, 1.0 / 128, 1.0 / 1024};
// A descent on a window need only get near its optimum, and one that does not lead need only show
// whether it will.
constexpr double kWindowAccuracy = 1e-5;
constexpr int64_t kTrialIterations = 40;

constexpr int64_t kMostAttempts = 120;
constexpr int64_t kEnoughConfirmations = 4;
constexpr size_t kMostMirrored = 32;
// A variable has gone far from its guess at this Remoteness, and gets this many attempts to return.
constexpr double kRemote = 1;
constexpr size_t kReturnsEach = 6;
constexpr size_t kMostReturns = 30;
// Later attempts may do this much work, which takes a few seconds, and a multiple of the first's.
constexpr double kFreeWork = 6e7;
constexpr double kFirstAttemptsOfWork = 2;
// A wild point may be very slow to simulate, so one evaluation may do only a share of the free
// work, or a multiple of the best point's.
constexpr double kFreeWorkPerEvaluation = kFreeWork / 300;
constexpr double kBestPointsOfWork = 10;
// The floating-point operations of a factorization that count as one unit of work.
constexpr double kOperationsPerWork = 50;

// The range of the random factors, in powers of ten, for each three attempts in turn.
constexpr std::array<double, 10> kDecades = {0.5, 1, 2, 3, 1, 4, 2, 6, 3, 9};

// Fewer degrees of freedom cannot show that residuals are noise. They are then taken for it if they
// are at most this share of the data's variation.
constexpr double kFewestForNoise = 15;
constexpr double kLeftBySmallFit = 0.01;
// The 99th percentile of chi-squared with five degrees of freedom: Box and Pierce's test.
constexpr double kNoiseStatistic = 15;

}  // namespace

MultistartFit::MultistartFit(SearchTask task, OptimizerFactory make_descent)
    : RestartingOptimizer(std::move(task), std::move(make_descent)) {
  for (double window : kFirstWindows) {
    window = std::max(window, task_.data->least_window);
    if (window < (first_windows_.empty() ? 1 : first_windows_.back()))
      first_windows_.push_back(window);
  }
}

void MultistartFit::Persist(Archive& archive) {
  RestartingOptimizer::Persist(archive);
  archive(phase_, returns_, next_mirrored_, patience_, attempt_, window_, leads_, independent_,
          confirmations_, work_, first_work_, descent_notes_, best_notes_, best_converged_,
          best_reason_);
}

Extent MultistartFit::extent() const {
  if (attempt_ == 0 && best_notes_.work == 0) return {};
  const double most = std::max(kFreeWorkPerEvaluation, kBestPointsOfWork * best_notes_.work);
  return {window_, leads_ ? patience_ * most : most};
}

void MultistartFit::Charge(double work) {
  // The optimum itself may be slow to simulate, so the limit must not hold a leading descent back
  // for long.
  if (leads_ && work >= extent().most_work) patience_ *= 2;
  last_work_ = work;
  work_ += work;
}

void MultistartFit::Supply(Evaluated evaluation) {
  const std::vector<double> point = evaluation.point;
  const Notes notes{evaluation.serial_correlation, last_work_};
  work_ +=
      static_cast<double>(evaluation.residuals.jacobian.size() * point.size()) / kOperationsPerWork;
  descent_->Supply(std::move(evaluation));
  if (descent_->best()->point == point) descent_notes_ = notes;
  Review();
}

void MultistartFit::SupplyFailure() {
  descent_->SupplyFailure();
  Review();
}

double MultistartFit::Margin() const {
  const double error = 10 * task_.accuracy * task_.data->norm;
  return 1e-5 * best_->value + error * (std::sqrt(best_->value) + error);
}

double MultistartFit::Budget() const {
  return kFreeWork + (1 + kFirstAttemptsOfWork) * first_work_;
}

void MultistartFit::AdoptIfBetter() {
  const std::optional<Evaluated>& found = descent_->best();
  if (!found) return;
  double nearer = 0;
  for (size_t k = 0; phase_ == Phase::kReturning && k < units_.size(); ++k)
    nearer += Remoteness(best_->point, k) - Remoteness(found->point, k);
  // Of two points that are as good, the better answer has converged, or is more like the guess.
  const bool preferred = phase_ == Phase::kMirroring ||
                         (descent_->converged() && (!best_converged_ || nearer > kRemote / 2));
  leads_ = leads_ || !best_ || found->value < best_->value + (preferred ? 1 : -1) * Margin();
  if (!leads_) return;
  best_ = found;
  best_notes_ = descent_notes_;
}

bool MultistartFit::IsFruitless() const {
  const bool tried = window_ == 1 && descent_->iterations() >= kTrialIterations;
  if (!leads_) return tried || phase_ == Phase::kMirroring || work_ > Budget();
  // One that creeps through a poor region is taken up again at the end, if nothing better is found.
  return phase_ == Phase::kSearching && !descent_->done() &&
         descent_->iterations() >= kTrialIterations / 2 && work_ > kFreeWork / 4 &&
         best_->value > task_.data->variation / 2;
}

void MultistartFit::Review() {
  if (window_ == 1) {
    CountIterations();
    AdoptIfBetter();
  }
  if (IsFruitless()) return EndAttempt();
  if (!descent_->done()) return;
  // More measurements can only add to a window's value.
  const std::optional<Evaluated>& found = descent_->best();
  if (window_ == 1 || !found || (best_ && found->value > best_->value + Margin()))
    return EndAttempt();
  StartWindow(found->point, std::min(1.0, 2 * window_));
}

void MultistartFit::EndAttempt() {
  if (attempt_ == 0) first_work_ = work_;
  if (leads_) {
    best_converged_ = descent_->converged();
    best_reason_ = descent_->stop_reason();
    confirmations_ = 0;
  } else if (independent_ && window_ == 1 && descent_->converged() &&
             descent_->best()->value <= best_->value + Margin()) {
    ++confirmations_;
  }
  if (IterationsLeft() > 0) {
    if (++attempt_ < kMostAttempts && phase_ == Phase::kSearching && work_ <= Budget() &&
        !Satisfied())
      return StartAttempt();
    if (best_reason_.empty()) {
      phase_ = Phase::kFinishing;
      leads_ = true;
      return StartWindow(best_->point, 1);
    }
    if (best_converged_ && work_ <= Budget() && (StartReturn() || StartMirrored())) return;
  }
  if (best_converged_ || !task_.iterations_given || !StopIfSpent())
    Stop(best_converged_, best_reason_);
}

double MultistartFit::Remoteness(const std::vector<double>& point, size_t k) const {
  if (task_.logarithmic[k]) return std::abs(point[k] - task_.start[k]);
  return point[k] * task_.start[k] == 0 ? 0
                                        : std::abs(std::log(std::abs(point[k] / task_.start[k])));
}

bool MultistartFit::StartReturn() {
  std::vector<size_t> remote;
  for (size_t k = 0; k < units_.size(); ++k) {
    if (Remoteness(best_->point, k) > kRemote) remote.push_back(k);
  }
  // A first descent that was good enough has found the optimum of the guess's own valley.
  if (attempt_ == 1 || phase_ == Phase::kMirroring ||
      returns_ >= std::min(kMostReturns, kReturnsEach * remote.size()))
    return false;
  const size_t k = remote[returns_ % remote.size()];
  const size_t round = returns_++ / remote.size();
  std::vector<double> start = best_->point;
  start[k] = round < first_windows_.size()
                 ? task_.start[k]
                 : Redrawn(k, Remoteness(start, k) / std::numbers::ln10 / 2);
  phase_ = Phase::kReturning;
  leads_ = false;
  StartWindow(std::move(start),
              first_windows_.empty() ? 1 : first_windows_[round % first_windows_.size()]);
  return true;
}

bool MultistartFit::StartMirrored() {
  while (next_mirrored_ < std::min(units_.size(), kMostMirrored)) {
    const size_t k = next_mirrored_++;
    const double mirrored = -best_->point[k];
    if (mirrored * task_.start[k] <= 0 || mirrored < task_.lower[k] || mirrored > task_.upper[k])
      continue;
    std::vector<double> start = best_->point;
    start[k] = mirrored;
    phase_ = Phase::kMirroring;
    leads_ = false;
    StartWindow(std::move(start), 1);
    return true;
  }
  return false;
}

// A variable is open if its standard error is as large as itself.
std::vector<bool> MultistartFit::Undetermined() const {
  std::vector<bool> open(units_.size());
  if (best_->residuals.rows() == 0) return open;
  std::vector<size_t> free;
  for (size_t k = 0; k < open.size(); ++k) {
    if (task_.lower[k] < task_.upper[k]) free.push_back(k);
  }
  const std::vector<double> errors =
      ColumnFactors(best_->residuals, free, std::max(1e-10, 10 * task_.accuracy)).UnitErrors();
  const double deviation = std::sqrt(best_->value / static_cast<double>(task_.data->count));
  for (size_t j = 0; j < free.size(); ++j) {
    const size_t k = free[j];
    open[k] = !(deviation * errors[j] < (task_.logarithmic[k] ? 1 : SizeOf(k, best_->point)));
  }
  return open;
}

bool MultistartFit::Satisfied() const {
  if (!best_) return false;
  const DataSummary& data = *task_.data;
  const double error = 10 * task_.accuracy * data.norm;
  if (best_->value <= std::max(error * error, 1e-10 * data.variation)) return true;
  if (!best_converged_ || best_->value > data.variation / 2) return false;
  // Fitting p numbers to n measurements itself correlates the residuals, by about p/n at each lag.
  const auto n = static_cast<double>(data.count);
  const auto p = static_cast<double>(units_.size());
  const bool noise = n - p >= kFewestForNoise ? best_notes_.serial_correlation <=
                                                    kNoiseStatistic / n + 5 * (p / n) * (p / n)
                                              : best_->value <= kLeftBySmallFit * data.variation;
  return (noise || confirmations_ >= kEnoughConfirmations) &&
         std::ranges::count(Undetermined(), true) == 0;
}

void MultistartFit::StartAttempt() {
  leads_ = false;
  const int64_t windows = std::ssize(first_windows_);
  if (attempt_ <= windows) {
    independent_ = attempt_ == 1;
    return StartWindow(task_.start, first_windows_[attempt_ - 1]);
  }

  // In turn: the best point with its undetermined variables drawn anew, all of them drawn anew, and
  // the best point with about half of them drawn anew.
  const int64_t turn = attempt_ - windows - 1;
  std::vector<bool> drawn(units_.size(), true);
  if (best_ && turn % 3 != 1) {
    drawn = turn % 3 == 0 ? Undetermined() : std::vector<bool>(drawn.size());
    if (std::ranges::count(drawn, true) == 0) {
      const auto surely =
          static_cast<size_t>(Random(-attempt_, -1) * static_cast<double>(drawn.size()));
      for (size_t k = 0; k < drawn.size(); ++k) {
        drawn[k] = task_.parameter[k] == task_.parameter[surely] ||
                   Random(-attempt_, task_.parameter[k]) < 1.0 / 3;
      }
    }
  }
  independent_ = std::ranges::count(drawn, false) == 0;
  const double decades = kDecades.at(turn / 3 % kDecades.size());
  std::vector<double> start(drawn.size());
  for (size_t k = 0; k < start.size(); ++k)
    start[k] = drawn[k] ? Redrawn(k, decades) : best_->point[k];
  const auto choice =
      static_cast<int64_t>(Random(-attempt_, -2) * static_cast<double>(2 * windows));
  StartWindow(std::move(start), choice < windows ? first_windows_[choice] : 1);
}

double MultistartFit::Redrawn(size_t k, double decades) const {
  const auto random = [&](int64_t use) { return Random(attempt_, 2 * task_.parameter[k] + use); };
  const double guess = task_.start[k];
  const double lower = task_.lower[k];
  const double upper = task_.upper[k];
  if (std::isfinite(upper - lower) && attempt_ % 2 == 0) return std::lerp(lower, upper, random(0));
  const double exponent = std::numbers::ln10 * decades * (2 * random(0) - 1);
  const bool negative = upper <= 0 || (lower < 0 && random(1) < 0.5);
  const double base = guess != 0 ? guess : (negative ? -1 : 1) * units_[k];
  const double value = task_.logarithmic[k] ? guess + exponent : base * std::exp(exponent);
  const double bounded = std::clamp(value, lower, upper);
  return bounded == value ? value : std::lerp(guess, bounded, random(1));
}

void MultistartFit::StartWindow(std::vector<double> start, double window) {
  window_ = window;
  StartDescent(std::move(start), window == 1 ? IterationsLeft() : kTrialIterations,
               window == 1 ? task_.accuracy : std::max(task_.accuracy, kWindowAccuracy));
}

}  // namespace hooke
