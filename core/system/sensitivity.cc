#include "core/system/sensitivity.h"

#include <cmath>

#include "core/expr/passes/derivative.h"
#include "core/system/functions.h"

namespace hooke {
namespace {

class Widener {
 public:
  Widener(const Definition& plain, int64_t directions)
      : graph_(*plain.graph),
        layout_{std::ssize(plain.parameters), directions},
        width_(directions + 1) {
    inputs_.arguments = {
        plain.rates.arguments[kClock], graph_.NewArray(plain.states * width_, kFromState),
        graph_.NewArray(layout_.size(), kFromParameter), plain.rates.arguments[kModes]};
  }

  const SensitivityLayout& layout() const { return layout_; }

  // The same results as before.
  Function Values(const Function& function) const {
    return TraceLike(
        inputs_, ResultSize(function),
        [&](Builder& out, const std::vector<View>& wide) { out.Call(function, Narrow(wide)); });
  }

  // Results with their derivatives. Those of a function that is used `at_instants` include the
  // shift of the instant itself.
  Function Derivatives(const Function& function, bool at_instants) const {
    const int64_t directions = layout_.directions;
    const int64_t size = ResultSize(function);
    return TraceLike(inputs_, size * width_, [&](Builder& out, const std::vector<View>& wide) {
      std::vector<View> arguments = Narrow(wide);
      arguments[kResult] = wide[kResult].Part(0, size, width_);
      const View clock = out.Map(2 * directions, [](Expr /*d*/) { return Expr(0); });
      if (at_instants)
        out.Copy(clock.Part(0, directions),
                 wide[kParameters].Part(layout_.TimeShift(0), directions));
      const View state = out.Temporary(arguments[kState].size * directions);
      const View result = out.Temporary(size * directions);
      CopyDerivatives(out, wide[kState], state, false);
      arguments.insert(
          arguments.end(),
          {clock, state,
           wide[kParameters].Part(layout_.parameters, layout_.parameters * directions), result});
      std::vector<int> active = {kClock, kState, kParameters, kResult};
      if (!at_instants) {
        active.erase(active.begin());
        arguments.erase(arguments.begin() + kResult + 1);
      }
      out.Call(Tangent(function, active, directions), arguments);
      CopyDerivatives(out, wide[kResult], result, true);
    });
  }

 private:
  std::vector<View> Narrow(std::vector<View> arguments) const {
    arguments[kState] = arguments[kState].Part(0, arguments[kState].size / width_, width_);
    return arguments;
  }

  // Between values with their derivatives, and the derivatives alone.
  void CopyDerivatives(Builder& out, const View& wide, const View& alone, bool to_wide) const {
    if (wide.size == 0) return;
    const Expr i = graph_.Index(0);
    const Expr d = graph_.Index(1);
    const Expr in_wide = i * width_ + d + 1;
    const Expr in_alone = i * layout_.directions + d;
    out.Add({.loops = {{0, 0, wide.size / width_ - 1}, {1, 0, layout_.directions - 1}},
             .stores = {to_wide ? Store{wide.array, in_wide, alone[in_alone]}
                                : Store{alone.array, in_alone, wide[in_wide]}}});
  }

  Graph& graph_;
  SensitivityLayout layout_;
  int64_t width_;
  Function inputs_;
};

}  // namespace

SensitivityLayout SensitivityLayout::Of(const Definition& definition) {
  const int64_t directions = definition.directions;
  return {(std::ssize(definition.parameters) - directions) / (directions + 1), directions};
}

int64_t DirectionsFor(int64_t count) {
  const int64_t runs = (count + kMostDirections - 1) / kMostDirections;
  return count == 0 ? 0 : (count + runs - 1) / runs;
}

double DirectionLength(double value) { return value == 0 ? 1 : std::ldexp(1, std::ilogb(value)); }

Function WithDerivatives(const Definition& plain, int64_t directions, const Function& function) {
  return Widener(plain, directions).Derivatives(function, false);
}

Definition WithSensitivities(const Definition& plain, int64_t directions) {
  const Widener widen(plain, directions);
  Definition wide = plain;
  wide.directions = directions;
  wide.states *= directions + 1;
  wide.positions *= directions + 1;
  wide.integrals *= directions + 1;
  wide.parameters.resize(widen.layout().size());
  if (std::optional<Rotations>& rotations = wide.rotations) {
    rotations->first *= directions + 1;
    rotations->count *= directions + 1;
  }
  ForEachFunction(wide, [&](Function& function, const FunctionTraits& traits) {
    using enum FunctionTraits::Derivatives;
    if (traits.derivatives == kUnchanged) return;
    function = traits.derivatives == kNone
                   ? widen.Values(function)
                   : widen.Derivatives(function, traits.derivatives == kAtInstant);
  });
  wide.surface_tangents = widen.Derivatives(plain.surfaces, false);
  return wide;
}

}  // namespace hooke
