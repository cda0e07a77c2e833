#include "core/model/objective/measurements.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/integrate/run/clock.h"
#include "core/model/language/expression.h"
#include "core/model/objective/data_columns.h"
#include "core/model/objective/objective.h"

namespace hooke {
namespace {

class MeasurementReader {
  using Match = ColumnMatch;

 public:
  MeasurementReader(Tracer& tracer, const v1::Fit& fit, const Objective& objective)
      : tracer_(tracer),
        fit_(fit),
        objective_(objective),
        series_(tracer.data.Of("optimize.fit")),
        columns_(series_.file),
        matches_(MatchWithModel(fit, series_, *tracer.definition.layout)) {
    const std::vector<double> settings = tracer.Run(tracer.definition.settings);
    until_ = settings[kUntil];
    timeline_ = {.start = settings[kStart], .direction = until_ < settings[kStart] ? -1.0 : 1.0};
    if (!fit.by().empty()) by_ = columns_.Find(fit.by(), "optimize.fit.by");
    result_.by = by_ ? fit.data(*by_).name() : "";
    result_.weighted = !fit.sigma().empty();
  }

  Measurements Read() {
    GroupRows();
    for (const Match& match : matches_) {
      if (!match.is_parameter && match.column != by_) AddReadings(match);
    }
    if (std::ranges::all_of(result_.experiments,
                            [](const auto& e) { return e.readings.empty(); })) {
      throw BadInput(
          {"optimize.fit"},
          absl::StrCat("the data has no values of a state or an output; ", columns_.Headings(),
                       ". Say which column holds what, as in `columns: {x: Position}`"));
    }
    CheckSigmaNames();
    for (const Match& match : matches_) {
      if (match.is_parameter) AddParameter(match);
    }
    WarnOfWhatIsLeftOut();
    std::erase_if(result_.experiments, [](const auto& each) { return each.readings.empty(); });
    for (Measurements::Experiment& experiment : result_.experiments) {
      std::ranges::stable_sort(experiment.readings, {}, [&](const Measurements::Reading& reading) {
        return timeline_.direction * reading.time;
      });
      for (const Measurements::Reading& reading : experiment.readings) {
        if (experiment.times.empty() || experiment.times.back() != reading.time)
          experiment.times.push_back(reading.time);
      }
    }
    return std::move(result_);
  }

 private:
  void GroupRows() {
    absl::flat_hash_map<std::string, int> numbers;
    for (int row = 0; row < columns_.rows(); ++row) {
      const std::string label = by_ ? columns_.Label(*by_, row) : "";
      if (by_ && label.empty()) {
        experiment_of_.push_back(-1);
        continue;
      }
      const auto [entry, added] = numbers.try_emplace(label, numbers.size());
      if (added) result_.experiments.push_back({.label = label});
      experiment_of_.push_back(entry->second);
    }
    WarnOfSimilarLabels();
  }

  void WarnOfSimilarLabels() {
    absl::flat_hash_map<std::string, std::string> spellings;
    for (const Measurements::Experiment& experiment : result_.experiments) {
      std::string plain = absl::AsciiStrToLower(experiment.label);
      if (plain.ends_with('.')) plain.pop_back();
      const auto [first, added] = spellings.try_emplace(plain, experiment.label);
      if (added) continue;
      tracer_.warnings.push_back(
          absl::StrCat(Quoted(first->second), " and ", Quoted(experiment.label),
                       " are two experiments; if they are one, spell it alike"));
      return;
    }
  }

  Measurements::Experiment& ExperimentOf(int row) {
    if (experiment_of_[row] < 0) {
      throw BadInput(
          columns_.PlaceOf(by_.value_or(0), row),
          absl::StrCat("this row has no ", Quoted(result_.by), ", so it belongs to no experiment"));
    }
    return result_.experiments[experiment_of_[row]];
  }

  void AddReadings(const Match& match) {
    auto& quantities = result_.quantities;
    const size_t quantity =
        std::ranges::find(quantities, match.name, &Measurements::Quantity::name) -
        quantities.begin();
    if (quantity == quantities.size()) quantities.push_back({match.name, match.selection.cells[0]});
    const auto& values = columns_.Numbers(match.column);
    const std::vector<double> sigmas = SigmasOf(match);
    if (std::ranges::all_of(values, [](double value) { return std::isnan(value); })) {
      tracer_.warnings.push_back(absl::StrCat(
          "the data's column ", Quoted(fit_.data(match.column).name()), " has no values"));
    }
    for (int row = 0; row < columns_.rows(); ++row) {
      if (std::isnan(values[row])) continue;
      const double time = series_.arguments[row];
      if (std::isnan(time)) {
        ++untimed_;
        continue;
      }
      if (timeline_.Before(time, timeline_.start) || timeline_.Before(until_, time)) {
        throw BadInput(
            columns_.PlaceOf(series_.argument, row),
            absl::StrCat("the time ", ExactText(time), " is outside the run, from ",
                         ExactText(timeline_.start), " to ", ExactText(until_), "; change `time.",
                         timeline_.Before(until_, time) ? "until`" : "start`"));
      }
      if (!(sigmas[row] > 0 && std::isfinite(sigmas[row]))) {
        throw BadInput(columns_.PlaceOf(match.column, row),
                       absl::StrCat("the `sigma` of ", Quoted(match.name), " is ", sigmas[row],
                                    " in this row, but must be finite and positive",
                                    std::isnan(sigmas[row]) ? "; is a cell that it reads empty?"
                                                            : "; add a constant to it"));
      }
      ExperimentOf(row).readings.push_back({time, quantity, values[row], sigmas[row]});
    }
  }

  // The names by which `sigma` reads a row. Those listed later hide those before.
  Scope RowScope(const Match& own) {
    Scope scope{.loops = {{0, 0, columns_.rows() - 1}}};
    const auto add = [&](const std::string& name, int column) {
      using Values = std::span<const double>;
      const Values values = column == series_.argument
                                ? Values(series_.arguments)
                                : Values(columns_[column].values().data(), columns_.rows());
      Array& cells = cells_[column];
      if (cells == nullptr) cells = tracer_.graph().NewConstant({values.begin(), values.end()});
      scope.locals.emplace_back(name, Load(cells, tracer_.graph().Index(0)));
    };
    const auto add_if_free = [&](const std::string& name, int column) {
      if (tracer_.Find(name) == nullptr) add(name, column);
    };
    add_if_free("measured", own.column);
    for (const bool bare : {false, true}) {  // A heading with a unit gives way to one without.
      for (const bool as_written : {false, true}) {
        for (int c = 0; c < columns_.columns(); ++c) {
          const auto& [name, unit] = columns_.heading(c);
          if (unit.empty() == bare) add_if_free(as_written ? name : absl::AsciiStrToLower(name), c);
        }
      }
    }
    for (const Match& match : matches_) {
      if (!match.is_parameter) add(match.name, match.column);
    }
    add(own.name, own.column);
    add("t", series_.argument);
    return scope;
  }

  std::vector<double> SigmasOf(const Match& match) {
    const auto& list = fit_.sigma();
    auto sigma = std::ranges::find(list, match.name, &v1::Sigma::name);
    if (sigma == list.end()) sigma = std::ranges::find(list, "", &v1::Sigma::name);
    if (sigma == list.end() || columns_.rows() == 0) return std::vector<double>(columns_.rows(), 1);
    const std::string field = absl::StrCat("optimize.fit.sigma[", sigma - list.begin(), "].value");
    const Scope scope = RowScope(match);
    const Expr value = EvaluateField(tracer_, field, sigma->value(), std::nullopt, scope);
    if ((value.sources() & kFromMotion) != 0) {
      throw BadInput({field},
                     "`sigma` can read parameters and the data's columns, but no state or "
                     "output that is not measured");
    }
    const Array result = tracer_.graph().NewArray(columns_.rows());
    const std::vector<Statement> statements = {
        {scope.loops, {{result, tracer_.graph().Index(0), value}}}};
    for (const ParameterBlock* block : tracer_.ParametersIn(statements)) {
      if (VariedIn(block->offset, block->count) == nullptr) continue;
      throw BadInput({field}, absl::StrCat("`sigma` cannot read ", Quoted(block->group.name),
                                           ", which is varied"));
    }
    for (const Array read : ReadsOf(statements[0])) {
      for (const auto& [column, cells] : cells_) {
        if (cells == read && column != series_.argument) columns_.Numbers(column);
      }
    }
    return tracer_.Run(tracer_.Assemble(result, statements));
  }

  void CheckSigmaNames() const {
    std::vector<std::string> known;
    known.reserve(result_.quantities.size());
    for (const Measurements::Quantity& quantity : result_.quantities)
      known.push_back(quantity.name);
    for (int k = 0; k < fit_.sigma_size(); ++k) {
      const std::string& name = fit_.sigma(k).name();
      if (name.empty() || std::ranges::count(known, name) > 0) continue;
      throw BadInput(
          {absl::StrCat("optimize.fit.sigma[", k, "].name")},
          absl::StrCat("the data does not measure ", Quoted(name), Suggestion(name, known)));
    }
  }

  const Objective::Varied* VariedIn(int64_t offset, int64_t count) const {
    for (const Objective::Varied& varied : objective_.varied) {
      if (varied.offset < offset + count && offset < varied.offset + varied.count) return &varied;
    }
    return nullptr;
  }

  void AddParameter(const Match& match) {
    const std::string heading = Quoted(fit_.data(match.column).name());
    if (!by_ && !match.mapped) {
      tracer_.warnings.push_back(absl::StrCat("the data's column ", heading, " does not set ",
                                              Quoted(match.name), ", since the fit has no `by`"));
      return;
    }
    const Group& group = *match.selection.group;
    const int64_t offset = match.selection.cells[0].offset;
    const Objective::Varied* varied = VariedIn(offset, 1);
    if (!group.fixed_because.empty() || (varied != nullptr && !varied->each)) {
      throw BadInput(
          {"optimize.fit"},
          absl::StrCat("the data's column ", heading, " cannot set ", Quoted(match.name),
                       ", because ",
                       varied != nullptr ? "it is varied without `each`" : group.fixed_because));
    }
    const auto& values = columns_.Numbers(match.column);
    std::vector<double> given(result_.experiments.size(), kNan);
    for (int row = 0; row < columns_.rows(); ++row) {
      if (std::isnan(values[row])) continue;
      Measurements::Experiment& experiment = ExperimentOf(row);
      const double before = std::exchange(given[experiment_of_[row]], values[row]);
      if (before == values[row]) continue;
      if (!std::isnan(before)) {
        throw BadInput(
            columns_.PlaceOf(match.column, row),
            absl::StrCat(heading, " is ", ExactText(values[row]), " here and ", ExactText(before),
                         " in an earlier row, but a parameter has one value in each experiment"));
      }
      experiment.parameters.emplace_back(offset, values[row]);
      experiment.given.emplace_back(match.name, values[row]);
      if (group.set_flags)
        experiment.parameters.emplace_back(*group.set_flags + match.selection.first_member, 1);
    }
    const auto missing = std::ranges::find_if(given, [](double x) { return std::isnan(x); });
    if (missing == given.end()) return;
    tracer_.warnings.push_back(
        absl::StrCat("the data gives no ", heading, " for ", result_.by, " ",
                     Quoted(result_.experiments[missing - given.begin()].label),
                     ", which keeps the scene's value"));
  }

  void WarnOfWhatIsLeftOut() {
    if (untimed_ > 0)
      tracer_.warnings.push_back(
          absl::StrCat("the fit leaves out measurements that have no time: ", untimed_));
    for (int c = 0; c < fit_.data_size(); ++c) {
      const std::string& heading = fit_.data(c).name();
      const std::string stem = heading.substr(0, heading.find_first_of(" (/"));
      if (stem == heading || c == series_.argument ||
          std::ranges::count(matches_, c, &Match::column) > 0 ||
          std::ranges::count(matches_, stem, &Match::name) > 0 ||
          !tracer_.definition.layout->Find(stem)) {
        continue;
      }
      tracer_.warnings.push_back(absl::StrCat("the fit leaves out the column ", Quoted(heading),
                                              "; if it holds ", Quoted(stem),
                                              ", say so under `columns`"));
    }
  }

  Tracer& tracer_;
  const v1::Fit& fit_;
  const Objective& objective_;
  const DataSeries& series_;
  const DataFile& columns_;
  const std::vector<Match> matches_;
  Timeline timeline_;
  double until_ = 0;
  std::optional<int> by_;
  std::vector<int> experiment_of_;  // Of each row; -1 for none.
  std::map<int, Array> cells_;      // Of each column that `sigma` may read.
  int64_t untimed_ = 0;
  Measurements result_;
};

}  // namespace

double LatestTime(const Tracer& tracer) {
  double latest = kNan;
  for (const double time : tracer.data.Of("optimize.fit").arguments)
    latest = std::fmax(latest, time);
  if (std::isnan(latest)) throw BadInput({"optimize.fit.data"}, "no row of the data has a time");
  return latest;
}

Measurements ReadMeasurements(Tracer& tracer, const v1::Fit& fit, const Objective& objective) {
  return MeasurementReader(tracer, fit, objective).Read();
}

}  // namespace hooke
