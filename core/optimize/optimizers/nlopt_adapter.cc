#include "core/optimize/optimizers/nlopt_adapter.h"

#include <nlopt.h>

#include <algorithm>
#include <memory>
#include <new>

namespace hooke {
namespace {

// DIRECT keeps every point, and slows as they add up.
constexpr int64_t kMostSystematic = 20'000;
// A random search starts anew once its points have drawn this close together.
constexpr double kDrawnTogether = 1e-4;

}  // namespace

// One run of one of NLopt's algorithms.
struct NloptAdapter::Library {
  Library(NloptAdapter& owner, nlopt_algorithm algorithm)
      : adapter(owner), handle(nlopt_create(algorithm, owner.lower_.size()), nlopt_destroy) {}

  static double Value(unsigned /*n*/, const double* x, double* /*gradient*/, void* data) {
    auto& self = *static_cast<Library*>(data);
    const std::optional<double> value = self.adapter.Ask(x);
    if (!value) nlopt_force_stop(self.handle.get());
    return value.value_or(0);
  }

  // Returns whether to go on. 0 `evaluations` means no limit.
  bool Run(int evaluations, double tolerance) {
    if (!handle) return false;
    nlopt_set_min_objective(handle.get(), Value, this);
    nlopt_set_lower_bounds1(handle.get(), 0);
    nlopt_set_upper_bounds1(handle.get(), 1);
    nlopt_set_maxeval(handle.get(), evaluations);
    nlopt_set_xtol_abs1(handle.get(), tolerance);
    std::vector<double> x(adapter.lower_.size(), 0.5);

    double value = 0;
    const nlopt_result result = nlopt_optimize(handle.get(), x.data(), &value);
    return result != NLOPT_OUT_OF_MEMORY && result != NLOPT_INVALID_ARGS &&
           nlopt_get_force_stop(handle.get()) == 0;
  }

  NloptAdapter& adapter;
  std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> handle;
};

NloptAdapter::NloptAdapter(std::vector<double> lower, std::vector<double> upper, int64_t systematic,
                           uint64_t seed)
    : lower_(std::move(lower)),
      upper_(std::move(upper)),
      point_(lower_.size()),
      thread_([=, this] { Explore(systematic, seed); }) {}

NloptAdapter::~NloptAdapter() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void NloptAdapter::Explore(int64_t systematic, uint64_t seed) {
  nlopt_srand(seed);
  const auto count = static_cast<int>(std::clamp<int64_t>(systematic, 1, kMostSystematic));
  bool going = Library(*this, NLOPT_GN_DIRECT).Run(count, 0);
  while (going) going = Library(*this, NLOPT_GN_CRS2_LM).Run(0, kDrawnTogether);
  const std::lock_guard lock(mutex_);
  ending_ = true;
  changed_.notify_all();
}

std::optional<double> NloptAdapter::Ask(const double* in_cube) {
  std::unique_lock lock(mutex_);
  for (size_t k = 0; k < point_.size(); ++k)
    point_[k] = (1 - in_cube[k]) * lower_[k] + in_cube[k] * upper_[k];
  asking_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !asking_ || ending_; });
  return ending_ ? std::nullopt : std::optional(value_);
}

const std::vector<double>& NloptAdapter::Point() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return asking_ || ending_; });
  if (ending_) throw std::bad_alloc();
  return point_;
}

void NloptAdapter::Supply(double value) {
  Point();
  const std::lock_guard lock(mutex_);
  value_ = value;
  asking_ = false;
  changed_.notify_all();
}

}  // namespace hooke
