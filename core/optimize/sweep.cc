#include "core/optimize/sweep.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/integrate/driver/driver.h"

namespace hooke {
namespace {

constexpr int64_t kMostMembers = 1'000'000'000;
constexpr size_t kMostAxes = 64;
constexpr int kRangeBisections = 10;

// The text that gives a parameter or a discrete state its value, if the scene has one for it alone.
std::string* ValueField(v1::Scene& scene, const std::string& name) {
  const std::vector<std::string> steps =
      absl::StrSplit(name, absl::ByAnyChar("[]"), absl::SkipWhitespace());
  for (auto* list : {scene.mutable_parameters(), scene.mutable_discrete()}) {
    const auto parameter = std::ranges::find(*list, steps[0], &v1::Parameter::name);
    if (parameter == list->end()) continue;
    v1::Value* value = parameter->mutable_value();
    for (size_t k = 1; k < steps.size(); ++k) {
      int index = 0;
      if (!absl::SimpleAtoi(steps[k], &index) || index < 0 || index >= value->items_size())
        return nullptr;
      value = value->mutable_items(index);
    }
    return value->mutable_expression();
  }
  return nullptr;
}

// Requires a continuous state, or a name with a ValueField.
void WriteValue(v1::Scene& scene, const std::string& name, const std::string& text) {
  if (std::string* field = ValueField(scene, name)) {
    *field = text;
    return;
  }
  const auto found = std::ranges::find(*scene.mutable_initial(), name, &v1::Assignment::name);
  v1::Assignment& start = found == scene.mutable_initial()->end() ? *scene.add_initial() : *found;
  start.set_name(name);
  start.set_value(text);
}

absl::Status CheckValues(const SweepAxis& axis) {
  if (axis.values.empty() ? axis.count < 1 : axis.count != 0)
    return absl::InvalidArgumentError(Quoted(axis.name) +
                                      " needs either a list of values or a positive count");
  if (!AllFinite(axis.values) || !std::isfinite(axis.from) || !std::isfinite(axis.to))
    return absl::InvalidArgumentError("the values of " + Quoted(axis.name) + " must be finite");
  return absl::OkStatus();
}

}  // namespace

double Sweep::Axis::operator[](int64_t member) const {
  const int64_t index = member / stride % given.count;
  return given.values.empty() ? spacing[index] : given.values[index];
}

absl::StatusOr<std::shared_ptr<const Sweep>> Sweep::Plan(const v1::Scene& scene,
                                                         std::vector<SweepAxis> axes,
                                                         std::span<const std::string> columns,
                                                         const Limits& limits) {
  HOOKE_ASSIGN_OR_RETURN(const std::shared_ptr<const Model> plain, Model::Build(scene, limits));
  HOOKE_RETURN_IF_ERROR(plain->RequireEnd());
  if (axes.empty()) return absl::InvalidArgumentError("a sweep needs something to vary");
  if (axes.size() > kMostAxes)
    return absl::InvalidArgumentError(
        absl::StrCat("the grid is past the limit of ", kMostAxes, " axes"));
  return Guarded([&]() -> absl::StatusOr<std::shared_ptr<const Sweep>> {
    std::shared_ptr<Sweep> sweep(new Sweep(scene, limits));
    for (SweepAxis& axis : axes) HOOKE_RETURN_IF_ERROR(sweep->AddAxis(std::move(axis), *plain));
    HOOKE_RETURN_IF_ERROR(sweep->ShareModel(plain));
    HOOKE_RETURN_IF_ERROR(sweep->ChooseColumns(columns));
    return sweep;
  });
}

const std::vector<std::string>& Sweep::warnings() const { return model_->request().warnings; }

absl::Status Sweep::AddAxis(SweepAxis given, const Model& plain) {
  HOOKE_RETURN_IF_ERROR(CheckValues(given));
  if (!given.values.empty()) given.count = std::ssize(given.values);
  const auto refuse = [&](const auto&... why) {
    return absl::InvalidArgumentError(absl::StrCat(Quoted(given.name), why...));
  };
  const Layout& layout = *(*plain.request().system)->layout;
  const std::optional<Selection> selection = layout.Find(given.name);
  if (!selection || selection->cells.empty())
    return refuse(" is no parameter or state", Suggestion(given.name, layout.KnownNames()));
  const Cell cell = selection->cells[0];
  if (cell.region == Region::kOutput)
    return refuse(" is an output, and only parameters and starting values can be varied");
  if (selection->cells.size() > 1)
    return refuse(" is a list; vary its entries, such as ", Quoted(layout.NameOf(cell)));
  given.name = layout.NameOf(cell);
  if (std::ranges::any_of(axes_, [&](const Axis& other) { return other.given.name == given.name; }))
    return refuse(" is varied twice");
  if (given.count > kMostMembers / members_)
    return absl::InvalidArgumentError(
        absl::StrCat("the grid is past the limit of ", kMostMembers, " members"));

  v1::Scene declared;
  *declared.mutable_parameters() = scene_.parameters();
  *declared.mutable_discrete() = scene_.discrete();
  const bool in_scene =
      cell.region == Region::kState || ValueField(declared, given.name) != nullptr;
  if (!in_scene && !selection->group->fixed_because.empty())
    return refuse(" cannot be varied, because ", selection->group->fixed_because);
  const bool is_start = std::ranges::any_of(
      layout.columns, [&](const Group& group) { return &group == selection->group; });
  if (is_start && !in_scene)
    return refuse(" starts from a formula; vary a parameter that the formula reads");
  members_ *= given.count;
  for (Axis& slower : axes_) slower.stride *= given.count;
  columns_.push_back((is_start ? "initial." : "") + given.name);
  const Spacing spacing(given.from, given.to, given.count);
  axes_.push_back(
      {.given = std::move(given), .spacing = spacing, .is_start = is_start, .in_scene = in_scene});
  return absl::OkStatus();
}

// A starting value becomes a parameter too, so that one model serves the whole grid.
absl::Status Sweep::ShareModel(const std::shared_ptr<const Model>& plain) {
  const Layout& plain_layout = *(*plain->request().system)->layout;
  HOOKE_ASSIGN_OR_RETURN(const std::unique_ptr<Driver> start, Driver::Create(plain->request()));
  std::optional<v1::Scene> scene;
  std::vector<std::string> names;
  std::vector<double> own;
  for (const Axis& axis : axes_) {
    const Cell cell = plain_layout.Find(axis.given.name)->cells[0];
    const RunState& state = start->run().state();
    own.push_back((cell.region == Region::kState ? state.z : state.parameters)[cell.offset]);
    names.push_back(axis.is_start ? absl::StrCat("start_of_sweep_axis_", names.size())
                                  : axis.given.name);
    if (!axis.is_start) continue;
    if (!scene) scene = scene_;
    v1::Parameter& parameter = *scene->add_parameters();
    parameter.set_name(names.back());
    parameter.mutable_value()->set_expression(ExactText(own.back()));
    WriteValue(*scene, axis.given.name, names.back());
  }
  model_ = plain;
  if (scene) {
    const auto shared = Model::Build(*scene, limits_);
    if (!shared.ok()) return absl::InvalidArgumentError(shared.status().message());
    model_ = *shared;
  }
  for (size_t k = 0; k < axes_.size(); ++k) {
    const Selection selection = *(*model_->request().system)->layout->Find(names[k]);
    const Group& group = *selection.group;
    axes_[k].offset = selection.cells[0].offset;
    if (group.set_flags) axes_[k].set_flag = *group.set_flags + selection.first_member;
    if (group.fixed_because.empty()) FindRange(axes_[k], own[k]);
  }
  return absl::OkStatus();
}

// A run does not repeat the checks of a scene, such as that masses are positive. So members share
// the model only as far from the scene's `own` value as the scene is found to stay valid.
void Sweep::FindRange(Axis& axis, double own) const {
  const SweepAxis& given = axis.given;
  const auto [least, most] = given.values.empty() ? std::ranges::minmax({given.from, given.to})
                                                  : std::ranges::minmax(given.values);
  const auto valid = [&](double value) {
    if (!axis.in_scene) return true;
    v1::Scene scene = scene_;
    WriteValue(scene, given.name, ExactText(value));
    return Model::Build(scene, limits_).ok();
  };
  const auto reach = [&](double far) {
    double near = own;
    if (far == own || valid(far)) return far;
    for (int k = 0; k < kRangeBisections; ++k) {
      const double middle = std::midpoint(near, far);
      (valid(middle) ? near : far) = middle;
    }
    return near;
  };
  axis.least = reach(std::min(least, own));
  axis.most = reach(std::max(most, own));
}

absl::StatusOr<std::shared_ptr<const Model>> Sweep::OwnModel(int64_t member) const {
  v1::Scene scene = scene_;
  for (const Axis& axis : axes_) {
    if (axis.in_scene) WriteValue(scene, axis.given.name, ExactText(axis[member]));
  }
  return Model::Build(scene, limits_);
}

// Where an axis decides the model's size, the columns are those of the larger of the grid's ends.
absl::Status Sweep::ChooseColumns(std::span<const std::string> patterns) {
  std::shared_ptr<const Model> model;
  const bool resizes =
      std::ranges::any_of(axes_, [](const Axis& axis) { return axis.least > axis.most; });
  for (const int64_t member : {int64_t{0}, members_ - 1}) {
    if (!resizes) break;
    const auto own = OwnModel(member);
    const auto states = [](const Model& each) { return (*each.request().system)->states; };
    if (own.ok() && (!model || states(**own) > states(*model))) model = *own;
  }
  if (!model) model = model_;
  std::vector<std::string> names = {"t"};
  std::vector<Cell> cells;
  (*model->request().system)->layout->ForEachColumn([&](Cell cell, const auto& name) {
    names.push_back(name());
    cells.push_back(cell);
  });
  patterns_.assign(patterns.begin(), patterns.end());
  if (patterns_.empty()) patterns_ = {"*"};
  HOOKE_ASSIGN_OR_RETURN(const std::vector<size_t> positions, MatchColumns(names, patterns_));
  for (const size_t position : positions) {
    columns_.push_back(names[position]);
    if (position > 0 && !resizes) cells_.push_back(cells[position - 1]);
  }
  if (patterns.empty()) patterns_.clear();
  return absl::OkStatus();
}

}  // namespace hooke
