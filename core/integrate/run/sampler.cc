#include "core/integrate/run/sampler.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace hooke {

Sampler::Sampler(Run& run)
    : run_(run), outputs_(run, "outputs", [](const System& system) { return system->outputs; }) {}

const std::vector<Cell>& Sampler::cells() const {
  if (selected_cells_) return *selected_cells_;
  if (all_cells_ == nullptr) {
    all_cells_ = &run_.system.Cached<std::vector<Cell>>("columns", [&] {
      std::vector<Cell> all;
      run_.system->layout->ForEachColumn(
          [&](Cell cell, const auto& /*name*/) { all.push_back(cell); });
      return all;
    });
  }
  return *all_cells_;
}

std::vector<std::string> Sampler::Columns() const {
  if (selected_cells_) return selected_names_;
  std::vector<std::string> names = {"t"};
  run_.system->layout->ForEachColumn(
      [&](Cell /*cell*/, const auto& name) { names.push_back(name()); });
  return names;
}

absl::Status Sampler::Select(std::span<const std::string> patterns) {
  if (patterns.empty()) return absl::OkStatus();
  const std::vector<std::string> names = Columns();
  HOOKE_ASSIGN_OR_RETURN(const std::vector<size_t> positions, MatchColumns(names, patterns));
  std::vector<Cell> chosen;
  selected_names_.clear();
  for (const size_t position : positions) {
    selected_names_.push_back(names[position]);
    if (position > 0) chosen.push_back(cells()[position - 1]);
  }
  selected_cells_ = std::move(chosen);
  return absl::OkStatus();
}

void Sampler::Append(double t, const double* state, std::vector<double>& rows,
                     const double* outputs) {
  if (observer_) return observer_(t, state, rows);
  const double* parameters = run_.state().parameters.data();
  const int64_t width = run_.system->directions + 1;
  const std::vector<Cell>& wanted = cells();
  rows.resize(rows.size() + 1 + wanted.size());
  double* entry = &rows.back() - wanted.size();
  // Adding 0 turns -0 into 0.
  *entry++ = t + 0.0;
  for (const Cell cell : wanted) {
    if (cell.region != Region::kOutput) {
      *entry++ =
          (cell.region == Region::kState ? state[cell.offset * width] : parameters[cell.offset]) +
          0.0;
      continue;
    }
    if (outputs == nullptr) outputs = OutputsAt(t, state).data();
    const double value = *entry++ = outputs[cell.offset] + 0.0;
    if (!std::isfinite(value)) {
      const Layout& layout = *run_.system->layout;
      run_.WarnOnce(std::isnan(value) ? "output nan" : "output infinite",
                    absl::StrFormat("the output %s is %s at t = %.9g", Quoted(layout.NameOf(cell)),
                                    std::isnan(value) ? "not a number" : "infinite", t));
    }
  }
}

}  // namespace hooke
