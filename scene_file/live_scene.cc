#include "scene_file/live_scene.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace hooke::client {
namespace {

// An adaptive method plays from one sampling instant to the next, so these are its frames.
constexpr double kFramesPerSpan = 4000;
constexpr int kMostSliders = 100;
constexpr int kLongestSliderList = 12;

// Ranges such as `i in 0..9`.
using Loops = std::vector<std::string>;

// Has the server compute what a picture needs, so that the page evaluates no expression. The page
// finds each output by its text, which client/web/src/draw/gauges.ts spells in the same way.
class ViewOutputs {
 public:
  explicit ViewOutputs(v1::Scene& scene) : scene_(scene) {}

  void Add(std::string value, const Loops& loops = {}) {
    double number = 0;
    if (value.empty() || (absl::SimpleAtod(value, &number) && std::isfinite(number))) return;
    std::string name = absl::StrCat("_view", scene_.outputs_size());
    for (const std::string& loop : loops) {
      const absl::string_view range = absl::StripAsciiWhitespace(loop);
      absl::StrAppend(&name, "[", range.substr(0, range.find(' ')), "]");
      absl::StrAppend(&value, " for ", loop);
    }
    if (!values_.insert(value).second) return;
    v1::Assignment& output = *scene_.add_outputs();
    output.set_name(name);
    output.set_value(value);
  }

  void Add(const google::protobuf::RepeatedPtrField<std::string>& vector, const Loops& loops = {}) {
    for (const std::string& expression : vector) Add(expression, loops);
  }

  // Each index of a name such as `cloth[i+1][j]`.
  void AddIndices(const std::string& name, const Loops& loops) {
    int depth = 0;
    size_t first = 0;
    for (size_t at = 0; at < name.size(); ++at) {
      if (name[at] == '[' && depth++ == 0) first = at + 1;
      if (name[at] == ']' && --depth == 0) Add(name.substr(first, at - first), loops);
    }
  }

  void AddSliders(const v1::ModelDescription& model) {
    for (const v1::NamedValues& parameter : model.parameters()) {
      if (values_.size() >= kMostSliders) return;
      // A network's name stands for its weights here, but for its outputs in an expression.
      const auto is_it = [&](const v1::Network& network) {
        return network.name() == parameter.name();
      };
      if (std::ranges::any_of(scene_.networks(), is_it)) continue;
      if (parameter.shape().empty()) Add(parameter.name());
      if (parameter.shape_size() != 1 || parameter.values_size() > kLongestSliderList) continue;
      const int64_t first = parameter.first_index().empty() ? 0 : parameter.first_index(0);
      for (int entry = 0; entry < parameter.values_size(); ++entry) {
        Add(absl::StrCat(parameter.name(), "[", first + entry, "]"));
      }
    }
  }

 private:
  v1::Scene& scene_;
  std::set<std::string> values_;
};

}  // namespace

v1::Scene LiveScene(v1::Scene scene, const v1::ModelDescription& model) {
  if (model.has_until() && model.until() != model.start() && !model.has_dt()) {
    scene.mutable_time()->set_every(
        ExactText(std::abs(model.until() - model.start()) / kFramesPerSpan));
  }
  ViewOutputs outputs(scene);
  outputs.AddSliders(model);
  const v1::World& world = scene.world();
  outputs.Add(world.ground().point());
  outputs.Add(world.ground().normal());
  outputs.Add(world.walls().min());
  outputs.Add(world.walls().max());
  for (const v1::Sphere& sphere : world.spheres()) {
    outputs.Add(sphere.center());
    outputs.Add(sphere.radius());
  }
  for (const v1::Body& body : scene.bodies()) {
    Loops copies;
    if (!body.count().empty()) copies.push_back(absl::StrCat("i in 0..(", body.count(), ")-1"));
    outputs.Add(body.shape().sphere(), copies);
    outputs.Add(body.shape().box(), copies);
  }
  for (const v1::Spring& spring : scene.springs()) {
    const Loops loops(spring.for_().begin(), spring.for_().end());
    for (const std::string& end : spring.between()) outputs.AddIndices(end, loops);
    for (const v1::Value& point : spring.at()) {
      for (const v1::Value& coordinate : point.items()) outputs.Add(coordinate.expression(), loops);
    }
  }
  return scene;
}

}  // namespace hooke::client
