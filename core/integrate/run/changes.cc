#include "core/integrate/run/changes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace hooke {

namespace {

// A particle stops as it is pinned.
void StopPinned(const Layout& layout, const std::string& name, const std::vector<double>& pinned,
                std::vector<CellValue>& result) {
  for (const char* field : {".vx", ".vy", ".vz"}) {
    const std::optional<Selection> velocity = layout.Find(name.substr(0, name.rfind('.')) + field);
    for (size_t k = 0; velocity && k < pinned.size(); ++k) {
      if (pinned[k] != 0) result.push_back({velocity->cells[k], 0});
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<CellValue>> ResolveChanges(const Layout& layout,
                                                      std::span<const Change> changes) {
  std::vector<CellValue> result;
  for (const auto& [name, values] : changes) {
    const auto refuse = [&name = name](const auto&... why) {
      return absl::InvalidArgumentError(absl::StrCat(Quoted(name), why...));
    };
    const std::optional<Selection> selection = layout.Find(name);
    if (!selection)
      return refuse(" is no parameter or state", Suggestion(name, layout.KnownNames()));
    const Group& group = *selection->group;
    if (!group.fixed_because.empty())
      return refuse(" cannot be set, because ", group.fixed_because);
    if (values.size() != selection->cells.size()) {
      return refuse(" takes ", selection->cells.size(), " value",
                    selection->cells.size() == 1 ? "" : "s", ", not ", values.size());
    }
    if (!AllFinite(values)) return refuse(" must be set to a finite number");
    if (selection->role == Group::Role::kStiffness && std::ranges::min(values) < 0)
      return refuse(" is a stiffness, so it must not be negative");
    if (selection->role == Group::Role::kPin) StopPinned(layout, name, values, result);
    for (size_t k = 0; k < values.size(); ++k) {
      result.push_back({selection->cells[k], values[k]});
      if (group.set_flags) {
        result.push_back({{Region::kParameter,
                           *group.set_flags + selection->first_member + static_cast<int64_t>(k)},
                          1});
      }
    }
  }
  return result;
}

absl::Status CheckChanged(const Run& run) {
  const std::vector<double>& parameters = run.state().parameters;
  const auto bad = std::find_if(parameters.begin(), parameters.end(),
                                [](double x) { return !std::isfinite(x); });
  if (bad != parameters.end()) {
    const std::string name =
        run.system->layout->NameOf({Region::kParameter, bad - parameters.begin()});
    return absl::InvalidArgumentError(absl::StrCat("that would make ", Quoted(name), " ", *bad,
                                                   ", which is not a finite number"));
  }
  if (run.method.adaptive) return absl::OkStatus();
  const double dt = Evaluator(run.system, "step size", *run.system->step_size)(run.Here())[0];
  return dt > 0 ? absl::OkStatus()
                : absl::InvalidArgumentError(
                      absl::StrCat("that would make dt ", dt, ", but it must be positive"));
}

}  // namespace hooke
