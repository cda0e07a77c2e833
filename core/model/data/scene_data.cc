#include "core/model/data/scene_data.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/model/data/calendar.h"

namespace hooke {
namespace {

using Mapping = google::protobuf::RepeatedPtrField<v1::Assignment>;

// Data that begins more than this many of its own spans from 0 was not timed from there.
constexpr double kMostSpansFromZero = 5;

// The columns that hold data and do not count the rows.
std::vector<int> Candidates(const DataFile& file) {
  std::vector<int> columns;
  for (int c = 0; c < file.columns(); ++c) {
    if (file.HoldsData(c) && !file.IsRowIndex(c)) columns.push_back(c);
  }
  return columns;
}

// The columns of a table's argument and of its value.
std::pair<int, int> ColumnsOfTable(const v1::Table& table, const DataFile& file) {
  const std::string field = file.field() + ".columns";
  if (!table.columns().empty()) {
    if (table.columns_size() != 2)
      throw BadInput({field}, "`columns` names two: the argument's column, and then the value's");
    return {file.Find(table.columns(0), field + "[0]"), file.Find(table.columns(1), field + "[1]")};
  }
  if (file.columns() < 2)
    throw BadInput({file.field() + ".file"}, "a table's file needs two columns of numbers");
  std::vector<int> columns = file.columns() == 2 ? std::vector{0, 1} : Candidates(file);
  constexpr int kNone = -1;
  int named = file.Search(table.name()).value_or(kNone);
  int time = file.SearchTime().value_or(kNone);
  if (named == time && named != kNone && file.heading(named).name != table.name()) named = kNone;
  // A `T` after another column is more likely a temperature that depends on it.
  if (time != kNone && file.heading(time).name == "T" && !columns.empty() && time != columns[0])
    time = kNone;
  if (time != kNone && named != kNone && time != named) return {time, named};
  if (time != kNone && !file.heading(time).NamesDate() && columns.size() == 3)
    std::erase_if(columns, [&](int c) { return file.heading(c).NamesDate(); });
  const auto fits = [&](int c) { return c == kNone || std::ranges::count(columns, c) > 0; };
  if (columns.size() == 2 && fits(named) && fits(time)) {
    const bool swapped = named != kNone ? named == columns[0] : time == columns[1];
    return {columns[swapped ? 1 : 0], columns[swapped ? 0 : 1]};
  }
  throw BadInput({file.field()},
                 absl::StrCat("the file of the table ", Quoted(table.name()),
                              " does not show which two columns are meant; ", file.Headings(),
                              ". Name the argument's and the value's, as in `columns: [X, Y]`, or "
                              "number them, as in `columns: [1, 2]`"));
}

// The column that `mapping` gives for `t`, or else the one that is headed as a time.
std::optional<int> TimeColumn(const Mapping& mapping, const DataFile& file) {
  for (int k = 0; k < mapping.size(); ++k) {
    if (mapping[k].name() == "t")
      return file.Find(mapping[k].value(), absl::StrCat(file.field(), ".columns[", k, "].value"));
  }
  return file.SearchTime();
}

[[noreturn]] void RefuseUntimed(const DataFile& file) {
  throw BadInput({file.field()},
                 absl::StrCat("the data has no column `t`, `time` or `date`; ", file.Headings(),
                              ". Say which is the time, as in `columns: {t: Year}`"));
}

int TimeOfEvent(const v1::Schedule& at, const DataFile& file) {
  if (const std::optional<int> time = TimeColumn(at.columns(), file)) return *time;
  if (file.columns() == 1 || !file.IsRowIndex(0)) return 0;
  // With one other column, what looks like an index could as well be the times.
  const std::vector<int> columns = Candidates(file);
  if (columns.size() < 2) RefuseUntimed(file);
  return columns[0];
}

// A column of arguments on its way to numbers. Units are in seconds, and 0 where there is none.
struct Timing {
  DataSeries* series;
  double wanted = 0;   // By `unit`.
  double written = 0;  // By the heading of plain numbers that are times.
  std::optional<CalendarColumn> calendar;
};

Timing ReadTiming(DataSeries& series, const std::string& unit, std::optional<int> groups) {
  const DataFile& file = series.file;
  Timing timing{.series = &series,
                .wanted = SecondsIn(unit).value_or(0),
                .calendar = ReadCalendarColumn(file, series.argument, groups)};
  if (!unit.empty() && timing.wanted == 0) {
    throw BadInput(
        {file.field() + ".unit"},
        absl::StrCat("`unit` is ", Quoted(unit), " but must be one of s, min, h, day, year"));
  }
  if (timing.calendar) return timing;
  const auto& values = file.Numbers(series.argument);
  series.arguments.assign(values.begin(), values.end());
  const Heading& heading = file.heading(series.argument);
  if (!unit.empty() || heading.NamesTime() || !file.field().starts_with("tables"))
    timing.written = SecondsIn(heading.unit).value_or(0);
  // A heading such as `Day` is its own unit.
  if (!unit.empty() && heading.unit.empty()) timing.written = SecondsIn(heading.name).value_or(0);
  if (!unit.empty() && timing.written == 0) {
    throw BadInput(
        {file.field() + ".unit"},
        absl::StrCat("the data's times are plain numbers with no unit that can be turned into ",
                     Quoted(unit), "; head their column as in `time (min)`, or remove `unit`"));
  }
  return timing;
}

// The earliest of all dates and clock times, which must be of one kind.
absl::Time FindOrigin(const std::vector<Timing>& timings) {
  absl::Time origin = absl::InfiniteFuture();
  const Timing* first = nullptr;
  for (const Timing& timing : timings) {
    if (!timing.calendar || timing.calendar->kind == CalendarColumn::Kind::kElapsed) continue;
    if (first == nullptr) first = &timing;
    if (timing.calendar->kind != first->calendar->kind) {
      const DataSeries& other = *first->series;
      timing.series->file.Refuse(
          timing.series->argument, timing.calendar->first_row,
          absl::StrCat("cannot be put on one clock with ",
                       Quoted(other.file.Label(other.argument, first->calendar->first_row)),
                       " in another file, as only one of them has a date or a time zone"));
    }
    for (const auto& instant : timing.calendar->instants)
      origin = std::min(origin, instant.value_or(origin));
  }
  return origin;
}

// The unit of the files that have no `unit`: that of one that has, or else the one they all imply.
double SharedUnit(const std::vector<Timing>& timings) {
  double unit = 0;
  for (const Timing& timing : timings) {
    if (timing.wanted != 0) return timing.wanted;
    if (timing.calendar && unit != 1) unit = timing.calendar->only_dates ? 86400 : 1;
  }
  for (const Timing& timing : timings) {
    if (unit == 0) unit = timing.written;
    if (timing.written == 0 || timing.written == unit) continue;
    const DataFile& file = timing.series->file;
    throw BadInput(
        {file.field()},
        absl::StrCat(
            "the times of this file are in ", Quoted(file.heading(timing.series->argument).unit),
            ", and those of another are not; say which the model counts in, as in `unit: h`"));
  }
  return unit;
}

void PutOnOneClock(const std::vector<Timing>& timings) {
  const absl::Time earliest = FindOrigin(timings);
  const double shared = SharedUnit(timings);
  for (const Timing& timing : timings) {
    const double unit = timing.wanted != 0 ? timing.wanted : shared;
    std::vector<double>& times = timing.series->arguments;
    if (timing.written != 0 && timing.written != unit) {
      for (double& time : times) time = time * timing.written / unit;
    }
    if (!timing.calendar) continue;
    const bool elapsed = timing.calendar->kind == CalendarColumn::Kind::kElapsed;
    const absl::Time origin = elapsed ? absl::UnixEpoch() : earliest;
    for (const auto& instant : timing.calendar->instants) {
      times.push_back(instant ? absl::ToDoubleSeconds(*instant - origin) / unit
                              : std::numeric_limits<double>::quiet_NaN());
    }
  }
}

// Refuses times such as calendar years, which a run from 0 would reach only after a long way.
void CheckNearZero(const DataSeries& series) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const double time : series.arguments) {
    low = std::fmin(low, time);
    high = std::fmax(high, time);
  }
  if (!(high > low) || std::max(low, -high) <= kMostSpansFromZero * (high - low)) return;
  const double begin = low > 0 ? low : high;
  const auto row = std::ranges::find(series.arguments, begin) - series.arguments.begin();
  throw BadInput(
      series.file.PlaceOf(series.argument, row),
      absl::StrCat("the data runs from ", ExactText(low), " to ", ExactText(high),
                   ", far from 0; give `time.start`, the time at which the starting values hold, "
                   "as in `time: {start: ",
                   ExactText(begin), "}`"));
}

}  // namespace

SceneData::SceneData(const v1::Scene& scene) {
  std::vector<Timing> timings;
  // `choose` sets the series' columns.
  const auto add = [&](const auto& holder, const std::string& field, const auto& choose) {
    if (holder.file().empty() && holder.data().empty()) {
      if (holder.columns().empty() && holder.unit().empty()) return;
      throw BadInput({field + (holder.unit().empty() ? ".columns" : ".unit")},
                     "`columns` and `unit` belong with a `file`");
    }
    DataSeries& series =
        series_.emplace(field, DataSeries{DataFile(holder.data(), field)}).first->second;
    choose(series);
    const std::string& by = scene.optimize().fit().by();
    std::optional<int> groups;
    if (field == "optimize.fit" && !by.empty()) groups = series.file.Find(by, field + ".by");
    timings.push_back(ReadTiming(series, holder.unit(), groups));
  };
  if (scene.optimize().has_fit()) {
    const v1::Fit& fit = scene.optimize().fit();
    if (fit.file().empty() && fit.data().empty())
      throw BadInput({"optimize.fit"}, "`fit` needs a `file` of measurements");
    add(fit, "optimize.fit", [&](DataSeries& series) {
      const std::optional<int> time = TimeColumn(fit.columns(), series.file);
      if (!time) RefuseUntimed(series.file);
      series.argument = *time;
    });
  }
  for (int k = 0; k < scene.events_size(); ++k) {
    const v1::Schedule& at = scene.events(k).at();
    add(at, absl::StrCat("events[", k, "].at"),
        [&](DataSeries& series) { series.argument = TimeOfEvent(at, series.file); });
  }
  for (int k = 0; k < scene.tables_size(); ++k) {
    add(scene.tables(k), absl::StrCat("tables[", k, "]"), [&](DataSeries& series) {
      std::tie(series.argument, series.value) = ColumnsOfTable(scene.tables(k), series.file);
    });
  }
  PutOnOneClock(timings);
  if (!scene.time().start().empty()) return;
  for (const Timing& timing : timings) {
    const DataSeries& series = *timing.series;
    const bool numbered_dates =
        !timing.calendar && series.file.heading(series.argument).NamesDate();
    if (series.file.field() == "optimize.fit" || numbered_dates) CheckNearZero(series);
  }
}

}  // namespace hooke
