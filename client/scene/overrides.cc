#include "client/scene/overrides.h"

#include <optional>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace hooke::client {
namespace {

constexpr int kMostListLevels = 8;

std::string Trimmed(std::string_view text) {
  return std::string(absl::StripAsciiWhitespace({text.data(), text.size()}));
}

// `knots` for `knots[i]`.
std::string Stem(const std::string& name) { return Trimmed(name.substr(0, name.find('['))); }

absl::Status ParseValue(const std::string& text, int level, v1::Value& value) {
  if (text.empty()) return absl::InvalidArgumentError("a value is missing");
  if (!text.starts_with('[')) {
    value.set_expression(text);
    return absl::OkStatus();
  }
  if (level == kMostListLevels) {
    return absl::InvalidArgumentError(
        absl::StrCat("lists nest past the limit of ", kMostListLevels, " levels"));
  }
  int depth = 0;
  for (size_t i = 0, item = 1; i < text.size(); ++i) {
    if (text[i] == '[' || text[i] == '(') ++depth;
    if (text[i] == ']' || text[i] == ')') --depth;
    if (depth == 0 && (text[i] != ']' || i + 1 < text.size())) break;
    if (depth == 0 || (depth == 1 && text[i] == ',')) {
      HOOKE_RETURN_IF_ERROR(
          ParseValue(Trimmed(text.substr(item, i - item)), level + 1, *value.add_items()));
      item = i + 1;
    }
    if (depth == 0) return absl::OkStatus();
  }
  return absl::InvalidArgumentError("the brackets of the list do not balance");
}

void SpellValues(std::span<const double> values, std::span<const int64_t> shape, v1::Value& value) {
  if (shape.empty()) {
    value.set_expression(ExactText(values.front()));
    return;
  }
  for (int64_t i = 0; i < shape.front(); ++i) {
    const size_t stride = values.size() / shape.front();
    SpellValues(values.subspan(i * stride, stride), shape.subspan(1), *value.add_items());
  }
}

// The indices of `rest[1][2]`; none for `rest`; nothing at all for `knots[i]`.
std::optional<std::vector<int>> IndicesOf(const std::string& name) {
  std::vector<int> indices;
  const std::string brackets = name.substr(std::min(name.find('['), name.size()));
  for (const absl::string_view part :
       absl::StrSplit(brackets, absl::ByAnyChar("[]"), absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(part, &indices.emplace_back())) return std::nullopt;
  }
  return indices;
}

absl::StatusOr<std::string> SetParameter(const v1::Parameter& setting, v1::Parameter& parameter,
                                         std::string path) {
  const std::optional<std::vector<int>> indices = IndicesOf(setting.name());
  if (!indices || indices->empty()) {
    parameter = setting;
    return path;
  }
  v1::Value* value = parameter.mutable_value();
  path += ".value";
  for (const int index : *indices) {
    const std::string stem = Quoted(Stem(setting.name()));
    if (value->items().empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the scene does not list such an entry of ", stem, "; set it as a whole"));
    }
    if (index < 0 || index >= value->items_size()) {
      return absl::InvalidArgumentError(absl::StrCat("the index ", index, " is outside ", stem,
                                                     ", which runs from 0 to ",
                                                     value->items_size() - 1));
    }
    value = value->mutable_items(index);
    absl::StrAppend(&path, ".items[", index, "]");
  }
  *value = setting.value();
  return path;
}

// The entry of `initial` for `name`, or -1. A derivative that was left out gets one.
int StartingValue(const std::string& name, v1::Scene& scene) {
  bool has_base = false;
  for (int i = 0; i < scene.initial_size(); ++i) {
    if (scene.initial(i).name() == name) return i;
    has_base |= scene.initial(i).name() == name.substr(0, name.find_last_not_of('\'') + 1);
  }
  if (!has_base) return -1;
  scene.add_initial()->set_name(name);
  return scene.initial_size() - 1;
}

}  // namespace

absl::StatusOr<v1::Parameter> ParseSetting(std::string_view text) {
  const size_t equals = text.find('=');
  v1::Parameter setting;
  setting.set_name(Trimmed(text.substr(0, equals)));
  if (equals == std::string_view::npos || setting.name().empty()) {
    return absl::InvalidArgumentError("expected NAME=VALUE");
  }
  HOOKE_RETURN_IF_ERROR(ParseValue(Trimmed(text.substr(equals + 1)), 0, *setting.mutable_value()));
  return setting;
}

v1::Parameter SettingOf(const v1::NamedValues& values) {
  v1::Parameter setting;
  setting.set_name(values.name());
  SpellValues({values.values().data(), values.values().data() + values.values_size()},
              {values.shape().data(), values.shape().data() + values.shape_size()},
              *setting.mutable_value());
  return setting;
}

absl::StatusOr<std::string> ApplySetting(const v1::Parameter& setting, v1::Scene& scene) {
  const std::string stem = Stem(setting.name());
  std::vector<std::string> known;
  for (const auto& [field, list] : {std::pair("parameters", scene.mutable_parameters()),
                                    std::pair("discrete", scene.mutable_discrete())}) {
    for (int i = 0; i < list->size(); ++i) {
      if (known.emplace_back(Stem(list->Get(i).name())) != stem) continue;
      return SetParameter(setting, *list->Mutable(i), absl::StrCat(field, "[", i, "]"));
    }
  }
  if (const int i = StartingValue(setting.name(), scene); i >= 0) {
    if (!setting.value().items().empty()) {
      return absl::InvalidArgumentError("a state starts from one value, not from a list");
    }
    scene.mutable_initial(i)->set_value(setting.value().expression());
    return absl::StrCat("initial[", i, "]");
  }
  for (const v1::Assignment& start : scene.initial()) known.push_back(start.name());
  return absl::InvalidArgumentError(absl::StrCat("the scene has no parameter or initial value ",
                                                 Quoted(setting.name()), Suggestion(stem, known)));
}

}  // namespace hooke::client
