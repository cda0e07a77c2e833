#include "core/model/objective/data_columns.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/guarded.h"
#include "core/base/text.h"

namespace hooke {
namespace {

std::optional<DataColumns::Match> MatchName(const Layout& layout, const std::string& name,
                                            int column) {
  std::optional<Selection> selection = layout.Find(name);
  if (!selection || selection->cells.size() != 1) return std::nullopt;
  const bool is_parameter = std::ranges::any_of(
      layout.parameters, [&](const Group& group) { return &group == selection->group; });
  return DataColumns::Match{column, name, *std::move(selection), is_parameter};
}

// For each heading, in lower case: the model's names that are spelt so in some letter case.
absl::flat_hash_map<std::string, std::vector<std::string>> Spellings(const v1::Fit& fit,
                                                                     const Layout& layout) {
  absl::flat_hash_map<std::string, std::vector<std::string>> spellings;
  for (const v1::DataColumn& column : fit.data()) spellings[absl::AsciiStrToLower(column.name())];
  const auto note = [&](Cell /*cell*/, const auto& name_of) {
    const std::string name = name_of();
    const auto found = spellings.find(absl::AsciiStrToLower(name));
    if (found != spellings.end()) found->second.push_back(name);
  };
  layout.ForEachColumn(note);
  Layout{.columns = layout.parameters}.ForEachColumn(note);
  return spellings;
}

}  // namespace

DataColumns::DataColumns(const v1::Fit& fit) : fit_(fit) {
  if (fit.data().empty()) {
    throw BadInput({fit.file().empty() ? "optimize.fit" : "optimize.fit.file"},
                   fit.file().empty()
                       ? "`fit` needs a `file` of measurements"
                       : "the server opens no file: the client must read it into `data`");
  }
  for (const v1::DataColumn& column : fit.data()) {
    if (column.values_size() != rows() ||
        (!column.cells().empty() && column.cells_size() != rows()))
      throw BadInput({"optimize.fit.data"}, "the columns differ in length");
  }
  time_ = FindTime();
}

std::optional<int> DataColumns::Search(const std::string& heading) const {
  for (const bool exact : {true, false}) {
    for (int c = 0; c < fit_.data_size(); ++c) {
      const std::string& name = fit_.data(c).name();
      if (exact ? name == heading : absl::EqualsIgnoreCase(name, heading)) return c;
    }
  }
  return std::nullopt;
}

int DataColumns::Find(const std::string& heading, const std::string& field) const {
  if (const std::optional<int> column = Search(heading); column && !heading.empty()) return *column;
  throw BadInput({field},
                 absl::StrCat("the data has no column ", Quoted(heading), "; ", Headings()));
}

// `T` comes last, since beside `time` it is a temperature.
int DataColumns::FindTime() const {
  for (int k = 0; k < fit_.columns_size(); ++k) {
    if (fit_.columns(k).name() == "t")
      return Find(fit_.columns(k).value(), absl::StrCat("optimize.fit.columns[", k, "].value"));
  }
  const std::optional<int> t = Search("t");
  if (t && fit_.data(*t).name() == "t") return *t;
  if (const std::optional<int> time = Search("time")) return *time;
  if (t) return *t;
  throw BadInput({"optimize.fit"},
                 absl::StrCat("the data has no column `t` or `time`; ", Headings(),
                              ". Say which is the time, as in `columns: {t: Year}`"));
}

std::string DataColumns::Headings() const {
  std::vector<std::string> names;
  for (const v1::DataColumn& column : fit_.data()) {
    if (!column.name().empty()) names.push_back(Quoted(column.name()));
  }
  if (names.empty()) return "it needs a line of headings";
  return "its headings are " + Shortened(absl::StrJoin(names, ", "), 300);
}

std::vector<DataColumns::Match> DataColumns::MatchWith(const Layout& layout) const {
  std::vector<Match> matches;
  for (int k = 0; k < fit_.columns_size(); ++k) {
    const std::string& name = fit_.columns(k).name();
    if (name == "t") continue;
    const std::string field = absl::StrCat("optimize.fit.columns[", k, "]");
    std::optional<Match> match =
        MatchName(layout, name, Find(fit_.columns(k).value(), field + ".value"));
    if (!match) {
      throw BadInput({field + ".name"},
                     absl::StrCat(Quoted(name), " is not `t`, nor one state, output or parameter",
                                  name == "time" ? "; did you mean `t`?"
                                                 : Suggestion(name, layout.KnownNames())));
    }
    match->mapped = true;
    matches.push_back(*std::move(match));
  }
  // A heading gives way to `columns`, and one in another letter case to one that is exact.
  const auto spellings = Spellings(fit_, layout);
  for (const bool exact : {true, false}) {
    const std::vector<Match> earlier = matches;
    for (int c = 0; c < fit_.data_size(); ++c) {
      const std::string& heading = fit_.data(c).name();
      if (c == time_ || std::ranges::count(earlier, c, &Match::column) > 0) continue;
      std::vector<std::string> names = spellings.at(absl::AsciiStrToLower(heading));
      if (!exact && std::ranges::count(names, heading) > 0) continue;
      std::erase_if(names, [&](const std::string& name) {
        return (exact && name != heading) || std::ranges::count(earlier, name, &Match::name) > 0;
      });
      if (names.size() > 1) {
        throw BadInput({"optimize.fit"},
                       absl::StrCat("the column ", Quoted(heading), " could be ", Quoted(names[0]),
                                    " or ", Quoted(names[1]), "; say which under `columns`"));
      }
      if (names.empty()) continue;
      if (std::optional<Match> match = MatchName(layout, names[0], c)) matches.push_back(*match);
    }
  }
  std::ranges::stable_sort(matches, {}, &Match::column);
  return matches;
}

const google::protobuf::RepeatedField<double>& DataColumns::Numbers(int column) const {
  const v1::DataColumn& data = fit_.data(column);
  for (int row = 0; row < rows(); ++row) {
    if (std::isfinite(data.values(row)) || Label(column, row).empty()) continue;
    throw BadInput(PlaceOf(column, row),
                   absl::StrCat(Quoted(Label(column, row)), " in column ", Quoted(data.name()),
                                " is not a plain, finite number; leave the cell empty or write NA "
                                "if there is none"));
  }
  return data.values();
}

std::string DataColumns::Label(int column, int row) const {
  const v1::DataColumn& data = fit_.data(column);
  if (!data.cells().empty()) return data.cells(row);
  return std::isnan(data.values(row)) ? "" : ExactText(data.values(row));
}

Place DataColumns::PlaceOf(int column, int row) {
  return {absl::StrCat("optimize.fit.data[", column, "].values[", row, "]")};
}

}  // namespace hooke
