#include "tests/core/support.h"

#include <stdexcept>

#include "core/base/text.h"
#include "core/integrate/methods.h"
#include "core/optimize/optimization.h"
#include "scene_file/scene_file.h"

namespace hooke {
namespace {

template <typename T>
T Value(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

client::SceneFile FileOf(const std::string& yaml) {
  return Value(client::SceneFile::Parse({.name = "s.yaml", .text = yaml}, ""));
}

Sample SampleOf(const std::vector<std::string>& columns, const double* row) {
  Sample sample;
  for (const std::string& column : columns) sample[column] = *row++;
  return sample;
}

}  // namespace

std::string ExampleText(const std::string& name) {
  return Value(client::ReadTextFile(HOOKE_EXAMPLES "/" + name + ".yaml")).text;
}

v1::Scene SceneOf(const std::string& yaml) { return FileOf(yaml).scene(); }

std::shared_ptr<const Model> ModelOf(const std::string& yaml) {
  return Value(Model::Build(SceneOf(yaml)));
}

std::string With(const std::string& yaml, const std::string& integrator) {
  return yaml + "\nintegrator: {" + integrator + "}\n";
}

Outcome Simulate(const Model& model) {
  const auto simulation = Value(model.StartRun());
  std::vector<double> rows;
  Outcome outcome{.status = simulation->Advance(Goal::End(), {}, &rows).status(),
                  .stats = simulation->Stats()};
  const std::vector<std::string> columns = simulation->Columns();
  for (size_t at = 0; at < rows.size(); at += columns.size())
    outcome.samples.push_back(SampleOf(columns, &rows[at]));
  for (const std::string& warning : simulation->TakeWarnings()) outcome.warnings += warning + "\n";
  return outcome;
}

Outcome Simulate(const std::string& yaml) { return Simulate(*ModelOf(yaml)); }

std::vector<Sample> Samples(const std::string& yaml) {
  Outcome outcome = Simulate(yaml);
  if (!outcome.status.ok()) throw std::runtime_error(outcome.status.ToString() + "\n" + yaml);
  return outcome.samples;
}

Sample Last(const std::string& yaml) {
  const auto simulation = Value(ModelOf(yaml)->StartRun());
  const absl::Status status = simulation->Advance(Goal::End(), {}, nullptr).status();
  if (!status.ok()) throw std::runtime_error(status.ToString() + "\n" + yaml);
  return Present(*simulation);
}

std::string Failure(const std::string& yaml) {
  const absl::Status status = Simulate(yaml).status;
  if (!absl::IsAborted(status))
    throw std::runtime_error("did not fail: " + status.ToString() + "\n" + yaml);
  return std::string(status.message());
}

std::string Refusal(const std::string& yaml) {
  const client::SceneFile file = FileOf(yaml);
  const absl::Status status = Model::Build(file.scene()).status();
  if (status.ok()) return "accepted";
  const std::string placed(
      file.Blame(PlaceOf(status).value(), std::string(status.message())).message());
  return placed.substr(0, placed.find('\n'));
}

Sample Present(Simulation& simulation) {
  std::vector<double> row;
  simulation.AppendSample(row);
  return SampleOf(simulation.Columns(), row.data());
}

Progress Reach(Simulation& simulation, const Goal& goal) {
  return Value(simulation.Advance(goal, {}, nullptr));
}

v1::Gradient GradientOf(const std::string& yaml) {
  const auto run = Value(GradientRun::Start(ModelOf(yaml)));
  while (!Value(run->Advance({}))) {
  }
  return run->Result();
}

v1::Optimum OptimumOf(const std::string& yaml) {
  const auto search = Value(Optimization::Start(ModelOf(yaml)));
  while (!Value(search->Advance({}))) {
  }
  return search->Best();
}

double BallHeight(double t, double restitution) {
  constexpr double kGravity = 9.81;
  double speed = std::sqrt(2 * kGravity);
  for (t += speed / kGravity; t > 2 * speed / kGravity; speed *= restitution)
    t -= 2 * speed / kGravity;
  return speed * t - kGravity * t * t / 2;
}

std::vector<std::string> EveryMethod(double dt) {
  std::vector<std::string> all;
  for (const Method& method : BuiltInMethods())
    all.push_back("method: " + method.name + ", dt: " + ExactText(dt));
  return all;
}

}  // namespace hooke
