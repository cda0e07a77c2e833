#include "core/system/sliding.h"

#include <limits>

#include "core/expr/passes/jacobian.h"
#include "core/system/functions.h"

namespace hooke {
namespace {

// Newton's iterations where modes multiply each other. They start midway, at most 1 from the
// answer.
constexpr int kNonlinearIterations = 6;

// The rate of each surface, as a function of the modes' values alone.
Function SurfaceRates(const Definition& plain) {
  Builder out(*plain.graph);
  std::vector<View> arguments = out.Arguments(std::span(plain.rates.arguments).first(kModes));
  arguments.emplace_back(out.Argument(plain.switches));
  const View rates = arguments.emplace_back(out.Temporary(plain.states));
  out.Call(plain.rates, arguments);
  arguments[kResult] = out.Argument(plain.switches);
  TraceRateOf(out, plain.surfaces, arguments, rates);
  return out.Finish();
}

class EquivalentModes {
 public:
  explicit EquivalentModes(const Definition& plain)
      : count_(plain.switches), jacobian_(JacobianOf(SurfaceRates(plain), kModes, kResult, true)) {
    const bool linear =
        JacobianOf(jacobian_.function, kModes, kResult + 1, false).pattern->entries() == 0;
    iterations_ = linear ? 1 : kNonlinearIterations;
  }

  View Trace(Builder& out, const std::vector<View>& arguments) const {
    const View flags = arguments[kModes].Part(count_, count_);
    const Array rows = IndexTable(out.graph(), jacobian_.pattern->Rows());
    const Array columns = IndexTable(out.graph(), jacobian_.pattern->column);
    View modes = arguments[kModes].Part(0, count_);
    for (int iteration = 0; iteration < iterations_; ++iteration) {
      const View rates = out.Temporary(count_);
      const View slopes = out.Temporary(jacobian_.pattern->entries());
      out.Call(jacobian_.function, {arguments[kClock], arguments[kState], arguments[kParameters],
                                    modes, rates, slopes});
      // A mode that does not slide keeps its value, and so does one that has no effect.
      const Array matrix = out.Map(slopes.size, [&](Expr e) {
        const Expr diagonal = Equal(Load(rows, e), Load(columns, e));
        const Expr slope = slopes[e] - diagonal * std::numeric_limits<double>::min();
        // A twin's row says that it changes as its leader does.
        const Expr flag = flags[Load(rows, e)];
        const Expr copy = diagonal - Equal(Abs(flag) - 2, Load(columns, e)) * Sign(flag);
        return Select(flag * flags[Load(columns, e)], Select(Equal(flag, 1), slope, copy),
                      diagonal);
      });
      const Array right =
          out.Map(count_, [&](Expr k) { return Select(Equal(flags[k], 1), rates[k], 0); });
      const View change = out.Solved({jacobian_.pattern, matrix}, right);
      modes =
          out.Map(count_, [&](Expr k) { return Select(flags[k], modes[k] - change[k], modes[k]); });
    }
    return modes;
  }

 private:
  int64_t count_;
  Jacobian jacobian_;
  int iterations_ = 1;
};

}  // namespace

Definition SlidingDefinition(const Definition& plain) {
  const EquivalentModes equivalent(plain);
  const auto sliding = [&](const Function& function) {
    return TraceLike(function, ResultSize(function),
                     [&](Builder& out, std::vector<View> arguments) {
                       arguments[kModes] = equivalent.Trace(out, arguments);
                       out.Call(function, arguments);
                     });
  };
  Definition result = plain;
  ForEachFunction(result, [&](Function& function, const FunctionTraits& traits) {
    if (traits.slides) function = sliding(function);
  });
  result.outputs = sliding(plain.frozen_outputs);
  result.watch =
      TraceLike(plain.surfaces, plain.switches, [&](Builder& out, std::vector<View> arguments) {
        const View flags = arguments[kModes].Part(plain.switches, plain.switches);
        const View modes = equivalent.Trace(out, arguments);
        const View surfaces = out.Temporary(plain.switches);
        out.Call(plain.surfaces,
                 {arguments[kClock], arguments[kState], arguments[kParameters], modes, surfaces});
        out.Assign(arguments[kResult],
                   [&](Expr k) { return Select(flags[k], modes[k], surfaces[k]); });
      });
  return result;
}

}  // namespace hooke
