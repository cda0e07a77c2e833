#include "core/model/assemble/events.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/data/scene_data.h"
#include "core/model/language/assignment.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"

namespace hooke {
namespace {

using Locals = std::vector<std::pair<std::string, Expr>>;

class EventTracer {
 public:
  EventTracer(Tracer& tracer, Expr start) : tracer_(tracer), start_(start) {}

  EventRule Trace(const v1::Event& event, int number) {
    field_ = absl::StrCat("events[", number, "]");
    EventRule rule{.label = Label(event, number), .stop = event.stop()};
    const int triggers = static_cast<int>(!event.when().empty()) +
                         static_cast<int>(event.has_at()) +
                         static_cast<int>(!event.every().empty());
    if (triggers != 1)
      throw BadInput({field_}, "an event needs exactly one of `when`, `at` and `every`");
    if (event.every().empty() && !(event.from().empty() && event.count().empty())) {
      throw BadInput({field_ + (event.from().empty() ? ".count" : ".from")},
                     "`from` and `count` belong with `every`");
    }
    if (event.set().empty() && !event.stop())
      tracer_.warnings.push_back(rule.label + " has neither `set` nor `stop`, so it does nothing");
    cells_.clear();
    Locals columns;
    if (event.has_at()) {
      columns = At(event, rule);
    } else if (event.when().empty()) {
      Every(event, rule);
    } else {
      const auto& [source, syntax] = tracer_.Parse(field_ + ".when", event.when());
      rule.entry = std::ssize(conditions);
      conditions.push_back(EvaluateTruth(tracer_, syntax, {.source = &source}));
    }
    Action(event, columns, Draws(number), rule);
    return rule;
  }

  std::vector<Expr> conditions;
  std::vector<Expr> schedule;

 private:
  static std::string Label(const v1::Event& event, int number) {
    if (!event.name().empty()) return "the event " + Quoted(event.name());
    return absl::StrCat("event ", number + 1,
                        event.when().empty() ? "" : " (when " + Quoted(event.when()) + ")");
  }

  // A time may read what events change, but not the motion.
  Expr Time(const std::string& part, const std::string& text,
            std::optional<Expr> absent = std::nullopt) {
    return EvaluateStartingField(tracer_, field_ + part, text, absent);
  }

  void Every(const v1::Event& event, EventRule& rule) {
    rule.trigger = EventRule::Trigger::kEvery;
    rule.entry = std::ssize(schedule);
    std::array entries = {Time(".from", event.from(), start_), Time(".every", event.every()),
                          Time(".count", event.count(), kInfinity)};
    const std::vector<double> values = tracer_.Values(entries);
    if (!(values[1] > 0))
      throw BadInput({field_ + ".every"},
                     absl::StrCat("`every` is ", values[1], " but must be positive"));
    if (values[2] != kInfinity && !(WholeOrNan(values[2]) >= 0)) {
      throw BadInput({field_ + ".count"},
                     absl::StrCat("`count` is ", ExactText(values[2]),
                                  " but must be a whole number that is not negative"));
    }
    entries[2] = Floor(entries[2] + 0.5);  // Just above a whole number, it would allow one more.
    schedule.insert(schedule.end(), entries.begin(), entries.end());
  }

  Locals At(const v1::Event& event, EventRule& rule) {
    const v1::Schedule& at = event.at();
    rule.trigger = EventRule::Trigger::kAt;
    rule.entry = std::ssize(schedule);
    for (int k = 0; k < at.times_size(); ++k) {
      const Expr time = Time(absl::StrCat(".at.times[", k, "]"), at.times(k));
      time.is_constant() ? rule.instants.push_back({.time = time.value()})
                         : schedule.push_back(time);
    }
    rule.entries = std::ssize(schedule) - rule.entry;
    Locals columns;
    if (!at.file().empty() || !at.data().empty()) columns = FromFile(at, rule);
    std::stable_sort(rule.instants.begin(), rule.instants.end(),
                     [](const auto& a, const auto& b) { return a.time < b.time; });
    return columns;
  }

  Locals FromFile(const v1::Schedule& at, EventRule& rule) {
    if (!at.times().empty())
      throw BadInput({field_ + ".at"}, "`at` takes times or a file, but not both");
    const DataSeries& series = tracer_.data.Of(field_ + ".at");
    const DataFile& file = series.file;
    for (int row = 0; row < file.rows(); ++row) {
      if (!std::isnan(series.arguments[row])) {
        rule.instants.push_back({series.arguments[row], row});
      } else if (std::ranges::any_of(at.data(),
                                     [&](const auto& c) { return !std::isnan(c.values(row)); })) {
        throw BadInput(file.PlaceOf(series.argument, row), "this row has no time");
      }
    }
    if (file.rows() == 0) return {};
    Locals columns;
    const auto add = [&](const std::string& name, int column) {
      const auto& values = file[column].values();
      const Array cells = tracer_.graph().NewConstant({values.begin(), values.end()});
      cells_.push_back({cells, name, column});
      columns.emplace_back(name, Load(cells, Load(tracer_.clock, 1)));
    };
    // A heading such as `Dose` also answers to `dose`, unless something else does.
    for (int c = 0; c < file.columns(); ++c) {
      const std::string lower = absl::AsciiStrToLower(file.heading(c).name);
      if (c != series.argument && lower != file.heading(c).name && tracer_.Find(lower) == nullptr)
        add(lower, c);
    }
    for (int c = 0; c < file.columns(); ++c) {
      if (c != series.argument) add(file.heading(c).name, c);
    }
    for (int k = 0; k < at.columns_size(); ++k) {
      const std::string field = absl::StrCat(field_, ".at.columns[", k, "]");
      if (at.columns(k).name() == "t") continue;
      add(CheckedName(field + ".name", at.columns(k).name()),
          file.Find(at.columns(k).value(), field + ".value"));
      cells_.back().mapped = true;
    }
    return columns;
  }

  // A column that is read must be the only one of its name, and have a value at every time.
  void CheckCells(const EventRule& rule) const {
    absl::flat_hash_set<Array> read;
    for (const Statement& statement : rule.action.body) {
      for (const Array array : ReadsOf(statement)) read.insert(array);
    }
    for (const NamedCells& cells : cells_) {
      if (!read.contains(cells.array)) continue;
      const DataFile& file = tracer_.data.Of(field_ + ".at").file;
      if (!cells.mapped && file.Search(cells.name) != cells.column) {
        throw BadInput({field_ + ".at"},
                       absl::StrCat("several columns could be ", Quoted(cells.name),
                                    "; say which under `columns`"));
      }
      const auto& values = file.Numbers(cells.column);
      for (const EventRule::Instant& instant : rule.instants) {
        if (!std::isnan(values[instant.row])) continue;
        throw BadInput(file.PlaceOf(cells.column, instant.row),
                       "this row has no number in the column " + Quoted(file[cells.column].name()));
      }
    }
  }

  void Action(const v1::Event& event, const Locals& columns, Draws draws, EventRule& rule) {
    ArrayInfo* result = tracer_.graph().NewArray(0);
    std::vector<Statement> statements;
    const auto add = [&](const Assigned& part, Cell first, Expr value) {
      const Expr position =
          Flatten(tracer_.graph(), part.loops).position + std::ssize(rule.targets);
      statements.push_back({part.loops, {{result, position, value}}});
      part.ForEachPosition(tracer_.graph(), [&](int64_t k) {
        rule.targets.push_back({first.region, first.offset + k});
      });
    };
    for (int k = 0; k < event.set_size(); ++k) {
      for (const Assigned& part :
           Assign(tracer_, event.set(k), absl::StrCat(field_, ".set[", k, "]"), columns, &draws)) {
        add(part, part.slice.first, part.value);
        if (part.slice.set_flags) add(part, {Region::kParameter, *part.slice.set_flags}, 1);
      }
    }
    if (const std::optional<int64_t> counter = draws.counter()) {
      const Expr next = Load(tracer_.parameters, *counter) + 1;
      statements.push_back({{}, {{result, std::ssize(rule.targets), next}}});
      rule.targets.push_back({Region::kParameter, *counter});
    }
    result->size = std::ssize(rule.targets);
    rule.action = tracer_.Assemble(result, statements);
    CheckCells(rule);
  }

  // A column of the event's file, under one of the names by which `set` may read it.
  struct NamedCells {
    Array array;
    std::string name;
    int column;
    bool mapped = false;  // Whether `columns` gives the name.
  };

  Tracer& tracer_;
  Expr start_;
  std::string field_;
  std::vector<NamedCells> cells_;
};

}  // namespace

void TraceEvents(Tracer& tracer, const v1::Scene& scene, Expr start) {
  EventTracer events(tracer, start);
  for (int k = 0; k < scene.events_size(); ++k)
    tracer.definition.events.push_back(events.Trace(scene.events(k), k));
  tracer.definition.conditions = tracer.FunctionOf(events.conditions);
  tracer.definition.schedule = tracer.FunctionOf(events.schedule);
}

}  // namespace hooke
