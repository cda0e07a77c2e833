// A model as solvers see it: its functions, and the kernels that are traced from them on demand.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "core/expr/passes/jacobian.h"
#include "core/jit/kernel.h"
#include "core/system/definition.h"

namespace hooke {

// Immutable but for its caches, and safe to share between threads.
class System {
 public:
  explicit System(Definition definition);

  const Definition& operator*() const { return definition_; }
  const Definition* operator->() const { return &definition_; }

  // The same system for when some switch is slid along.
  const System& Sliding() const;
  // The same system with derivatives along `directions` directions. Valid while this one lives.
  const System& Sensitive(int64_t directions) const;
  // The same system for a run that sets no handle from outside, which makes them constants.
  const System& Unhandled() const;
  // The same system without derivatives.
  const System& Plain() const { return plain_ != nullptr ? *plain_ : *this; }
  // Of the rates by the state, diagonal included. May throw LimitExceeded.
  const Jacobian& RatesJacobian() const;

  // `function` as it runs best: unrolled if it is small, and with its loops peeled if not.
  static Function Tuned(const Function& function);

  // The value kept under `key`, which `make` makes the first time.
  template <typename T, typename Make>
  const T& Cached(const std::string& key, const Make& make) const {
    return *static_cast<const T*>(
        Lookup(values_, key, [&] { return std::make_shared<const T>(make()); }).get());
  }

  // The same for the kernel of what `trace` makes, under keys of their own.
  std::shared_ptr<const Kernel> KernelOf(const std::string& key,
                                         const std::function<Function()>& trace) const;

 private:
  using Cache = std::unordered_map<std::string, std::shared_ptr<const void>>;

  const std::shared_ptr<const void>& Lookup(
      Cache& cache, const std::string& key,
      const std::function<std::shared_ptr<const void>()>& make) const;

  Definition definition_;
  const System* plain_ = nullptr;  // Of a system with sensitivities.
  mutable std::recursive_timed_mutex mutex_;
  mutable Cache values_, kernels_;
};

// A run's handle on one kernel of a system. Nothing is traced or allocated until it is first used.
class LazyMachine {
 public:
  // `key` names what `trace` makes, among all the kernels of `system`.
  LazyMachine(const System& system, std::string key, std::function<Function()> trace);
  // For a function of the system's definition.
  LazyMachine(const System& system, std::string key, const Function& function);

  Machine* operator->() { return machine_ ? &*machine_ : Create(); }

 private:
  Machine* Create();

  const System* system_;
  std::string key_;
  std::function<Function()> trace_;
  std::optional<Machine> machine_;
};

// The inputs of a system's functions.
struct Point {
  double t = 0;
  const double* state = nullptr;
  const double* parameters = nullptr;
  const double* modes = nullptr;
};

// Evaluates a function that takes a system's arguments. Use it from one thread at a time.
class Evaluator {
 public:
  template <typename Source>
  Evaluator(const System& system, std::string key, const Source& function)
      : machine_(system, std::move(key), function) {}

  // The result, which is valid until the next call.
  const std::vector<double>& operator()(const Point& at, double second_clock = 0) {
    result_.resize(machine_->kernel().sizes()[kResult]);
    const std::array<double, 2> clock = {at.t, second_clock};
    machine_->Run({clock.data(), at.state, at.parameters, at.modes, result_.data()});
    return result_;
  }

 private:
  LazyMachine machine_;
  std::vector<double> result_;
};

// The rounding scale of each result g of `function`: an interval bound on sum_i |y_i dg/dy_i|,
// which is about the sum of the sizes of its terms. The rounding error of g is about epsilon times
// that.
Function RoundingScaleOf(const Function& function);

}  // namespace hooke
