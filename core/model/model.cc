#include "core/model/model.h"

#include "core/base/guarded.h"
#include "core/base/status_macros.h"
#include "core/integrate/driver/driver.h"
#include "core/model/assemble/events.h"
#include "core/model/assemble/initial.h"
#include "core/model/assemble/integrator.h"
#include "core/model/assemble/outputs.h"
#include "core/model/assemble/rates.h"
#include "core/model/data/scene_data.h"
#include "core/model/language/networks.h"
#include "core/model/language/parameters.h"
#include "core/model/language/tables.h"
#include "core/model/mechanics/contact.h"
#include "core/model/mechanics/energy_watch.h"
#include "core/model/mechanics/point_model.h"
#include "core/system/adaptive_rewrites.h"
#include "core/system/observers.h"
#include "core/system/switches.h"

namespace hooke {
namespace {

void LayStates(Tracer& tracer, Equations& equations, World* world) {
  Definition& system = tracer.definition;
  equations.Shape();
  if (world != nullptr) world->Shape();
  system.positions = equations.positions() + (world != nullptr ? world->positions() : 0);
  const int64_t before_rotations = 2 * system.positions + equations.others();
  tracer.state->size = system.states =
      before_rotations + (world != nullptr ? world->others() : 0) + system.integrals;
  tracer.CheckCount(static_cast<double>(system.states), "states", {});
  equations.Lay();
  if (world != nullptr) world->Lay(equations.positions(), before_rotations);
  tracer.states_placed = true;
}

void RewriteForAdaptiveSteps(Tracer& tracer, const v1::Scene& scene) {
  Definition& system = tracer.definition;
  if (!scene.time().start().empty()) CompensateTime(system);
  if (const int64_t norms = CountDividingNorms(system); norms > 0)
    SmoothDividingNorms(system, tracer.AddParameters(norms, {"equations"}).offset);
}

std::shared_ptr<const Layout> LayoutOf(Tracer& tracer,
                                       std::span<const std::shared_ptr<ParameterSymbol>> parameters,
                                       std::vector<Group> weights, std::vector<Group> outputs,
                                       World* world) {
  auto layout = std::make_shared<Layout>(Layout{.columns = std::move(tracer.state_groups)});
  for (const auto& parameter : parameters) {
    const ParameterBlock& block = parameter->block();
    (block.is_column ? layout->columns : layout->parameters).push_back(block.group);
  }
  layout->hidden = std::move(tracer.hidden_groups);
  for (Group& group : weights) layout->parameters.push_back(std::move(group));
  if (world != nullptr && world->particles() != nullptr)
    layout->handles = world->particles()->HandleGroups();
  for (Group& group : outputs) layout->columns.push_back(std::move(group));
  if (layout->columns.empty()) {
    throw BadInput(
        {},
        "the scene has nothing to simulate; give it `equations`, a `lagrangian`, `particles`, "
        "`strands` or `bodies`");
  }
  return layout;
}

absl::StatusOr<std::unique_ptr<Simulation>> Start(const RunRequest& request,
                                                  const std::string* saved) {
  return Guarded([&]() -> absl::StatusOr<std::unique_ptr<Simulation>> {
    HOOKE_ASSIGN_OR_RETURN(std::unique_ptr<Driver> driver, Driver::Create(request));
    if (saved != nullptr) HOOKE_RETURN_IF_ERROR(driver->Restore(*saved));
    return std::make_unique<Simulation>(std::move(driver), request);
  });
}

}  // namespace

Model::Model() : request_(std::make_unique<RunRequest>()) {}
Model::~Model() = default;

absl::StatusOr<std::shared_ptr<const Model>> Model::Build(const v1::Scene& scene,
                                                          const Limits& limits) {
  return Build(scene, limits, {});
}

absl::StatusOr<std::shared_ptr<const Model>> Model::Build(const v1::Scene& scene,
                                                          const Limits& limits,
                                                          const std::vector<Method>& own_methods) {
  return Guarded([&]() -> absl::StatusOr<std::shared_ptr<const Model>> {
    std::shared_ptr<Model> model(new Model);
    model->Trace(scene, limits, own_methods);
    if (model->objective_ && model->objective_->reads_path) {
      Model extended;
      extended.Trace(scene, limits, own_methods, &*model->objective_);
      model->cost_request_ = std::move(extended.request_);
      model->objective_->waypoints = std::move(extended.objective_->waypoints);
    }
    return model;
  });
}

void Model::Trace(const v1::Scene& scene, const Limits& limits,
                  const std::vector<Method>& own_methods, const Objective* plain) {
  const SceneData data(scene);
  Tracer tracer(limits, scene.seed(), data);
  tracer.for_cost = plain != nullptr;
  if (tracer.for_cost) tracer.definition.integrals = plain->integrals;
  request_->locate_switches = ReadOptions(tracer, scene.integrator());

  // Every name is declared before any expression is read, so the order of definitions is free.
  const auto parameters = DeclareParameters(tracer, scene);
  const auto build_tables = DeclareTables(tracer, scene);
  Networks networks(tracer, scene);
  const std::shared_ptr<World> world = World::Declare(tracer, scene);
  Equations equations(tracer, scene);
  Outputs outputs(tracer, scene);
  if (world && tracer.Find("world") == nullptr) tracer.Declare("world", world, {});

  for (const auto& parameter : parameters) parameter->block();
  networks.AddWeights();
  build_tables();
  const Expr start = TraceSettings(tracer, scene);
  LayStates(tracer, equations, world.get());
  TraceInitial(tracer, scene, equations, world.get());
  TraceRates(tracer, equations, world.get());
  std::vector<Group> output_groups = outputs.Trace(world.get());
  TraceEvents(tracer, scene, start);
  if (world) {
    world->Finish();
    TraceContact(tracer, *world);
    TraceEnergyWatch(tracer, scene, *world);
  }
  TracePoints(tracer, scene, world.get());
  TraceExact(tracer, scene);
  std::vector<Group> weights = networks.Finish();
  request_->method = ChooseMethod(tracer, scene, own_methods);
  if (scene.has_optimize()) objective_ = TraceObjective(tracer, scene.optimize());

  Definition& system = tracer.definition;
  summary_.set_name(scene.name());
  summary_.set_start(tracer.start_time);
  const std::vector<double> settings = tracer.Run(system.settings);
  if (!std::isnan(settings[kUntil])) summary_.set_until(settings[kUntil]);
  if (system.step_size && !request_->method.adaptive && !system.step_size_reads_state) {
    summary_.set_dt(std::fmin(tracer.Run(*system.step_size)[0], settings[kMaxDt]));
  }
  if (objective_)
    output_groups.insert(output_groups.end(), objective_->hidden.begin(), objective_->hidden.end());
  system.layout =
      LayoutOf(tracer, parameters, std::move(weights), std::move(output_groups), world.get());
  if (objective_) CompleteObjective(tracer, scene.optimize(), *objective_);
  // Derivatives are carried across an event at the end of a step, and a cost must be that of the
  // same steps.
  if (!scene.has_optimize()) MarkObservers(system);
  FreezeSwitches(system, tracer.modes, request_->method.adaptive && request_->locate_switches,
                 tracer.warnings);
  if (request_->method.adaptive) RewriteForAdaptiveSteps(tracer, scene);
  request_->warnings = std::move(tracer.warnings);
  request_->system = std::make_shared<const System>(std::move(system));
}

v1::ModelDescription Model::Describe() const {
  const System& system = *request_->system;
  v1::ModelDescription description = summary_;
  description.set_state_count(system->states);
  description.set_switch_count(system->switches);
  description.set_method(request_->method.name);
  for (const Group& group : system->layout->columns) {
    for (const Group::Quantity& quantity : group.quantities) {
      *(quantity.first.region == Region::kOutput ? description.add_outputs()
                                                 : description.add_states()) =
          group.Summary() + quantity.suffix;
    }
  }
  for (const Group& group : system->layout->parameters) {
    v1::NamedValues& parameter = *description.add_parameters();
    parameter.set_name(group.name);
    const auto first = system->parameters.begin() + group.quantities[0].first.offset;
    parameter.mutable_values()->Add(first, first + group.size());
    for (const Range& range : group.ranges) {
      parameter.add_shape(range.count());
      parameter.add_first_index(static_cast<int64_t>(range.low));
    }
  }
  for (const EventRule& event : system->events) description.add_events(event.label);
  for (const std::string& warning : request_->warnings) description.add_warnings(warning);
  return description;
}

const Layout& Model::layout() const { return *(*request_->system)->layout; }

absl::Status Model::RequireEnd() const {
  return summary_.has_until()
             ? absl::OkStatus()
             : InputError({"time.until"},
                          "a run needs an end: give `until`, as in `time: {until: 10}`");
}

absl::StatusOr<std::unique_ptr<Simulation>> Model::StartRun() const {
  HOOKE_RETURN_IF_ERROR(RequireEnd());
  return StartSession();
}

absl::StatusOr<std::unique_ptr<Simulation>> Model::StartSession() const {
  return Start(*request_, nullptr);
}

absl::StatusOr<std::unique_ptr<Simulation>> Model::RestoreSession(const std::string& saved) const {
  return Start(*request_, &saved);
}

}  // namespace hooke
