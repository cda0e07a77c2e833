#include "core/optimize/evaluate/fit_run.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/system/sensitivity.h"

namespace hooke {
namespace {

constexpr size_t kMostDerivativesHeld = 100'000'000;
constexpr size_t kMostFitWarnings = 10;
// In counting work: the steps that starting a run costs, and the states that a step's upkeep costs.
constexpr int64_t kStepsPerStart = 50;
constexpr int64_t kStatesPerStep = 10;
// The work is looked at this often, so that a run which is past its limit soon ends.
constexpr std::chrono::milliseconds kLongestAdvance(2);

}  // namespace

FitRun::FitRun(std::shared_ptr<const Model> model, std::vector<double> point, Need need,
               Extent extent)
    : model_(std::move(model)),
      fit_(*model_->objective()->fit),
      point_(std::move(point)),
      need_(need),
      extent_(extent) {
  warnings_ = model_->request().warnings;
  if (need_ != Need::kValue) result_.gradient.resize(point_.size());
}

std::string FitRun::Labelled(std::string_view message) const {
  if (fit_.by.empty()) return std::string(message);
  return absl::StrCat("for ", fit_.by, " ", Quoted(experiment().label), ", ", std::string(message));
}

void FitRun::StartExperiment() {
  const Objective& objective = *model_->objective();
  parameters_ = (*model_->request().system)->parameters;
  for (const auto& [offset, value] : experiment().parameters) parameters_[offset] = value;
  block_ = {};
  size_t first = 0;
  for (const Objective::Varied& varied : objective.varied) {
    for (int64_t k = 0; k < varied.count; ++k) {
      const size_t entry = first + (varied.each ? blocks_.size() * varied.count : 0) + k;
      parameters_[varied.offset + k] = point_[entry];
      if (varied.set_flags) parameters_[*varied.set_flags + k] = 1;
      if (need_ != Need::kValue) block_.unknowns.push_back({varied.offset + k, entry});
    }
    first += varied.count * objective.Copies(varied);
  }
  const std::span all(experiment().readings);
  readings_ =
      all.first(static_cast<size_t>(std::ceil(extent_.window * static_cast<double>(all.size()))));
  const size_t rows = readings_.size();
  if (rows * block_.unknowns.size() > kMostDerivativesHeld) {
    throw LimitExceeded(absl::StrCat("the fit has ", rows, " measurements times ",
                                     block_.unknowns.size(), " varied numbers, past the limit of ",
                                     kMostDerivativesHeld));
  }
  block_.residuals.values.resize(rows);
  block_.residuals.jacobian.resize(rows * block_.unknowns.size());
}

absl::Status FitRun::StartBatch() {
  if (first_unknown_ == 0) StartExperiment();
  RunRequest request = model_->request();
  const System* plain = request.system.get();
  request.warnings.clear();
  request.parameters = parameters_;
  directions_ = DirectionsFor(std::ssize(block_.unknowns));
  if (directions_ > 0) {
    const SensitivityLayout layout{std::ssize(parameters_), directions_};
    request.system = {request.system, &plain->Sensitive(directions_)};
    request.parameters.resize(layout.size());
    for (int64_t d = 0; d < directions_ && first_unknown_ + d < block_.unknowns.size(); ++d) {
      const Unknown& unknown = block_.unknowns[first_unknown_ + d];
      request.parameters[layout.Derivative(unknown.offset, d)] =
          DirectionLength(point_[unknown.entry]);
    }
  }
  HOOKE_ASSIGN_OR_RETURN(driver_, Driver::Create(std::move(request)));
  const Run& run = driver_->run();
  outputs_.emplace(run, "fitted outputs", [plain, &run](const System& moving) {
    if (moving->directions == 0) return moving->outputs;
    const Definition& source = run.sliding ? *plain->Sliding() : **plain;
    return WithDerivatives(source, moving->directions, source.outputs);
  });
  driver_->SampleAt(experiment().times);
  driver_->sampler().Divert([this](double t, const double* state, std::vector<double>& rows) {
    Observe(t, state, rows);
  });
  next_reading_ = 0;
  return absl::OkStatus();
}

// Anything in `signal` ends the driver's slice.
void FitRun::Observe(double time, const double* state, std::vector<double>& signal) {
  const Run& run = driver_->run();
  const Timeline& timeline = run.settings.timeline;
  size_t end = next_reading_;
  while (end < readings_.size() && timeline.Same(time, readings_[end].time)) ++end;
  Record({time, state, run.state().parameters.data(), run.literal_modes.data()}, end);
  if (end == readings_.size() || !failure_.ok() || timeline.Before(readings_[end].time, time))
    signal.push_back(time);
}

// Takes the readings before `end` from this point of the run.
void FitRun::Record(const Point& at, size_t end) {
  const SensitivityLayout layout{std::ssize(parameters_), directions_};
  const double* outputs = nullptr;
  for (; next_reading_ < end; ++next_reading_) {
    const Measurements::Reading& reading = readings_[next_reading_];
    const auto& [name, cell] = fit_.quantities[reading.quantity];
    if (cell.region == Region::kOutput && outputs == nullptr) outputs = (*outputs_)(at).data();
    const bool discrete = cell.region == Region::kParameter;
    const double* value = discrete ? at.parameters + cell.offset
                                   : (cell.region == Region::kState ? at.state : outputs) +
                                         cell.offset * (directions_ + 1);
    const double* slopes = discrete ? at.parameters + layout.Derivative(cell.offset, 0) : value + 1;
    if (failure_.ok() && !(std::isfinite(*value) && AllFinite({slopes, slopes + directions_}))) {
      failure_ = absl::AbortedError(absl::StrCat(
          "at t = ", reading.time, ": ", Quoted(name), ", which is measured there, ",
          std::isfinite(*value) ? "has no finite derivative" : "is not a finite number"));
    }
    if (first_unknown_ == 0) {
      fitted_.push_back(*value);
      block_.residuals.values[next_reading_] = (*value - reading.value) / reading.sigma;
    }
    for (int64_t d = 0; d < directions_ && first_unknown_ + d < block_.unknowns.size(); ++d) {
      const double length = DirectionLength(point_[block_.unknowns[first_unknown_ + d].entry]);
      block_.residuals.Column(first_unknown_ + d)[next_reading_] =
          slopes[d] / length / reading.sigma;
    }
  }
}

// What happens after the last measurement does not matter, so the run is not taken further.
absl::StatusOr<bool> FitRun::AdvanceBatch(const Slice& slice) {
  if (!driver_) HOOKE_RETURN_IF_ERROR(StartBatch());
  std::vector<double> signal;
  const auto deadline =
      std::min(slice.deadline, std::chrono::steady_clock::now() + kLongestAdvance);
  const absl::StatusOr<Progress> progress =
      driver_->Advance(Goal::End(), {.deadline = deadline, .max_values = 1}, &signal);
  const double work = work_ + WorkOfBatch();
  if (work > extent_.most_work) {
    // Wherever the slices fall, a run that passes its limit has this outcome and this work.
    work_ = extent_.most_work;
    return absl::AbortedError("the run takes too many steps");
  }
  if (failure_.ok() && progress.ok() && *progress == Progress::kUnfinished && signal.empty())
    return false;
  work_ = work;
  HOOKE_RETURN_IF_ERROR(failure_);
  HOOKE_RETURN_IF_ERROR(progress.status());
  const Run& run = driver_->run();
  std::vector<std::string> warnings = driver_->TakeWarnings();
  if (next_reading_ < readings_.size()) {
    const double time = readings_[next_reading_].time;
    if (!run.state().stopped || run.settings.timeline.Before(time, run.state().now))
      return run.Failure(absl::StrCat("the run does not cover the measurement at t = ", time));
    warnings.push_back(absl::StrCat("an event stops the run at t = ", run.state().now,
                                    ", so later measurements are compared with its last sample"));
    Record({run.state().now, run.state().z.data(), run.state().parameters.data(),
            run.literal_modes.data()},
           readings_.size());
    HOOKE_RETURN_IF_ERROR(failure_);
  }
  for (const std::string& warning : warnings) {
    if (first_unknown_ == 0 && warnings_.size() < kMostFitWarnings)
      warnings_.push_back(Labelled(warning));
  }
  outputs_.reset();
  driver_.reset();
  return true;
}

double FitRun::WorkOfBatch() const {
  const Run& run = driver_->run();
  return static_cast<double>(run.state().accepted + std::ssize(readings_) + kStepsPerStart) *
         static_cast<double>(run.system->states + kStatesPerStep);
}

void FitRun::AddLaggedProducts() {
  std::vector<decltype(lagged_products_)> latest(fit_.quantities.size());
  for (size_t i = 0; i < readings_.size(); ++i) {
    const double residual = block_.residuals.values[i];
    auto& before = latest[readings_[i].quantity];
    for (size_t lag = 0; lag < before.size(); ++lag)
      lagged_products_[lag] += residual * before[lag];
    std::shift_right(before.begin(), before.end(), 1);
    before[0] = residual;
  }
}

void FitRun::FinishExperiment() {
  AddLaggedProducts();
  Residuals& residuals = block_.residuals;
  result_.value += InnerProduct(residuals.values, residuals.values);
  for (size_t k = 0; k < block_.unknowns.size(); ++k)
    result_.gradient[block_.unknowns[k].entry] +=
        2 * InnerProduct(residuals.values, residuals.Column(k));
  if (need_ == Need::kResiduals) {
    double& norm = result_.residuals.data_norm;
    for (const Measurements::Reading& reading : readings_)
      norm = std::hypot(norm, reading.value / reading.sigma);
    residuals = Compressed(std::move(residuals), block_.unknowns.size());
  } else {
    block_ = {};
  }
  blocks_.push_back(std::move(block_));
  first_unknown_ = 0;
}

void FitRun::Assemble() {
  for (const double sum : lagged_products_) {
    if (sum != 0) result_.serial_correlation += std::pow(sum / result_.value, 2);
  }
  Residuals& whole = result_.residuals;
  for (const Block& block : blocks_)
    whole.values.insert(whole.values.end(), block.residuals.values.begin(),
                        block.residuals.values.end());
  whole.jacobian.resize(whole.rows() * point_.size());
  size_t row = 0;
  for (const Block& block : blocks_) {
    for (size_t k = 0; k < block.unknowns.size(); ++k)
      std::ranges::copy(block.residuals.Column(k), &whole.Column(block.unknowns[k].entry)[row]);
    row += block.residuals.rows();
  }
}

absl::StatusOr<bool> FitRun::Advance(const Slice& slice) {
  do {
    const absl::StatusOr<bool> finished = AdvanceBatch(slice);
    if (!finished.ok())
      return absl::Status(finished.status().code(),
                          Labelled(std::string(finished.status().message())));
    if (!*finished) continue;
    first_unknown_ += directions_;
    if (first_unknown_ >= block_.unknowns.size()) FinishExperiment();
    if (blocks_.size() < fit_.experiments.size()) continue;
    if (!std::isfinite(result_.value) || !AllFinite(result_.gradient))
      return absl::AbortedError("the model is so far from the data that the cost overflows");
    Assemble();
    return true;
  } while (!slice.Expired());
  return false;
}

}  // namespace hooke
