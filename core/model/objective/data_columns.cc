#include "core/model/objective/data_columns.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/guarded.h"
#include "core/base/text.h"

namespace hooke {
namespace {

std::optional<ColumnMatch> MatchName(const Layout& layout, const std::string& name, int column) {
  std::optional<Selection> selection = layout.Find(name);
  if (!selection || selection->cells.size() != 1) return std::nullopt;
  const bool is_parameter = std::ranges::any_of(
      layout.parameters, [&](const Group& group) { return &group == selection->group; });
  return ColumnMatch{column, name, *std::move(selection), is_parameter};
}

// For each heading, in lower case: the model's names that are spelt so in some letter case.
using Spellings = absl::flat_hash_map<std::string, std::vector<std::string>>;

Spellings SpellingsOf(const DataFile& file, const Layout& layout) {
  Spellings spellings;
  for (int c = 0; c < file.columns(); ++c) spellings[absl::AsciiStrToLower(file.heading(c).name)];
  const auto note = [&](Cell /*cell*/, const auto& name_of) {
    const std::string name = name_of();
    const auto found = spellings.find(absl::AsciiStrToLower(name));
    if (found != spellings.end()) found->second.push_back(name);
  };
  layout.ForEachColumn(note);
  Layout{.columns = layout.parameters}.ForEachColumn(note);
  return spellings;
}

// Adds the columns that are not among `matches`, and whose headings are spelt in the given way.
void MatchHeadings(const DataSeries& series, const Layout& layout, const Spellings& spellings,
                   bool exact, bool with_unit, std::vector<ColumnMatch>& matches) {
  const DataFile& file = series.file;
  const std::vector<ColumnMatch> earlier = matches;
  for (int c = 0; c < file.columns(); ++c) {
    const Heading& heading = file.heading(c);
    if (c == series.argument || heading.unit.empty() == with_unit ||
        std::ranges::count(earlier, c, &ColumnMatch::column) > 0) {
      continue;
    }
    std::vector<std::string> names = spellings.at(absl::AsciiStrToLower(heading.name));
    if (!exact && std::ranges::count(names, heading.name) > 0) continue;
    std::erase_if(names, [&](const std::string& name) {
      return (exact && name != heading.name) ||
             std::ranges::count(earlier, name, &ColumnMatch::name) > 0;
    });
    if (names.size() > 1) {
      throw BadInput(
          {"optimize.fit"},
          absl::StrCat("the column ", Quoted(file[c].name()), " could be ", Quoted(names[0]),
                       " or ", Quoted(names[1]), "; say which under `columns`"));
    }
    if (names.empty()) continue;
    // Columns with one heading are repeated measurements, but `x (mean)` and `x (sd)` are not.
    const auto other = std::ranges::find(matches, names[0], &ColumnMatch::name);
    if (other != matches.end() && file.heading(other->column).unit != heading.unit) {
      throw BadInput({"optimize.fit"},
                     absl::StrCat(Quoted(names[0]), " could be the column ",
                                  Quoted(file[other->column].name()), " or ",
                                  Quoted(file[c].name()), "; say which under `columns`"));
    }
    if (std::optional<ColumnMatch> match = MatchName(layout, names[0], c))
      matches.push_back(*match);
  }
}

}  // namespace

std::vector<ColumnMatch> MatchWithModel(const v1::Fit& fit, const DataSeries& series,
                                        const Layout& layout) {
  std::vector<ColumnMatch> matches;
  for (int k = 0; k < fit.columns_size(); ++k) {
    const std::string& name = fit.columns(k).name();
    if (name == "t") continue;
    const std::string field = absl::StrCat("optimize.fit.columns[", k, "]");
    std::optional<ColumnMatch> match =
        MatchName(layout, name, series.file.Find(fit.columns(k).value(), field + ".value"));
    if (!match) {
      throw BadInput({field + ".name"},
                     absl::StrCat(Quoted(name), " is not `t`, nor one state, output or parameter",
                                  name == "time" ? "; did you mean `t`?"
                                                 : Suggestion(name, layout.KnownNames())));
    }
    match->mapped = true;
    matches.push_back(*std::move(match));
  }
  // A heading gives way to `columns`, one in another letter case to one that is exact, and one with
  // a unit to one without.
  const Spellings spellings = SpellingsOf(series.file, layout);
  for (const bool exact : {true, false}) {
    for (const bool with_unit : {false, true})
      MatchHeadings(series, layout, spellings, exact, with_unit, matches);
  }
  std::ranges::stable_sort(matches, {}, &ColumnMatch::column);
  return matches;
}

}  // namespace hooke
