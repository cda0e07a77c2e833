// Turns points of a run into rows.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/integrate/run/run.h"

namespace hooke {

class Sampler {
 public:
  explicit Sampler(Run& run);

  std::vector<std::string> Columns() const;
  size_t row_size() const { return 1 + cells().size(); }
  absl::Status Select(std::span<const std::string> patterns);
  // The same for one who needs no Columns.
  void Select(const std::vector<Cell>& cells) { selected_cells_ = cells; }

  // Appends the row for `state` at time `t`.
  // `outputs` are the system's there, if they are known already.
  void Append(double t, const double* state, std::vector<double>& rows,
              const double* outputs = nullptr);
  const std::vector<double>& OutputsAt(double t, const double* state) {
    return outputs_({t, state, run_.state().parameters.data(), run_.literal_modes.data()});
  }

  // Has `observer` do the work of Append.
  using Observer = std::function<void(double t, const double* state, std::vector<double>& rows)>;
  void Divert(Observer observer) { observer_ = std::move(observer); }

 private:
  const std::vector<Cell>& cells() const;

  Run& run_;
  MovingEvaluator outputs_;
  Observer observer_;
  std::optional<std::vector<Cell>> selected_cells_;
  std::vector<std::string> selected_names_;
  mutable const std::vector<Cell>* all_cells_ = nullptr;
};

}  // namespace hooke
