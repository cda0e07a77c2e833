#include "core/optimize/evaluate/fit_report.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace hooke {
namespace {

constexpr size_t kMostNamesListed = 12;
// A fit explains almost nothing if it explains less than this share of the data's variation.
constexpr double kLeastExplained = 0.1;
// A number has no effect if changing it by its own size moves the residuals by this share of them.
constexpr double kLeastEffect = 1e-4;

std::string NamesInWords(std::vector<std::string> names) {
  if (names.size() > kMostNamesListed) {
    names[kMostNamesListed - 1] = absl::StrCat(names.size() - kMostNamesListed + 1, " more");
    names.resize(kMostNamesListed);
  }
  if (names.size() == 1) return names[0];
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), " and ", names.back());
}

void AddSeries(const Measurements& fit, std::span<const double> fitted, v1::Optimum& report) {
  auto value = fitted.begin();
  for (const Measurements::Experiment& experiment : fit.experiments) {
    std::vector<v1::FittedSeries> all(fit.quantities.size());
    for (const Measurements::Reading& reading : experiment.readings) {
      v1::FittedSeries& series = all[reading.quantity];
      series.add_times(reading.time);
      series.add_measured(reading.value);
      series.add_fitted(*value++);
      if (fit.weighted) series.add_sigma(reading.sigma);
    }
    for (size_t q = 0; q < all.size(); ++q) {
      all[q].set_name(fit.quantities[q].name);
      all[q].set_experiment(experiment.label);
      if (!all[q].times().empty()) *report.add_series() = std::move(all[q]);
    }
  }
}

void AddGivenValues(const Measurements& fit, v1::Optimum& report) {
  for (const Measurements::Experiment& experiment : fit.experiments) {
    for (const auto& [name, value] : experiment.given) {
      v1::NamedValues& entry = *report.add_from_data();
      entry.set_name(name);
      entry.add_values(value);
      entry.set_experiment(experiment.label);
    }
  }
}

// The roots of the diagonal of s^2 (J'J)^-1, where s^2 is the cost for each degree of freedom.
std::vector<double> StandardErrors(const SearchSpace& space, std::span<const double> point,
                                   FitRun& run, double accuracy, v1::Optimum& report) {
  std::vector<size_t> columns;
  std::vector<std::string> idle;
  const double least_effect = std::max(kLeastEffect * std::sqrt(run.result().value),
                                       0.1 * accuracy * space.task().data->norm);
  for (size_t k = 0; k < point.size(); ++k) {
    if (space.task().lower[k] == space.task().upper[k]) continue;
    const double size =
        std::max(std::abs(point[k]), space.given()[k] == 0 ? 1 : std::abs(space.given()[k]));
    if (size * EuclideanNorm(run.result().residuals.Column(k)) > least_effect) {
      columns.push_back(k);
    } else {
      idle.push_back(space.NameOf(k));
    }
  }
  const ColumnFactors factors(run.result().residuals, columns, std::max(1e-10, 10 * accuracy));
  const int64_t freedom = std::ssize(run.fitted()) - factors.rank();
  const double deviation =
      freedom > 0 ? std::sqrt(run.result().value / static_cast<double>(freedom)) : kNan;
  const std::vector<double> unit_errors = factors.UnitErrors();
  std::vector<double> errors(point.size(), kNan);
  std::vector<std::string> unknown;
  std::vector<std::string> held;
  for (size_t j = 0; j < columns.size(); ++j) {
    const size_t k = columns[j];
    errors[k] = deviation * unit_errors[j];
    if (!std::isfinite(unit_errors[j])) {
      unknown.push_back(space.NameOf(k));
    } else if (space.AtBound(k, point[k])) {
      held.push_back(space.NameOf(k));
    }
  }
  if (unknown.size() == 1) idle.push_back(std::exchange(unknown, {})[0]);
  if (!idle.empty()) {
    report.add_warnings(absl::StrCat("the fit ends on a plateau: the data does not determine ",
                                     NamesInWords(idle), ", which ",
                                     idle.size() == 1 ? "has" : "have", " no effect on it here"));
    report.set_stop_reason(absl::StrCat("it has stalled on a plateau, where changing ",
                                        NamesInWords(idle),
                                        " has no effect; try another guess, or bounds"));
  }
  if (!unknown.empty()) {
    report.add_warnings(
        absl::StrCat("the data cannot tell ", NamesInWords(unknown),
                     " apart: other values fit as well, so they have no standard errors"));
  }
  if (!held.empty()) {
    report.add_warnings(absl::StrCat("the fit ends on a bound of ", NamesInWords(held),
                                     ", which the standard errors do not allow for"));
  }
  if (freedom <= 0)
    report.add_warnings("standard errors need more measurements than there are fitted numbers");
  return errors;
}

// Compares the cost with that of the data's mean, as the coefficient of determination does.
void WarnIfUnexplained(const DataSummary& data, size_t variables, double cost, double accuracy,
                       v1::Optimum& report) {
  const double explained = 1 - cost / data.variation;
  const double error = 10 * accuracy * data.norm;
  if (data.count <= static_cast<int64_t>(variables) || cost <= error * error ||
      explained >= kLeastExplained)
    return;
  const std::string finding = absl::StrCat(
      "the fit explains almost nothing: ",
      explained >= 0.005
          ? absl::StrCat("only ", std::round(100 * explained), "% of the data's variation")
          : "it is no nearer to the data than the data's mean is");
  report.add_warnings(finding +
                      "; check the model, the columns and their units, or try other guesses");
  report.set_stop_reason(finding);
}

}  // namespace

v1::Optimum ReportFit(const Measurements& fit, const SearchSpace& space,
                      std::span<const double> point, FitRun& run, double accuracy) {
  v1::Optimum report;
  AddSeries(fit, run.fitted(), report);
  AddGivenValues(fit, report);
  std::vector<double> errors(point.size(), kNan);
  if (run.result().residuals.rows() > 0) {
    errors = StandardErrors(space, point, run, accuracy, report);
  } else {
    report.add_warnings(
        absl::StrCat("standard errors need derivatives at the best point, by at most ",
                     kMostFittedValues, " numbers"));
  }
  WarnIfUnexplained(*space.task().data, point.size(), run.result().value, accuracy, report);
  *report.mutable_standard_errors() = space.Named(errors);
  return report;
}

}  // namespace hooke
