// Runs scenes that are written as YAML, through the core's public interface.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/model/model.h"

namespace hooke {

using Sample = std::map<std::string, double>;
using testing::HasSubstr;
inline constexpr double kPi = std::numbers::pi;

// The text of examples/NAME.yaml.
std::string ExampleText(const std::string& name);

// These throw if the scene is refused.
v1::Scene SceneOf(const std::string& yaml);
std::shared_ptr<const Model> ModelOf(const std::string& yaml);

struct Outcome {
  absl::Status status;
  std::vector<Sample> samples;
  std::string warnings;
  v1::RunStats stats;
};

// `integrator` is the inside of that key's braces.
std::string With(const std::string& yaml, const std::string& integrator);
Outcome Simulate(const Model& model);
Outcome Simulate(const std::string& yaml);
// These throw unless the run succeeds, or fails.
std::vector<Sample> Samples(const std::string& yaml);
Sample Last(const std::string& yaml);
std::string Failure(const std::string& yaml);
// The error, as `s.yaml:LINE:COLUMN: cause`, or "accepted".
std::string Refusal(const std::string& yaml);

Sample Present(Simulation& simulation);
Progress Reach(Simulation& simulation, const Goal& goal);

v1::Gradient GradientOf(const std::string& yaml);
v1::Optimum OptimumOf(const std::string& yaml);

inline const std::string kOscillator = R"(
parameters: {k: 1}
equations: [x'' = -k*x]
initial: {x: 1}
time: {until: 10}
)";

inline const std::string kBall = R"(
parameters: {e: 0.8}
equations: [y'' = -9.81]
initial: {y: 1}
events: [{name: bounce, when: y < 0, set: {y': -e*y'}}]
)";

double BallHeight(double t, double restitution = 0.8);

// The inside of `integrator` for each built-in method, with this dt.
std::vector<std::string> EveryMethod(double dt);
inline const std::vector<std::string> kAdaptive = {
    "method: dopri5", "method: dop853", "method: rodas", "method: radau", "method: auto"};

}  // namespace hooke
