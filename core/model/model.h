// The way into the solver: a scene becomes a model, and a model starts simulations.
//
// Errors throughout the core are INVALID_ARGUMENT for bad input (see core/base/input_error.h) and
// ABORTED for a simulation or optimization that failed.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/integrate/simulation.h"
#include "core/model/limits.h"
#include "core/model/objective/objective.h"
#include "hooke/v1/results.pb.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

struct Layout;
struct Method;
struct RunRequest;

// A validated scene. Immutable, so any number of threads and simulations may share one, and with
// it the machine code.
class Model {
 public:
  static absl::StatusOr<std::shared_ptr<const Model>> Build(const v1::Scene& scene,
                                                            const Limits& limits = {});
  // The same, where the scene may also name one of `own_methods`. See core/integrate/methods.h.
  static absl::StatusOr<std::shared_ptr<const Model>> Build(const v1::Scene& scene,
                                                            const Limits& limits,
                                                            const std::vector<Method>& own_methods);
  ~Model();

  v1::ModelDescription Describe() const;
  // The names of its states, parameters and outputs. See core/system/layout.h.
  const Layout& layout() const;

  // A simulation at the scene's start. It may outlive the model. Its first Advance fires the events
  // due at the start and gives the first sample. A run fails here if the scene has no `until`; a
  // session needs none, and may step past it.
  absl::StatusOr<std::unique_ptr<Simulation>> StartRun() const;
  absl::StatusOr<std::unique_ptr<Simulation>> StartSession() const;

  // Continues from what Simulation::Save gave for a session of the same scene: bit for bit if this
  // build saved it on this family of processors, and else from the same state, as after a Set.
  // DATA_LOSS if the bytes are damaged or belong to another scene.
  absl::StatusOr<std::unique_ptr<Simulation>> RestoreSession(const std::string& saved) const;

  // The same model, but with runs that start where a simulation of the same scene stands. The
  // scene's `until` may differ. Events keep their schedule, and a fit keeps only its measurements
  // from the origin's `time` to its `until`.
  absl::StatusOr<std::shared_ptr<const Model>> From(const Origin& origin) const;

  // For the parts of the core that drive runs themselves.
  const RunRequest& request() const { return *request_; }
  // The same, with the states and events that the scene's cost needs. Parameters are where they
  // were.
  const RunRequest& cost_request() const { return cost_request_ ? *cost_request_ : *request_; }
  const std::optional<Objective>& objective() const { return objective_; }
  // INVALID_ARGUMENT if the scene has no `until`.
  absl::Status RequireEnd() const;

 private:
  Model();
  // `plain` is the objective of an earlier trace, for a second one that serves its cost.
  void Trace(const v1::Scene& scene, const Limits& limits, const std::vector<Method>& own_methods,
             const Objective* plain = nullptr);

  std::unique_ptr<RunRequest> request_, cost_request_;
  std::optional<Objective> objective_;
  v1::ModelDescription summary_;  // The description, but for what the system's layout holds.
};

}  // namespace hooke
