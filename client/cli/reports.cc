#include "client/cli/reports.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "scene_file/json_text.h"
#include "scene_file/text_file.h"

namespace hooke::client {
namespace {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

constexpr int kReportDigits = 3;
constexpr int kCheckDigits = 10;

// Spells the entries of `named` from `next` on that make up one element at `level` of its shape.
// Adds them to `entries`, and returns the element in JSON.
std::string Unfold(const v1::NamedValues& named, const std::string& name, int level, int& next,
                   Record& entries) {
  if (level == named.shape_size()) {
    const Cell cell = next < named.values_size() ? Cell::Number(named.values(next++)) : Cell();
    return entries.emplace_back(name, cell).second.json;
  }
  const int64_t first = level < named.first_index_size() ? named.first_index(level) : 0;
  std::string json = "[";
  for (int64_t i = 0; i < named.shape(level); ++i) {
    absl::StrAppend(
        &json, i == 0 ? "" : ", ",
        Unfold(named, absl::StrCat(name, "[", first + i, "]"), level + 1, next, entries));
  }
  return json + "]";
}

// In JSON, adds one object called `group`. Otherwise adds an entry for each number, whose name
// follows `prefix`.
void AddValues(const Repeated<v1::NamedValues>& values, const std::string& group,
               const std::string& prefix, Format format, Record& record) {
  Record entries;
  Record members;
  std::map<size_t, Record> experiments;  // Of the members that have a value for each.
  for (const v1::NamedValues& named : values) {
    int next = 0;
    const std::string& label = named.experiment();
    const std::string name = absl::StrCat(prefix, named.name(), label.empty() ? "" : "@", label);
    const Cell cell{.json = Unfold(named, name, 0, next, entries)};
    if (members.empty() || members.back().first != named.name())
      members.emplace_back(named.name(), cell);
    if (!label.empty()) experiments[members.size() - 1].emplace_back(label, cell);
  }
  for (const auto& [member, each] : experiments) members[member].second.json = JsonObject(each);
  if (format == Format::kJson) entries = {{group, Cell{.json = JsonObject(members)}}};
  record.insert(record.end(), entries.begin(), entries.end());
}

Cell Names(const Repeated<std::string>& names) {
  Cell cell = names.empty() ? Cell() : Cell::Text(absl::StrJoin(names, ", "));
  const auto quote = [](std::string* out, const std::string& name) { *out += JsonString(name); };
  cell.json = "[" + absl::StrJoin(names, ", ", quote) + "]";
  return cell;
}

Cell NumberIf(bool present, double value, int table_digits = 0) {
  return present ? Cell::Number(value, table_digits) : Cell();
}

Record MethodRecord(const v1::MethodReport& report) {
  const bool ran = report.failure().empty();
  return {{"error", NumberIf(ran, report.error(), kReportDigits)},
          {"order", NumberIf(report.has_order(), report.order(), kReportDigits)},
          {"drift", NumberIf(report.has_drift(), report.drift(), kReportDigits)},
          {"evaluations", ran ? Cell::Count(report.evaluations()) : Cell()},
          {"steps", ran ? Cell::Count(report.steps()) : Cell()},
          {"seconds", NumberIf(ran, report.seconds(), kReportDigits)},
          {"failure", ran ? Cell{.table = ""} : Cell::Text(report.failure())}};
}

}  // namespace

std::string FormatModel(const v1::ModelDescription& model, Format format) {
  Record record = {{"name", model.name().empty() ? Cell() : Cell::Text(model.name())},
                   {"state_count", Cell::Count(model.state_count())},
                   {"states", Names(model.states())},
                   {"outputs", Names(model.outputs())},
                   {"events", Names(model.events())},
                   {"switch_count", Cell::Count(model.switch_count())},
                   {"method", Cell::Text(model.method())},
                   {"dt", NumberIf(model.has_dt(), model.dt())},
                   {"start", Cell::Number(model.start())},
                   {"until", NumberIf(model.has_until(), model.until())}};
  AddValues(model.parameters(), "parameters", "parameter ", format, record);
  return FormatRecord(record, format);
}

std::string FormatStats(const v1::RunStats& stats, Format format) {
  Record record = {{"method", Cell::Text(stats.method())},
                   {"steps", Cell::Count(stats.steps())},
                   {"rejections", Cell::Count(stats.rejections())},
                   {"evaluations", Cell::Count(stats.evaluations())},
                   {"jacobians", Cell::Count(stats.jacobians())},
                   {"events", Cell::Count(stats.events())},
                   {"switches", Cell::Count(stats.switches())},
                   {"method_changes", Cell::Count(stats.method_changes())},
                   {"compile_seconds", Cell::Number(stats.compile_seconds(), kReportDigits)},
                   {"force_seconds", Cell::Number(stats.force_seconds(), kReportDigits)},
                   {"solve_seconds", Cell::Number(stats.solve_seconds(), kReportDigits)},
                   {"step_seconds", Cell::Number(stats.step_seconds(), kReportDigits)},
                   {"stream_seconds", Cell::Number(stats.stream_seconds(), kReportDigits)}};
  if (const v1::SolverStats& solver = stats.solver(); stats.has_solver()) {
    record.insert(record.end(),
                  {{"solver", Cell::Text(solver.name())},
                   {"newton_iterations", Cell::Number(solver.newton_iterations(), kReportDigits)},
                   {"most_newton_iterations", Cell::Count(solver.most_newton_iterations())},
                   {"linear_iterations", Cell::Count(solver.linear_iterations())},
                   {"linear_residual", Cell::Number(solver.linear_residual(), kReportDigits)},
                   {"unconverged_solves", Cell::Count(solver.unconverged_solves())}});
  }
  return FormatRecord(record, format);
}

std::string FormatComparison(const v1::Comparison& comparison, Format format) {
  if (format == Format::kJson) {
    Record methods;
    for (const v1::MethodReport& report : comparison.methods()) {
      methods.emplace_back(report.method(), Cell{.json = JsonObject(MethodRecord(report))});
    }
    return FormatRecord({{"methods", Cell{.json = JsonObject(methods)}},
                         {"reference", Cell::Text(comparison.reference())}},
                        format);
  }
  std::vector<std::string> heading = {"method"};
  for (const auto& [name, cell] : MethodRecord({})) heading.push_back(name);
  std::vector<std::vector<Cell>> rows;
  for (const v1::MethodReport& report : comparison.methods()) {
    rows.push_back({Cell::Text(report.method())});
    for (const auto& [name, cell] : MethodRecord(report)) rows.back().push_back(cell);
  }
  const std::string note = "\nErrors are measured against " + Printable(comparison.reference());
  return FormatRows(heading, rows, format) + (format == Format::kTable ? note + ".\n" : "");
}

std::string FormatGradient(const v1::Gradient& gradient, Format format) {
  Record record = {{"cost", Cell::Number(gradient.cost())}};
  AddValues(gradient.gradient(), "gradient", "d cost / d ", format, record);
  if (format == Format::kJson && !gradient.mode().empty())
    record.emplace_back("mode", Cell::Text(gradient.mode()));
  if (!gradient.has_check()) return FormatRecord(record, format);

  const std::vector<std::string> heading = {"name", "gradient", "difference", "uncertainty",
                                            "agrees"};
  std::vector<std::vector<Cell>> rows;
  for (const v1::GradientCheck::Row& row : gradient.check().rows()) {
    rows.push_back({Cell::Text(row.name()), Cell::Number(row.gradient(), kCheckDigits),
                    Cell::Number(row.difference(), kCheckDigits),
                    Cell::Number(row.uncertainty(), 2), Cell::Flag(row.agrees())});
  }
  const std::string lines = FormatRows(heading, rows, format);
  if (format != Format::kJson) return lines;
  const std::string list = absl::StrJoin(absl::StrSplit(lines, '\n', absl::SkipEmpty()), ", ");
  const Record check = {{"passed", Cell::Flag(gradient.check().passed())},
                        {"rows", Cell{.json = "[" + list + "]"}}};
  record.emplace_back("check", Cell{.json = JsonObject(check)});
  return FormatRecord(record, format);
}

Record OptimumRecord(const v1::Optimum& optimum, Format format) {
  Record record = {{"cost", Cell::Number(optimum.cost())}};
  AddValues(optimum.parameters(), "parameters", "", format, record);
  if (!optimum.standard_errors().empty())
    AddValues(optimum.standard_errors(), "standard_errors", "standard error of ", format, record);
  record.insert(record.end(), {{"iterations", Cell::Count(optimum.iterations())},
                               {"evaluations", Cell::Count(optimum.evaluations())},
                               {"converged", Cell::Flag(optimum.converged())},
                               {"stop_reason", Cell::Text(optimum.stop_reason())}});
  return record;
}

std::string FormatResiduals(const v1::Optimum& optimum) {
  std::string text = "experiment,name,t,measured,fitted,residual,sigma\n";
  for (const v1::FittedSeries& series : optimum.series()) {
    const std::string names =
        absl::StrCat(Cell::Text(series.experiment()).csv, ",", Cell::Text(series.name()).csv);
    for (int k = 0; k < series.times_size(); ++k) {
      text += names;
      for (const double value :
           {series.times(k), series.measured(k), series.fitted(k),
            series.measured(k) - series.fitted(k), series.sigma().empty() ? 1 : series.sigma(k)}) {
        AppendExact(value, Format::kCsv, text += ',');
      }
      text += '\n';
    }
  }
  return text;
}

std::string OptimumProgress(const v1::Optimum& optimum) {
  return absl::StrCat("iteration ", optimum.iterations(), ", ", optimum.evaluations(),
                      " evaluations, cost ", Rounded(optimum.cost(), 6));
}

}  // namespace hooke::client
