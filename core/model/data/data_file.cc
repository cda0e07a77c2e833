#include "core/model/data/data_file.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/guarded.h"
#include "core/base/text.h"
#include "core/base/timestamp.h"

namespace hooke {
namespace {

std::string WhyNoNumber(const std::string& cell) {
  if (ParseTimestamp(cell))
    return "is a date or a clock time, which only a column of times may hold";
  const size_t mark = cell.find_last_of(".,");
  if (mark == std::string::npos || cell.find_first_not_of("+-0123456789., ") != std::string::npos)
    return "is not a plain, finite number; leave the cell empty or write NA if there is none";
  const std::string name = cell[mark] == '.' ? "point" : "comma";
  if (mark + 4 != cell.size() || mark != cell.find_first_of(".,")) {
    return "does not fit the column's other numbers; write them all with one decimal mark, and "
           "with no thousands separator";
  }
  return absl::StrCat(
      "is unclear: the ", name,
      " could be a decimal mark or a thousands separator; one cell settles it for all, as ",
      Quoted(cell + "0"), " for a decimal or ", Quoted(cell + (cell[mark] == '.' ? ",0" : ".0")),
      " for thousands");
}

}  // namespace

DataFile::DataFile(const Columns& data, std::string field)
    : data_(&data), field_(std::move(field)) {
  if (data.empty()) {
    throw BadInput({field_ + ".file"},
                   "the server opens no file: the client must read it into `data`");
  }
  for (const v1::DataColumn& column : data) {
    if (column.values_size() != rows() ||
        (!column.cells().empty() && column.cells_size() != rows()))
      throw BadInput({field_ + ".data"}, "the columns differ in length");
    headings_.emplace_back(column.name());
  }
}

std::string DataFile::Headings() const {
  std::vector<std::string> names;
  for (const v1::DataColumn& column : *data_) {
    if (!column.name().empty()) names.push_back(Quoted(column.name()));
  }
  if (names.empty()) return "it has no line of headings";
  return "its headings are " + Shortened(absl::StrJoin(names, ", "), 300);
}

std::optional<int> DataFile::Search(const std::string& wanted) const {
  for (const bool exact : {true, false}) {
    for (const bool with_unit : {true, false}) {
      std::optional<int> found;
      for (int c = 0; c < columns() && !wanted.empty(); ++c) {
        const std::string& name = with_unit ? (*this)[c].name() : headings_[c].name;
        if (exact ? name != wanted : !absl::EqualsIgnoreCase(name, wanted)) continue;
        if (found) {
          throw BadInput({field_},
                         absl::StrCat(Quoted(wanted), " could be column ", *found + 1, ", ",
                                      Quoted((*this)[*found].name()), ", or column ", c + 1, ", ",
                                      Quoted((*this)[c].name()), "; say which under `columns`"));
        }
        found = c;
      }
      if (found) return found;
    }
  }
  return std::nullopt;
}

int DataFile::Find(const std::string& wanted, const std::string& field) const {
  if (const std::optional<int> column = Search(wanted)) return *column;
  int number = 0;
  if (absl::SimpleAtoi(wanted, &number) && number >= 1 && number <= columns()) return number - 1;
  throw BadInput({field},
                 absl::StrCat("the data has no column ", Quoted(wanted), "; ", Headings()));
}

// `T` comes last, since beside another time it is a temperature.
std::optional<int> DataFile::SearchTime() const {
  const auto rank = [&](int column) {
    const Heading& each = headings_[column];
    if (!each.NamesTime()) return 0;
    return each.name == "t" ? 4 : each.name == "T" ? 1 : each.NamesDate() ? 2 : 3;
  };
  int best = 0;
  for (int c = 1; c < columns(); ++c) best = rank(c) > rank(best) ? c : best;
  if (rank(best) == 0) return std::nullopt;
  for (int c = best + 1; c < columns(); ++c) {
    if (rank(c) < rank(best) || (*this)[c].name() == (*this)[best].name()) continue;
    if (headings_[best].unit.empty() && !headings_[c].unit.empty()) continue;
    throw BadInput({field_},
                   absl::StrCat("the time could be ", Quoted((*this)[best].name()), " or ",
                                Quoted((*this)[c].name()), "; say which under `columns`"));
  }
  return best;
}

bool DataFile::HoldsData(int column) const {
  const auto starts_like_a_number = [](const std::string& cell) {
    const size_t at = cell.find_first_not_of("+-.,(<>~$€£ ");
    return (at < cell.size() && absl::ascii_isdigit(cell[at])) || ParseTimestamp(cell);
  };
  const v1::DataColumn& data = (*this)[column];
  return std::ranges::any_of(data.values(), [](double value) { return !std::isnan(value); }) ||
         std::ranges::any_of(data.cells(), starts_like_a_number);
}

bool DataFile::IsRowIndex(int column) const {
  const std::string name = absl::AsciiStrToLower((*this)[column].name());
  const bool headed =
      std::ranges::any_of(*data_, [](const v1::DataColumn& c) { return !c.name().empty(); });
  const bool unnamed = (name.empty() && headed) || name.starts_with("unnamed: ") || name == "...1";
  const std::vector<std::string> names = {"index", "idx", "row", "#", "no", "no.", "nr", "id"};
  if (!unnamed && std::ranges::count(names, name) == 0) return false;
  // Beside a time, it may have gaps where rows were filtered out. Otherwise it could be the time.
  const bool beside_time = std::ranges::any_of(headings_, &Heading::NamesTime);
  const auto& values = (*this)[column].values();
  for (int row = 0; row < rows(); ++row) {
    const bool counts = values[row] == values[0] + row && (values[0] == 0 || values[0] == 1);
    if (!counts && !(unnamed && beside_time && values[row] == std::floor(values[row])))
      return false;
  }
  return true;
}

const google::protobuf::RepeatedField<double>& DataFile::Numbers(int column) const {
  const v1::DataColumn& data = (*this)[column];
  for (int row = 0; row < rows(); ++row) {
    if (!std::isfinite(data.values(row)) && !Label(column, row).empty())
      Refuse(column, row, WhyNoNumber(Label(column, row)));
  }
  return data.values();
}

std::string DataFile::Label(int column, int row) const {
  const v1::DataColumn& data = (*this)[column];
  if (!data.cells().empty()) return data.cells(row);
  return std::isnan(data.values(row)) ? "" : ExactText(data.values(row));
}

Place DataFile::PlaceOf(int column, int row) const {
  return {absl::StrCat(field_, ".data[", column, "].values[", row, "]")};
}

void DataFile::Refuse(int column, int row, const std::string& cause) const {
  const std::string& name = (*this)[column].name();
  throw BadInput(PlaceOf(column, row),
                 absl::StrCat(Quoted(Label(column, row)), " in column ",
                              name.empty() ? absl::StrCat(column + 1) : Quoted(name), " ", cause));
}

}  // namespace hooke
