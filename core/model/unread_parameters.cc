#include "core/model/unread_parameters.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/integrate/driver/driver.h"
#include "core/system/functions.h"
#include "core/system/parameter_reads.h"

namespace hooke {

UnreadParameters::UnreadParameters(const Model& model)
    : layout_((*model.request().system)->layout) {
  const Definition& system = **model.cost_request().system;
  std::vector<const Function*> functions;
  ForEachFunction(system, [&](const Function& function, const FunctionTraits& traits) {
    if (traits.reads_during_run) functions.push_back(&function);
  });
  silent_ = ParametersReadBy(system, functions);
}

std::optional<std::string> UnreadParameters::WarnOnce(const std::string& name) {
  const std::optional<Selection> selection = layout_->Find(name);
  const auto is_it = [&](const Group& group) { return &group == selection->group; };
  const auto is_silent = [&](Cell cell) -> bool { return silent_[cell.offset]; };
  if (!selection || std::ranges::none_of(layout_->parameters, is_it) ||
      std::ranges::any_of(selection->cells, is_silent)) {
    return std::nullopt;
  }
  for (const Cell cell : selection->cells) silent_[cell.offset] = true;
  return absl::StrCat("setting ", Quoted(name),
                      " has no effect, since nothing reads it after the start; set a state "
                      "itself, or create a session with the new value");
}

}  // namespace hooke
