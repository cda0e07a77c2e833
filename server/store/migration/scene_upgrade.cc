#include "server/store/migration/scene_upgrade.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/heading.h"
#include "google/protobuf/unknown_field_set.h"

namespace hooke::server {
namespace {

// The field is reserved, so it arrives as an unknown one.
void DropEdition(v1::Scene& scene) {
  constexpr int kEditionField = 14;
  if (!scene.has_integrator()) return;
  v1::Integrator& integrator = *scene.mutable_integrator();
  v1::Integrator::GetReflection()->MutableUnknownFields(&integrator)->DeleteByNumber(kEditionField);
  if (integrator.ByteSizeLong() == 0) scene.clear_integrator();
}

using Columns = google::protobuf::RepeatedPtrField<v1::DataColumn>;

// A heading such as `x (m)` matched no name. A further bracket keeps it from matching `x` now.
void HideHeadingsWithUnits(Columns& data, const std::vector<std::string>& named) {
  for (v1::DataColumn& column : data) {
    const auto is_it = [&](const std::string& name) {
      return absl::EqualsIgnoreCase(name, column.name());
    };
    if (!Heading(column.name()).unit.empty() && std::ranges::none_of(named, is_it))
      column.mutable_name()->append(" (unread)");
  }
}

// A table read its first two columns, and an event's times were `t`, `time` or the first.
void PinDataColumns(v1::Scene& scene) {
  bool has_data = scene.optimize().has_fit();
  for (v1::Table& table : *scene.mutable_tables()) {
    if (table.data().empty()) continue;
    has_data = true;
    table.add_columns("1");
    table.add_columns("2");
    HideHeadingsWithUnits(*table.mutable_data(), {});
  }
  for (v1::Event& event : *scene.mutable_events()) {
    if (event.at().data().empty()) continue;
    has_data = true;
    Columns& data = *event.mutable_at()->mutable_data();
    const auto time = std::ranges::find_if(data, [](const v1::DataColumn& column) {
      return absl::EqualsIgnoreCase(column.name(), "t") ||
             absl::EqualsIgnoreCase(column.name(), "time");
    });
    v1::Assignment& pin = *event.mutable_at()->add_columns();
    pin.set_name("t");
    pin.set_value(std::to_string(time == data.end() ? 1 : time - data.begin() + 1));
    HideHeadingsWithUnits(data, {});
  }
  if (scene.optimize().has_fit()) {
    v1::Fit& fit = *scene.mutable_optimize()->mutable_fit();
    std::vector<std::string> named = {fit.by()};
    for (const v1::Assignment& column : fit.columns()) named.push_back(column.value());
    HideHeadingsWithUnits(*fit.mutable_data(), named);
  }
  // Data far from 0 is now refused unless the start is given.
  if (has_data && scene.time().start().empty()) scene.mutable_time()->set_start("0");
}

// Replaces each `name()` in `text`, and returns whether there was one.
bool ReplaceBareCalls(const std::string& name, const std::string& replacement, std::string& text) {
  bool found = false;
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    const auto before = static_cast<unsigned char>(at > 0 ? text[at - 1] : ' ');
    const size_t open = text.find_first_not_of(" \t\n", at + name.size());
    if (absl::ascii_isalnum(before) || before == '_' || open >= text.size() || text[open] != '(')
      continue;
    const size_t close = text.find_first_not_of(" \t\n", open + 1);
    if (close >= text.size() || text[close] != ')') continue;
    text.replace(at, close + 1 - at, replacement);
    found = true;
  }
  return found;
}

// With no key, `normal()` and `uniform()` were constant in a `set` too. A helper still is.
void KeepDrawsConstant(v1::Scene& scene) {
  for (const std::string name : {"normal", "uniform"}) {
    const std::string helper = "_constant_" + name;
    bool found = false;
    const auto rewrite = [&](std::string& text) { found |= ReplaceBareCalls(name, helper, text); };
    for (v1::Event& event : *scene.mutable_events()) {
      for (v1::Assignment& assignment : *event.mutable_set()) rewrite(*assignment.mutable_value());
    }
    // A `set` may reach a draw through a helper with arguments.
    for (std::string& equations : *scene.mutable_equations()) {
      if (!scene.events().empty()) rewrite(equations);
    }
    if (found) scene.add_equations(absl::StrCat(helper, " = ", name, "()"));
  }
}

// In order. A change to what a scene means, such as a new default, adds its rewrite here.
constexpr std::array kRewrites = {DropEdition, PinDataColumns, KeepDrawsConstant};

}  // namespace

void UpgradeScene(v1::Scene& scene) {
  for (const auto rewrite : kRewrites) rewrite(scene);
}

}  // namespace hooke::server
