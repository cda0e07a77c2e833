// Says what each column of a fit's data stands for, and reads its cells.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/input_error.h"
#include "core/system/layout.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

// Its members throw BadInput, placed in the data or in `optimize.fit`. `fit` must outlive it.
class DataColumns {
 public:
  // A column, and the one number of the model that it holds.
  struct Match {
    int column = 0;
    std::string name;
    Selection selection;
    bool is_parameter = false;
    bool mapped = false;  // Whether `columns` says so, and not just its heading.
  };

  explicit DataColumns(const v1::Fit& fit);

  int rows() const { return fit_.data(0).values_size(); }
  int time() const { return time_; }
  // The column with this heading, in any letter case, for the scene's `field`.
  int Find(const std::string& heading, const std::string& field) const;
  // Every column but the time's that `columns` maps, or that is named like a number of the model.
  std::vector<Match> MatchWith(const Layout& layout) const;
  // Such as "`t`, `x` and `remark`".
  std::string Headings() const;

  // The values of a column, which must hold no word. A missing one is NaN.
  const google::protobuf::RepeatedField<double>& Numbers(int column) const;
  // A cell as text; empty if it is missing.
  std::string Label(int column, int row) const;
  static Place PlaceOf(int column, int row);

 private:
  std::optional<int> Search(const std::string& heading) const;
  int FindTime() const;

  const v1::Fit& fit_;
  int time_ = 0;
};

}  // namespace hooke
