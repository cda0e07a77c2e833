#include "core/integrate/run/run.h"

#include <algorithm>
#include <bit>
#include <chrono>

#include "absl/strings/str_format.h"
#include "core/base/text.h"

namespace hooke {

std::string Run::StateName(int64_t index) const {
  const int64_t width = system->directions + 1;
  const std::string name = Quoted(system->layout->NameOf({Region::kState, index / width}));
  return index % width == 0 ? name : "the gradient of " + name;
}

absl::Status Run::Failure(const std::string& cause) const {
  return absl::AbortedError(absl::StrFormat("at t = %.9g: %s", state_.now, cause));
}

void Run::WarnOnce(const std::string& kind, const std::string& warning) {
  if (std::find(warned.begin(), warned.end(), kind) != warned.end()) return;
  warned.push_back(kind);
  warnings.push_back(warning);
}

bool AllFinite(std::span<const double> values) {
  // Adding 1 to an exponent of all ones carries into the sign bit.
  const auto carry = [](double value) {
    return (std::bit_cast<uint64_t>(value) & (uint64_t{0x7ff} << 52)) + (uint64_t{1} << 52);
  };
  // A loop of fixed length is one that -O2 turns into vector instructions.
  constexpr size_t kBlock = 8;
  uint64_t carries = 0;
  for (; values.size() >= kBlock; values = values.subspan(kBlock)) {
    for (size_t i = 0; i < kBlock; ++i) carries |= carry(values[i]);
  }
  for (const double value : values) carries |= carry(value);
  return carries >> 63 == 0;
}

double LargestSize(std::span<const double> values) {
  double size = 0;
  for (const double value : values) size = std::max(size, std::abs(value));
  return size;
}

const std::vector<double>& MovingEvaluator::operator()(const Point& at, double second_clock) {
  std::optional<Evaluator>& evaluator = evaluators_[run_.sliding ? 1 : 0];
  if (!evaluator) {
    const System& system = run_.Moving();
    evaluator.emplace(system, key_, std::function<Function()>([&system, trace = trace_] {
                        return trace(system);
                      }));
  }
  return (*evaluator)(at, second_clock);
}

Normalizer::Normalizer(const Run& run) : run_(run) {
  if (run.system->rotations) unit_.emplace(run.system, "unit", run.system->rotations->unit);
}

void Normalizer::operator()(double* state) {
  if (!unit_) return;
  const std::vector<double>& unit = (*unit_)({.state = state});
  std::copy(unit.begin(), unit.end(), state + run_.system->rotations->first);
}

MovingEvaluator RatesEvaluator(const Run& run) {
  return {run, "rates", [](const System& system) { return system->rates; }};
}

double SecondsPerEvaluation(const Run& run, int64_t evaluations) {
  constexpr int64_t kMostTimed = 1000;
  const int64_t timed = std::clamp<int64_t>(evaluations / 100, 1, kMostTimed);
  LazyMachine rates(run.system, "rates", run.system->rates);
  std::vector<double> result(run.system->states);
  const std::array<double, 2> clock = {run.state().now, 0};
  const auto evaluate = [&](double repeats) {
    rates->Run({clock.data(), run.state().z.data(), run.state().parameters.data(),
                run.state().modes.data(), result.data()},
               repeats);
  };
  evaluate(static_cast<double>(evaluations));
  const auto start = std::chrono::steady_clock::now();
  for (int64_t k = 0; k < timed; ++k) evaluate(0);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(timed);
}

}  // namespace hooke
