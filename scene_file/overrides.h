// Gives names in a scene new values, as `--set` and an optimizer's result do.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "hooke/v1/results.pb.h"
#include "hooke/v1/scene.pb.h"

namespace hooke::client {

// Reads `NAME=VALUE`, where VALUE is an expression or a list such as `[1, max(a, b), [2, 3]]`.
// INVALID_ARGUMENT if a part is missing or a list's brackets do not balance.
absl::StatusOr<v1::Parameter> ParseSetting(std::string_view text);

// The setting that spells `values` exactly. Requires that its shape fits its values.
v1::Parameter SettingOf(const v1::NamedValues& values);

// Sets a parameter, an entry of one such as `rest[1]`, or the starting value of a state. Returns
// the path of the field that took the value. A list for a parameter `w` whose indices do not start
// at 0 goes into `w_values`, which `w` then reads. INVALID_ARGUMENT for an unknown name or entry.
absl::StatusOr<std::string> ApplySetting(const v1::Parameter& setting, v1::Scene& scene);

// The same for values whose name comes from the scene's model. So it may also be an entry of a list
// that a formula gives, whose range only a server can check: the formula gets an `if` for it.
absl::Status ApplyValues(const v1::NamedValues& values, v1::Scene& scene);

// Gives the varied parameters their values in `optimum`. Fails as ApplySetting does.
absl::Status ApplyOptimum(const v1::Optimum& optimum, v1::Scene& scene);

// The same for one experiment of a fit, with the values that its rows give to parameters and those
// that were fitted for it alone. `experiment` is empty if the fit has no `by`.
absl::Status ApplyExperiment(const v1::Optimum& optimum, const std::string& experiment,
                             v1::Scene& scene);

// Replaces a text field in a section of the scene, such as `dt` in `integrator`. A `method` also
// removes a `tableau`. INVALID_ARGUMENT if there is no such field.
absl::Status ReplaceField(const std::string& section, const std::string& field,
                          const std::string& value, v1::Scene& scene);

}  // namespace hooke::client
