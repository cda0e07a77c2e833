#include "scene_file/overrides.h"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"

namespace hooke::client {
namespace {

using Parameters = google::protobuf::RepeatedPtrField<v1::Parameter>;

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

// `i` and `2` for `u[i][2]`.
std::vector<std::string> Subscripts(const std::string& name) {
  const std::string brackets = name.substr(std::min(name.find('['), name.size()));
  std::vector<std::string> subscripts =
      absl::StrSplit(brackets, absl::ByAnyChar("[]"), absl::SkipWhitespace());
  for (std::string& subscript : subscripts) absl::StripAsciiWhitespace(&subscript);
  return subscripts;
}

// The indices of `rest[1][2]`; none for `rest`; nothing at all for `knots[i]`.
std::optional<std::vector<int>> IndicesOf(const std::string& name) {
  std::vector<int> indices;
  for (const std::string& subscript : Subscripts(name)) {
    if (!absl::SimpleAtoi(subscript, &indices.emplace_back())) return std::nullopt;
  }
  return indices;
}

// Where each `for` outside brackets stands in `text`.
std::vector<size_t> FindRanges(const std::string& text) {
  std::vector<size_t> found;
  int depth = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i - 1] == '[' || text[i - 1] == '(') ++depth;
    if (text[i - 1] == ']' || text[i - 1] == ')') --depth;
    if (depth == 0 && text.compare(i, 3, "for") == 0 && absl::ascii_isspace(text[i + 3]) &&
        (absl::ascii_isspace(text[i - 1]) || text[i - 1] == ')' || text[i - 1] == ']')) {
      found.push_back(i);
    }
  }
  return found;
}

// For `w[i]: 0 for i in 1..n`, gives `HOLDER[i - 1] for i in 1..n`. Nothing for a parameter whose
// indices all start at 0.
std::optional<std::string> ShiftedLookup(const v1::Parameter& parameter,
                                         const std::string& holder) {
  const std::string& text = parameter.value().expression();
  const std::vector<size_t> ranges = FindRanges(text);
  const std::vector<std::string> subscripts = Subscripts(parameter.name());
  if (ranges.empty() || ranges.size() != subscripts.size()) return std::nullopt;
  std::vector<std::string> lookups(ranges.size());
  bool shifted = false;
  for (size_t r = 0; r < ranges.size(); ++r) {
    const std::string head = text.substr(ranges[r] + 3, text.find("..", ranges[r]) - ranges[r] - 3);
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(head, absl::MaxSplits(" in ", 1));
    const std::string variable = Trimmed(parts.first);
    const std::string first = Trimmed(parts.second);
    const size_t own = std::ranges::find(subscripts, variable) - subscripts.begin();
    shifted |= first != "0" || own == subscripts.size();
    const bool plain = std::ranges::all_of(first, absl::ascii_isalnum);
    lookups[own < subscripts.size() ? own : r] =
        absl::StrCat("[", variable, " - ", plain ? first : absl::StrCat("(", first, ")"), "]");
  }
  if (!shifted) return std::nullopt;
  return absl::StrCat(holder, absl::StrJoin(lookups, ""), " ", text.substr(ranges.front()));
}

// Sets all of the parameter at `index`, and returns the index of the entry that took the value.
int SetWhole(const v1::Parameter& setting, Parameters& list, int index) {
  v1::Parameter& parameter = list[index];
  const std::string stem = Stem(parameter.name());
  const std::string holder = stem + "_values";
  const std::optional<std::string> formula = ShiftedLookup(parameter, holder);
  if (!formula || setting.name() != stem || setting.value().items().empty()) {
    parameter = setting;
    return index;
  }
  // A list counts from 0, so the parameter keeps its own ranges and reads a list beside it.
  const bool ours = parameter.value().expression() == *formula;
  parameter.mutable_value()->set_expression(*formula);
  int found = 0;
  while (found < list.size() && !(ours && list[found].name() == holder)) ++found;
  if (found == list.size()) list.Add()->set_name(holder);
  *list[found].mutable_value() = setting.value();
  return found;
}

absl::StatusOr<std::string> SetParameter(const v1::Parameter& setting, const std::string& field,
                                         Parameters& list, int entry) {
  const std::optional<std::vector<int>> indices = IndicesOf(setting.name());
  if (!indices || indices->empty())
    return absl::StrCat(field, "[", SetWhole(setting, list, entry), "]");
  v1::Value* value = list[entry].mutable_value();
  std::string path = absl::StrCat(field, "[", entry, "].value");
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

absl::StatusOr<std::string> SetWeights(const v1::Parameter& setting, int network,
                                       v1::Scene& scene) {
  if (setting.name() != scene.networks(network).name() || setting.value().items().empty())
    return absl::InvalidArgumentError("a network's weights are set all at once, from a list");
  *scene.mutable_networks(network)->mutable_weights() = setting.value();
  return absl::StrCat("networks[", network, "].weights");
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

// If all of `formula` is an `if` that starts with `head`, its last argument. Otherwise `formula`.
std::string OtherBranch(const std::string& formula, const std::string& head) {
  if (!formula.starts_with(head)) return formula;
  size_t comma = 0;
  size_t end = head.size();
  for (int depth = 1; end < formula.size() && depth > 0; ++end) {
    if (formula[end] == '(' || formula[end] == '[') ++depth;
    if (formula[end] == ')' || formula[end] == ']') --depth;
    if (formula[end] == ',' && depth == 1) comma = end;
  }
  return comma > 0 && end == formula.size() ? formula.substr(comma + 1, end - comma - 2) : formula;
}

// Turns `w[i]: BODY for i in 1..n` into `w[i]: if(i == 2, VALUE, BODY) for i in 1..n`, or replaces
// the value of such an `if`. Returns whether `setting` is an entry of that formula.
bool SetFormulaEntry(const v1::Parameter& setting, v1::Parameter& parameter) {
  const std::optional<std::vector<int>> indices = IndicesOf(setting.name());
  const std::vector<std::string> subscripts = Subscripts(parameter.name());
  const std::vector<size_t> ranges = FindRanges(parameter.value().expression());
  if (Stem(parameter.name()) != Stem(setting.name()) || ranges.empty() || !indices ||
      indices->empty() || indices->size() != subscripts.size() ||
      !setting.value().items().empty()) {
    return false;
  }
  std::string head = "if(";
  for (size_t k = 0; k < subscripts.size(); ++k)
    absl::StrAppend(&head, k > 0 ? " and " : "", subscripts[k], " == ", (*indices)[k]);
  head += ", ";
  std::string& text = *parameter.mutable_value()->mutable_expression();
  const std::string& value = setting.value().expression();
  text = absl::StrCat(head, value, ", ",
                      Trimmed(OtherBranch(Trimmed(text.substr(0, ranges[0])), head)), ") ",
                      text.substr(ranges[0]));
  return true;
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
      return SetParameter(setting, field, *list, i);
    }
  }
  for (int i = 0; i < scene.networks_size(); ++i) {
    if (known.emplace_back(scene.networks(i).name()) != stem) continue;
    return SetWeights(setting, i, scene);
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

absl::Status ApplyValues(const v1::NamedValues& values, v1::Scene& scene) {
  const v1::Parameter setting = SettingOf(values);
  for (Parameters* list : {scene.mutable_parameters(), scene.mutable_discrete()}) {
    for (v1::Parameter& parameter : *list) {
      if (SetFormulaEntry(setting, parameter)) return absl::OkStatus();
    }
  }
  return ApplySetting(setting, scene).status();
}

absl::Status ApplyOptimum(const v1::Optimum& optimum, v1::Scene& scene) {
  for (const v1::NamedValues& tuned : optimum.parameters()) {
    if (!tuned.experiment().empty()) continue;  // A scene has no place for it.
    HOOKE_RETURN_IF_ERROR(ApplyValues(tuned, scene));
  }
  return absl::OkStatus();
}

absl::Status ApplyExperiment(const v1::Optimum& optimum, const std::string& experiment,
                             v1::Scene& scene) {
  for (const auto* list : {&optimum.from_data(), &optimum.parameters()}) {
    for (const v1::NamedValues& values : *list) {
      if (values.experiment().empty() || values.experiment() == experiment)
        HOOKE_RETURN_IF_ERROR(ApplyValues(values, scene));
    }
  }
  return absl::OkStatus();
}

absl::Status ReplaceField(const std::string& section, const std::string& field,
                          const std::string& value, v1::Scene& scene) {
  const auto* outer = v1::Scene::descriptor()->FindFieldByName(section);
  const auto* type = outer == nullptr || outer->is_repeated() ? nullptr : outer->message_type();
  const auto* inner = type == nullptr ? nullptr : type->FindFieldByName(field);
  if (inner == nullptr || inner->is_repeated() ||
      inner->type() != google::protobuf::FieldDescriptor::TYPE_STRING) {
    return absl::InvalidArgumentError(absl::StrCat("a scene has no field ", section, ".", field));
  }
  google::protobuf::Message& message = *v1::Scene::GetReflection()->MutableMessage(&scene, outer);
  message.GetReflection()->SetString(&message, inner, value);
  if (field == "method") scene.mutable_integrator()->clear_tableau();
  return absl::OkStatus();
}

}  // namespace hooke::client
