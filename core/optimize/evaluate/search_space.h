// The numbers that an optimizer varies, and the scene's parameters that they stand for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/model.h"
#include "core/optimize/problem/search_task.h"

namespace hooke {

// A *point* holds the varied parameters one after another; one with `each` is repeated for every
// experiment. The optimizer's *variables* are the same, but for those with `log`, where they are
// the logarithm of the ratio to the starting value.
class SearchSpace {
 public:
  // The model must have an objective, and outlive this.
  explicit SearchSpace(const Model& model);

  // The scene's own point, which may lie outside the bounds.
  const std::vector<double>& given() const { return given_; }
  // In variables. `accuracy` is left for the caller.
  const SearchTask& task() const { return task_; }

  std::vector<double> PointAt(std::span<const double> variables) const;
  // Turns the derivatives of an evaluation at `point` into those by the variables.
  void ToVariables(std::span<const double> point, Evaluated& evaluation) const;

  // A value for each entry of a point, by parameter.
  google::protobuf::RepeatedPtrField<v1::NamedValues> Named(std::span<const double> values) const;
  // Of an entry, for a message: such as "`k`", or "`V` of subject `3`".
  std::string NameOf(size_t entry) const;
  bool AtBound(size_t entry, double value) const;

 private:
  struct Entry {
    const Objective::Varied* varied = nullptr;
    int64_t experiment = 0;
    int64_t member = 0;
  };

  void AddVariables(const Objective::Varied& varied, size_t first);

  const Model& model_;
  std::vector<Entry> entries_;
  std::vector<double> given_;
  SearchTask task_;
};

}  // namespace hooke
