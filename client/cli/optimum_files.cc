#include "client/cli/optimum_files.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/console.h"
#include "client/cli/reports.h"
#include "client/cli/signals.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "scene_file/overrides.h"

namespace hooke::client {

absl::Status SaveOptimum(const v1::Optimum& optimum, const std::string& path, SceneFile& file) {
  HOOKE_RETURN_IF_ERROR(ApplyOptimum(optimum, file.scene()));
  std::string skipped;
  for (const v1::NamedValues& tuned : optimum.parameters()) {
    if (!tuned.experiment().empty() && std::exchange(skipped, tuned.name()) != tuned.name()) {
      Say(absl::StrCat("warning: ", Quoted(tuned.name()), " has a value for each experiment, so ",
                       path, " keeps its starting value"));
    }
  }
  const DeferInterrupt defer;
  HOOKE_ASSIGN_OR_RETURN(const bool kept_layout, file.Save(path));
  if (!kept_layout) {
    Say("warning: the values could not be replaced in place, so " + path +
        " lacks the scene's comments and layout");
  }
  return absl::OkStatus();
}

absl::Status SaveResiduals(const v1::Optimum& optimum, const std::string& path) {
  if (path.empty()) return absl::OkStatus();
  if (optimum.series().empty()) return absl::InvalidArgumentError("--residuals: this is no fit");
  const DeferInterrupt defer;
  return WriteTextFile(path, {.text = FormatResiduals(optimum)});
}

}  // namespace hooke::client
