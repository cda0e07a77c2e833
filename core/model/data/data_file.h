// The columns of a data file, as the scene carries them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/heading.h"
#include "core/base/input_error.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// Its members throw BadInput, placed in the data or in a field of the scene.
class DataFile {
 public:
  using Columns = google::protobuf::RepeatedPtrField<v1::DataColumn>;

  // `field` is the path of the message that holds `data`, which must outlive this.
  DataFile(const Columns& data, std::string field);

  const std::string& field() const { return field_; }
  int columns() const { return data_->size(); }
  int rows() const { return (*data_)[0].values_size(); }
  const v1::DataColumn& operator[](int column) const { return (*data_)[column]; }
  const Heading& heading(int column) const { return headings_[column]; }
  // Such as "its headings are `t`, `x`".
  std::string Headings() const;

  // The column with this heading, best as it is written, or in any letter case or without its unit.
  std::optional<int> Search(const std::string& wanted) const;
  // The same or a column's number from 1, for the scene's `field`, which must find one.
  int Find(const std::string& wanted, const std::string& field) const;
  // The column headed `t`, `time` or `date`.
  std::optional<int> SearchTime() const;

  // Whether some cell is a number, or starts like one, as a date does.
  bool HoldsData(int column) const;
  // Whether it just counts the rows, as the index that pandas and R write does.
  bool IsRowIndex(int column) const;

  // The values of a column, which must hold no word. A missing one is NaN.
  const google::protobuf::RepeatedField<double>& Numbers(int column) const;
  // A cell as text; empty if it is missing.
  std::string Label(int column, int row) const;
  Place PlaceOf(int column, int row) const;
  // Fails with a message that names the cell and its column, and goes on with `cause`.
  [[noreturn]] void Refuse(int column, int row, const std::string& cause) const;

 private:
  const Columns* data_;
  std::string field_;
  std::vector<Heading> headings_;
};

}  // namespace hooke
