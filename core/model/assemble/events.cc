#include "core/model/assemble/events.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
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
    Action(event, columns, rule);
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
    if (!at.file().empty() || !at.data().empty()) columns = FromFile(event, rule);
    std::stable_sort(rule.instants.begin(), rule.instants.end(),
                     [](const auto& a, const auto& b) { return a.time < b.time; });
    return columns;
  }

  Locals FromFile(const v1::Event& event, EventRule& rule) {
    const auto& data = event.at().data();
    if (data.empty())
      throw BadInput({field_ + ".at.file"},
                     "the server opens no file: the client must read it into `data`");
    if (!event.at().times().empty())
      throw BadInput({field_ + ".at"}, "`at` takes times or a file, but not both");
    const auto named = std::find_if(data.begin(), data.end(), [](const v1::DataColumn& column) {
      const std::string name = absl::AsciiStrToLower(column.name());
      return name == "t" || name == "time";
    });
    const v1::DataColumn& times = named == data.end() ? data[0] : *named;
    Locals columns;
    for (const v1::DataColumn& column : data) {
      if (column.values_size() != times.values_size())
        throw BadInput({field_ + ".at.data"}, "the columns differ in length");
      const Array values =
          tracer_.graph().NewConstant({column.values().begin(), column.values().end()});
      if (&column == &times || values->size == 0) continue;
      const Expr cell = Load(values, Load(tracer_.clock, 1));
      columns.emplace_back(column.name(), cell);
      // A heading such as `Dose` also answers to `dose`, unless something else does.
      const std::string lower = absl::AsciiStrToLower(column.name());
      if (tracer_.Find(lower) == nullptr) columns.insert(columns.begin(), {lower, cell});
    }
    for (int row = 0; row < times.values_size(); ++row) {
      if (std::isfinite(times.values(row))) {
        rule.instants.push_back({times.values(row), row});
      } else if (std::any_of(data.begin(), data.end(),
                             [&](const v1::DataColumn& c) { return !std::isnan(c.values(row)); })) {
        throw BadInput({absl::StrCat(field_, ".at.data[0].values[", row, "]")},
                       "this row has no time");
      }
    }
    return columns;
  }

  // A column that is read must have a value in every row that has a time.
  void CheckCells(const v1::Event& event, const Locals& columns, const EventRule& rule) const {
    absl::flat_hash_set<Array> read;
    for (const Statement& statement : rule.action.body) {
      for (const Array array : ReadsOf(statement)) read.insert(array);
    }
    for (const auto& [name, load] : columns) {
      if (!read.contains(load.node()->array)) continue;
      const auto& data = event.at().data();
      const auto column = std::find_if(data.begin(), data.end(), [&name = name](const auto& c) {
        return absl::EqualsIgnoreCase(c.name(), name);
      });
      for (const EventRule::Instant& instant : rule.instants) {
        if (std::isfinite(load.node()->array->values[instant.row])) continue;
        throw BadInput({absl::StrCat(field_, ".at.data[", column - data.begin(), "].values[",
                                     instant.row, "]")},
                       "this row has no number in the column " + Quoted(name));
      }
    }
  }

  void Action(const v1::Event& event, const Locals& columns, EventRule& rule) {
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
           Assign(tracer_, event.set(k), absl::StrCat(field_, ".set[", k, "]"), columns)) {
        add(part, part.slice.first, part.value);
        if (part.slice.set_flags) add(part, {Region::kParameter, *part.slice.set_flags}, 1);
      }
    }
    result->size = std::ssize(rule.targets);
    rule.action = tracer_.Assemble(result, statements);
    CheckCells(event, columns, rule);
  }

  Tracer& tracer_;
  Expr start_;
  std::string field_;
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
