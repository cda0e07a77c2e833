#include "core/system/system.h"

#include "absl/strings/str_cat.h"
#include "core/base/stopwatch.h"
#include "core/expr/passes/interval.h"
#include "core/expr/passes/peel.h"
#include "core/expr/passes/unroll.h"
#include "core/system/functions.h"
#include "core/system/sensitivity.h"
#include "core/system/sliding.h"

namespace hooke {
namespace {

// Straight-line code of up to this many operations compiles in about a tenth of a second.
constexpr int64_t kUnrolledOperations = 2000;

// `system` with its handles as constants. Nothing if an event sets one, or if the system is so
// large that its loops hide their cost.
std::optional<Definition> WithFixedHandles(const Definition& system) {
  const Function& rates = system.rates;
  if (!IsUnrolled(rates)) return std::nullopt;
  for (const EventRule& event : system.events) {
    for (const auto [region, offset] : event.targets) {
      if (region == Region::kParameter && system.IsHandle(offset)) return std::nullopt;
    }
  }
  Rewriter fix([&](const Node& node, const Rewriter::Args& args) {
    const auto offset = static_cast<int64_t>(args[0].value());
    const bool handle = node.op == Op::kLoad && node.array == rates.arguments[kParameters] &&
                        args[0].is_constant() && system.IsHandle(offset);
    return handle ? Expr(system.parameters[offset]) : Remake(node, args);
  });
  Definition fixed = system;
  ForEachFunction(fixed, [&](Function& function, const FunctionTraits& traits) {
    if (!traits.moves_state) return;
    function = System::Tuned(function);
    for (Statement& statement : function.body) statement = Rewritten(statement, fix);
  });
  return fixed;
}

}  // namespace

System::System(Definition definition) : definition_(std::move(definition)) {
  definition_.rates = Tuned(definition_.rates);
}

const System& System::Sliding() const {
  if (plain_ != nullptr) return plain_->Sliding().Sensitive(definition_.directions);
  return *Cached<std::unique_ptr<System>>(
      "sliding", [&] { return std::make_unique<System>(SlidingDefinition(definition_)); });
}

const System& System::Sensitive(int64_t directions) const {
  return *Cached<std::unique_ptr<System>>(absl::StrCat("sensitive ", directions), [&] {
    auto system = std::make_unique<System>(WithSensitivities(definition_, directions));
    system->plain_ = this;
    return system;
  });
}

const System& System::Unhandled() const {
  if (definition_.handles == 0) return *this;
  const auto& system = Cached<std::unique_ptr<System>>("unhandled", [&] {
    std::optional<Definition> fixed = WithFixedHandles(definition_);
    return fixed ? std::make_unique<System>(*std::move(fixed)) : nullptr;
  });
  return system ? *system : *this;
}

const Jacobian& System::RatesJacobian() const {
  return Cached<Jacobian>("jacobian", [&] {
    Jacobian jacobian = JacobianOf(definition_.rates, kState, kResult, true);
    jacobian.function = Tuned(jacobian.function);
    return jacobian;
  });
}

Function System::Tuned(const Function& function) {
  std::optional<Function> unrolled = Unrolled(function, kUnrolledOperations);
  return unrolled ? *std::move(unrolled) : Peeled(function);
}

std::shared_ptr<const Kernel> System::KernelOf(const std::string& key,
                                               const std::function<Function()>& trace) const {
  return std::static_pointer_cast<const Kernel>(Lookup(kernels_, key, [&] {
    return std::make_shared<const Kernel>(Tuned(trace()), definition_.engine);
  }));
}

const std::shared_ptr<const void>& System::Lookup(
    Cache& cache, const std::string& key,
    const std::function<std::shared_ptr<const void>()>& make) const {
  const auto lock = LockInterruptibly(mutex_);
  std::shared_ptr<const void>& entry = cache[key];
  if (!entry) {
    const Stopwatch watch(Activity::kCompiling);
    entry = make();
  }
  return entry;
}

LazyMachine::LazyMachine(const System& system, std::string key, std::function<Function()> trace)
    : system_(&system), key_(std::move(key)), trace_(std::move(trace)) {}

LazyMachine::LazyMachine(const System& system, std::string key, const Function& function)
    : LazyMachine(system, std::move(key), [&function] { return function; }) {}

Machine* LazyMachine::Create() { return &machine_.emplace(system_->KernelOf(key_, trace_)); }

Function RoundingScaleOf(const Function& function) {
  constexpr double kNudge = 0x1p-30;
  const int64_t size = ResultSize(function);
  return TraceLike(function, size, [&](Builder& out, std::vector<View> arguments) {
    const View state = arguments[kState];
    const View scale = arguments[kResult];
    const auto nudged = [&](double by) {
      return out.Map(state.size, [&](Expr i) { return state[i] + by * Abs(state[i]); });
    };
    const View low = arguments[kResult] = out.Temporary(size);
    const View high = out.Temporary(size);
    arguments[kState] = nudged(-kNudge);
    arguments.insert(arguments.end(), {nudged(kNudge), high});
    out.Call(Bounds(function, std::array<int, 2>{kState, kResult}), arguments);
    out.Assign(scale, [&](Expr k) { return FiniteOrZero(high[k] - low[k]) / (2 * kNudge); });
  });
}

}  // namespace hooke
