// The keys of the scene's `optimize` that say how to search.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hooke {

class Tracer;
struct Objective;
namespace v1 {
class Optimize;
}  // namespace v1

// Past this many varied numbers, a fit's dense Jacobian takes too long to factorize.
inline constexpr int64_t kMostFittedValues = 1000;

struct SearchOptions {
  enum class Method : uint8_t {
    kDefault,
    kLbfgs,
    kLevenbergMarquardt,
    kAdam,
    kGradientDescent,
    kGlobal
  };

  Method method = Method::kDefault;
  std::optional<double> rate;
  int64_t seed = 0;
};

// What an optimizer asks of a scene.
struct OptimizerTraits {
  SearchOptions::Method method = SearchOptions::Method::kDefault;
  std::string_view name;
  bool needs_residuals = false;
  bool needs_bounds = false;
  bool takes_rate = false;
  std::optional<int64_t> most_values;  // Where it has a lower limit than a scene has.
};

// The optimizer that `optimize.method` calls `name`, or null.
const OptimizerTraits* FindOptimizer(std::string_view name);

// Requires the objective's varied parameters, and checks that they suit the method.
SearchOptions ReadSearchOptions(Tracer& tracer, const v1::Optimize& optimize,
                                const Objective& objective);

}  // namespace hooke
