#include "core/optimize/evaluate/search_space.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/integrate/driver/driver.h"

namespace hooke {
namespace {

// The entries of a list are like quantities, such as knots or weights, whose own sizes are chance:
// they share a unit. Only a short list of one sign may be unlike ones, such as rate constants.
constexpr size_t kLongestUnlikeList = 8;

std::vector<double> UnitsOf(std::span<const double> start) {
  const auto [least, most] = std::ranges::minmax(start);
  const bool unlike = start.size() <= kLongestUnlikeList && (least > 0 || most < 0);
  std::vector<double> units(start.size(), EuclideanNorm(start) / std::sqrt(start.size()));
  if (unlike) std::ranges::transform(start, units.begin(), [](double x) { return std::abs(x); });
  return units;
}

DataSummary SummaryOf(const Measurements& fit, size_t variables) {
  // Each quantity's weighted mean is updated as its readings come (West, 1979).
  std::vector<double> weights(fit.quantities.size());
  std::vector<double> means(fit.quantities.size());
  DataSummary data;
  for (const Measurements::Experiment& experiment : fit.experiments) {
    for (const auto& [time, q, value, sigma] : experiment.readings) {
      const double weight = 1 / (sigma * sigma);
      const double deviation = value - means[q];
      weights[q] += weight;
      means[q] += deviation * (weight / weights[q]);
      data.variation += weight * deviation * (value - means[q]);
      data.norm = std::hypot(data.norm, value / sigma);
      ++data.count;
    }
  }
  const size_t least =
      std::max(2 * variables + 2, 3 * fit.experiments.size() * fit.quantities.size());
  data.least_window = std::min(1.0, static_cast<double>(least) / static_cast<double>(data.count));
  return data;
}

}  // namespace

SearchSpace::SearchSpace(const Model& model) : model_(model) {
  const Objective& objective = *model.objective();
  for (const Objective::Varied& varied : objective.varied) {
    const auto values = (*model.request().system)->parameters.begin() + varied.offset;
    for (int64_t copy = 0; copy < objective.Copies(varied); ++copy) {
      const size_t first = given_.size();
      given_.insert(given_.end(), values, values + varied.count);
      for (int64_t member = 0; member < varied.count; ++member)
        entries_.push_back({&varied, copy, member});
      if (varied.each) {
        for (const auto& [offset, value] : objective.fit->experiments[copy].parameters) {
          const int64_t member = offset - varied.offset;
          if (member >= 0 && member < varied.count) given_[first + member] = value;
        }
      }
      AddVariables(varied, first);
    }
  }
  task_.iterations = objective.iterations;
  task_.iterations_given = objective.iterations_given;
  task_.seed = objective.search.seed;
  if (objective.fit) task_.data = SummaryOf(*objective.fit, given_.size());
}

void SearchSpace::AddVariables(const Objective::Varied& varied, size_t first) {
  std::vector<double> start(given_.begin() + static_cast<int64_t>(first), given_.end());
  for (double& value : start) value = std::clamp(value, varied.min, varied.max);
  const std::vector<double> units = UnitsOf(start);
  for (size_t k = 0; k < start.size(); ++k) {
    if (varied.log && start[k] <= 0) {
      throw BadInput({"optimize.vary"}, absl::StrCat("`log` needs a positive value, but ",
                                                     NameOf(first + k), " starts at ", start[k]));
    }
    const auto variable = [&](double value) {
      return varied.log ? std::log(std::max(value, 0.0) / start[k]) : value;
    };
    task_.start.push_back(variable(start[k]));
    task_.lower.push_back(variable(varied.min));
    task_.upper.push_back(variable(varied.max));
    task_.units.push_back(varied.log ? 1 : units[k]);
    task_.logarithmic.push_back(varied.log);
    task_.parameter.push_back(varied.offset + static_cast<int64_t>(k));
  }
  task_.group_ends.push_back(given_.size());
}

std::vector<double> SearchSpace::PointAt(std::span<const double> variables) const {
  std::vector<double> point(variables.begin(), variables.end());
  for (size_t k = 0; k < point.size(); ++k) {
    const Objective::Varied& varied = *entries_[k].varied;
    if (!varied.log) continue;
    const auto bounded = [&](double value) { return std::clamp(value, varied.min, varied.max); };
    point[k] = variables[k] <= task_.lower[k] ? varied.min
               : variables[k] >= task_.upper[k]
                   ? varied.max
                   : bounded(bounded(given_[k]) * std::exp(variables[k]));
  }
  return point;
}

void SearchSpace::ToVariables(std::span<const double> point, Evaluated& evaluation) const {
  for (size_t k = 0; k < evaluation.gradient.size(); ++k) {
    if (!entries_[k].varied->log) continue;
    evaluation.gradient[k] *= point[k];
    for (double& slope : evaluation.residuals.Column(k)) slope *= point[k];
  }
}

google::protobuf::RepeatedPtrField<v1::NamedValues> SearchSpace::Named(
    std::span<const double> values) const {
  const Objective& objective = *model_.objective();
  google::protobuf::RepeatedPtrField<v1::NamedValues> named;
  for (const Objective::Varied& varied : objective.varied) {
    for (int64_t copy = 0; copy < objective.Copies(varied); ++copy) {
      v1::NamedValues& entry = *named.Add();
      entry.set_name(varied.name);
      if (varied.each) entry.set_experiment(objective.fit->experiments[copy].label);
      entry.mutable_shape()->Add(varied.shape.begin(), varied.shape.end());
      entry.mutable_first_index()->Add(varied.first_index.begin(), varied.first_index.end());
      entry.mutable_values()->Add(values.begin(), values.begin() + varied.count);
      values = values.subspan(varied.count);
    }
  }
  return named;
}

std::string SearchSpace::NameOf(size_t entry) const {
  const auto& [varied, experiment, member] = entries_[entry];
  std::string name = Quoted(
      (*model_.request().system)->layout->NameOf({Region::kParameter, varied->offset + member}));
  if (!varied->each) return name;
  const Measurements& fit = *model_.objective()->fit;
  return absl::StrCat(name, " of ", fit.by, " ", Quoted(fit.experiments[experiment].label));
}

bool SearchSpace::AtBound(size_t entry, double value) const {
  return value <= entries_[entry].varied->min || value >= entries_[entry].varied->max;
}

}  // namespace hooke
