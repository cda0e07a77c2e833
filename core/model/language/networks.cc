#include "core/model/language/networks.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"

namespace hooke {
namespace {

// A pass over a layer's units takes this many inputs, which spares loads and stores of the sums.
constexpr int64_t kInputsPerPass = 8;
// The last layer starts small, so that an untrained controller disturbs a model little.
constexpr double kLastLayerGain = 0.1;

// The sums of one dense layer. `weights` holds a row for each input, and then the biases.
View LayerSums(Builder& out, const View& inputs, const View& weights, const View& sums) {
  const int64_t width = sums.size;
  const auto terms = [&](Expr first, int64_t count, Expr unit, Expr sum) {
    for (int64_t k = 0; k < count; ++k)
      sum += weights[(first + k) * width + unit] * inputs[first + k];
    return sum;
  };
  const int64_t passes = inputs.size / kInputsPerPass;
  out.Assign(sums, [&](Expr unit) {
    return terms(passes * kInputsPerPass, inputs.size % kInputsPerPass, unit,
                 weights[unit + inputs.size * width]);
  });
  if (passes == 0) return sums;
  const Expr pass = out.graph().Index(0);
  const Expr unit = out.graph().Index(1);
  out.Add({.loops = {{0, 0, passes - 1}, {1, 0, width - 1}},
           .stores = {
               {sums.array, unit, terms(pass * kInputsPerPass, kInputsPerPass, unit, 0), true}}});
  return sums;
}

}  // namespace

class Networks::Network final : public Symbol {
 public:
  Network(Tracer& tracer, const v1::Network& network, std::string field)
      : tracer_(tracer), network_(network), field_(std::move(field)) {}

  std::string Kind() const override { return "a network"; }
  bool IsVariedWhole() const override { return true; }

  Expr Read(const Syntax& use, const Scope& scope) override {
    if (use.primes > 0 || !use.field.empty()) RequirePlainName(use, scope, Kind());
    const Array outputs = Outputs();
    if (use.indices.empty() && outputs->size == 1) return Load(outputs, 0);
    const Box box = {{0, static_cast<double>(outputs->size - 1)}};
    const std::vector<Expr> indices = IndicesIn(tracer_, use, scope, box);
    return Load(outputs, SafePositionIn(box, indices, scope.loops));
  }

  ParameterBlock* Tunable() override {
    if (weights_ != nullptr) return weights_;
    const Tracer::Working working(tracer_, &field_, network_.name(), {field_ + ".layers"});
    const int64_t count = ReadWidths();
    ParameterBlock& block = tracer_.AddParameters(count, {field_ + ".layers"});
    block.group = {.name = network_.name(),
                   .ranges = {{0, static_cast<double>(count - 1)}},
                   .quantities = {{.first = {Region::kParameter, block.offset}}}};
    const std::vector<double> values = network_.has_weights() ? Given(count) : Random();
    std::copy(values.begin(), values.end(), tracer_.definition.parameters.begin() + block.offset);
    return weights_ = &block;
  }

  Array Outputs() {
    if (outputs_ != nullptr) return outputs_;
    int64_t first = Tunable()->offset;
    const Tracer::Working working(tracer_, this, network_.name(), {field_ + ".inputs"});
    std::vector<Expr> inputs;
    Sources sources = kFromParameter;
    for (const std::string& text : network_.inputs()) {
      const std::string field = absl::StrCat(field_, ".inputs[", inputs.size(), "]");
      sources |= inputs.emplace_back(EvaluateField(tracer_, field, text)).sources();
    }
    Builder out(tracer_.graph());
    const Array outputs = out.Argument(tracer_.graph().NewArray(widths_.back(), sources));
    View layer = out.Vector(inputs);
    for (size_t k = 1; k < widths_.size(); ++k) {
      const bool last = k + 1 == widths_.size();
      const View weights = View(tracer_.parameters).Part(first, (layer.size + 1) * widths_[k]);
      const View sums = LayerSums(out, layer, weights, last ? outputs : out.Temporary(widths_[k]));
      if (!last) layer = out.Map(sums.size, [&](Expr j) { return Make(Op::kTanh, sums[j]); });
      first += weights.size;
    }
    tracer_.Define(outputs, out.Finish().body);
    return outputs_ = outputs;
  }

 private:
  // Returns the number of weights.
  int64_t ReadWidths() {
    if (network_.inputs().empty())
      throw BadInput({field_ + ".inputs"}, "a network needs `inputs`, such as [x, x']");
    if (network_.layers().empty()) {
      throw BadInput({field_ + ".layers"},
                     "a network needs `layers`, such as [16, 1]; the last is its outputs");
    }
    widths_ = {network_.inputs_size()};
    double count = 0;
    for (const std::string& text : network_.layers()) {
      const Place place{absl::StrCat(field_, ".layers[", widths_.size() - 1, "]")};
      const double given = StructuralField(tracer_, place.field, text);
      const double width = WholeOrNan(given);
      if (!(width >= 1)) {
        throw BadInput(place, absl::StrCat("a layer has ", ExactText(given),
                                           " units, but needs a whole number from 1 up"));
      }
      count += static_cast<double>(widths_.back() + 1) * width;
      tracer_.CheckCount(count, "weights", place);
      widths_.push_back(static_cast<int64_t>(width));
    }
    return static_cast<int64_t>(count);
  }

  std::vector<double> Given(int64_t count) const {
    const auto& items = network_.weights().items();
    if (items.size() != count) {
      throw BadInput(
          {field_ + ".weights"},
          absl::StrCat("these inputs and layers need a list of ", count, " weights, not ",
                       items.size(), "; leave `weights` out to start from random ones"));
    }
    std::vector<double> values;
    values.reserve(count);
    for (const v1::Value& item : items) {
      const std::string field =
          absl::StrCat(field_, ".weights.items[", values.size(), "].expression");
      const Expr value = EvaluateField(tracer_, field, item.expression());
      if (!value.is_constant()) throw BadInput({field}, "a weight must be a number");
      values.push_back(value.value());
    }
    return values;
  }

  // Uniform, with the variance that keeps the size of a signal from layer to layer. Biases are 0.
  std::vector<double> Random() const {
    std::vector<double> values;
    for (size_t k = 1; k < widths_.size(); ++k) {
      const double reach = (k + 1 == widths_.size() ? kLastLayerGain : 1) *
                           std::sqrt(3 / static_cast<double>(widths_[k - 1]));
      for (int64_t e = 0; e < widths_[k - 1] * widths_[k]; ++e) {
        const double uniform = Make(Op::kHash, network_.seed(), std::ssize(values)).value();
        values.push_back(reach * (2 * uniform - 1));
      }
      values.resize(values.size() + widths_[k]);
    }
    return values;
  }

  Tracer& tracer_;
  const v1::Network& network_;
  const std::string field_;
  std::vector<int64_t> widths_;  // Of the inputs, and then of each layer.
  ParameterBlock* weights_ = nullptr;
  Array outputs_ = nullptr;
};

Networks::Networks(Tracer& tracer, const v1::Scene& scene) {
  for (const v1::Network& network : scene.networks()) {
    const std::string field = absl::StrCat("networks[", networks_.size(), "]");
    networks_.push_back(std::make_shared<Network>(tracer, network, field));
    tracer.Declare(CheckedName(field + ".name", network.name()), networks_.back(),
                   {field + ".name"});
  }
}

void Networks::AddWeights() {
  for (const auto& network : networks_) network->Tunable();
}

std::vector<Group> Networks::Finish() {
  std::vector<Group> groups;
  groups.reserve(networks_.size());
  for (const auto& network : networks_) {
    network->Outputs();
    groups.push_back(network->Tunable()->group);
  }
  return groups;
}

}  // namespace hooke
