#include "core/model/mechanics/point_model.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"
#include "core/model/language/tabulate.h"
#include "core/model/mechanics/space/surroundings.h"

namespace hooke {
namespace {

class PointTracer {
 public:
  PointTracer(Tracer& tracer, const v1::Scene& scene, World& world)
      : tracer_(tracer),
        scene_(scene),
        world_(world),
        particles_(*world.particles()),
        axes_(particles_.dimensions()),
        result_(tracer.graph().NewArray(std::ssize(PointTraits().Members()))) {}

  PointModel Trace() {
    model_.dimensions = axes_;
    model_.first_position = static_cast<int64_t>(particles_.Address(0, 0).value());
    model_.count = particles_.count();
    if (particles_.lone() > 0) AddLone();
    for (Strand& strand : particles_.strands()) AddStrand(strand);
    AddLinks();
    AddObstacles();
    model_.traits = tracer_.Assemble(result_, statements_);
    return std::move(model_);
  }

 private:
  // Adds what the world and the handles do.
  void AddSet(const ChainSet& set, PointTraits traits, Vector force, const Vector& target) {
    Graph& graph = tracer_.graph();
    const Expr particle = graph.Index(0) * set.length + graph.Index(1) + set.first;
    const Vector position = particles_.Position(particle);
    const Scope scope =
        WithHere({.loops = {{0, 0, set.count - 1}, {1, 0, set.length - 1}}}, InSpace(position));
    const Drag drag(tracer_, scene_.world(), axes_, scope);
    traits.free = Equal(particles_.Pinned(particle), 0);
    traits.damper = traits.mass * drag.rate();
    traits.spring = particles_.Grab(particle);
    force = force + traits.mass * GravityAt(tracer_, scene_.world(), axes_, scope) +
            traits.damper * drag.wind() + traits.spring * (particles_.GrabPoint() - position);
    std::ranges::copy(force, traits.force.begin());
    std::ranges::copy(target, traits.target.begin());
    model_.sets.push_back(set);
    statements_.push_back({scope.loops, StoresOf(traits, result_)});
  }

  void AddLone() {
    const Expr i = tracer_.graph().Index(0);
    const Entry applied = world_.mechanics()->AppliedToLone();
    Vector force(axes_);
    for (int axis = 0; axis < axes_; ++axis) force[axis] = applied(i * axes_ + axis);
    AddSet({.count = particles_.lone()}, {.mass = particles_.LoneMass()(i)}, force,
           particles_.Position(i) + Load(tracer_.clock, 1) * particles_.Velocity(i));
  }

  void AddStrand(Strand& strand) {
    AddSet(strand.set(),
           {.mass = strand.ParticleMass(), .radius = strand.Radius(), .rod = strand.rod()},
           world_.mechanics()->AppliedTo(strand),
           Attachment(tracer_, particles_, strand, world_.bodies()).Target());
  }

  void AddLinks() {
    std::vector<Links> parts;
    if (const Springs* springs = world_.mechanics()->springs()) parts.push_back(springs->links());
    if (const BodySprings* springs = world_.body_springs()) parts.push_back(springs->links());
    for (const Links& part : parts)
      model_.links.insert(model_.links.end(), part.ends.begin(), part.ends.end());
    if (model_.links.empty()) return;
    const Expr i = tracer_.graph().Index(0);
    LinkTraits traits = parts[0].traits;
    if (parts.size() == 2) {
      const int64_t split = std::ssize(parts[0].ends);
      const std::vector<Expr*> second = parts[1].traits.Members();
      auto next = second.begin();
      for (Expr* trait : traits.Members()) {
        *trait = Select(Less(i, split), WithCounter(*trait, 0, Min(i, split - 1)),
                        WithCounter(**next++, 0, Max(i - split, 0)));
      }
    }
    statements_.push_back({{{0, 0, std::ssize(model_.links) - 1}}, StoresOf(traits, result_)});
  }

  void AddObstacles() {
    const Obstacles& obstacles = world_.obstacles();
    Vector center(axes_);
    for (int axis = 0; axis < axes_; ++axis) center[axis] = Load(result_, axis);
    for (model_.obstacles = 0; model_.obstacles < obstacles.size(); ++model_.obstacles) {
      const Touch touch = obstacles.Against(model_.obstacles, center, Load(result_, 3));
      SurfaceTraits traits{touch.gap, touch.friction, touch.restitution};
      std::ranges::copy(touch.normal, traits.normal.begin());
      std::ranges::copy(touch.velocity, traits.velocity.begin());
      statements_.push_back({.stores = StoresOf(traits, result_)});
    }
  }

  Tracer& tracer_;
  const v1::Scene& scene_;
  World& world_;
  Particles& particles_;
  int axes_;
  Array result_;
  PointModel model_;
  std::vector<Statement> statements_;
};

SolverOptions ReadSolverOptions(Tracer& tracer, const v1::Integrator& integrator) {
  const auto number = [&](const std::string& key, const std::string& text, double absent,
                          double most) {
    const std::string field = "integrator." + key;
    const double given = StructuralField(tracer, field, text, absent);
    const double value = most == 1 ? given : WholeOrNan(given);
    if (text.empty() || (value > 0 && value < most)) return value;
    throw BadInput({field},
                   absl::StrCat("`", key, "` is ", ExactText(given), " but must be ",
                                most == 1 ? "between 0 and 1" : "a positive whole number below ",
                                most == 1 ? "" : absl::StrCat(most)));
  };
  SolverOptions options;
  options.method =
      static_cast<LinearMethod>(ChoiceIn("integrator.solver", integrator.solver(),
                                         {kLinearMethodNames.begin(), kLinearMethodNames.end()}));
  options.tolerance =
      number("solver_tolerance", integrator.solver_tolerance(), options.tolerance, 1);
  options.iterations =
      static_cast<int64_t>(number("solver_iterations", integrator.solver_iterations(),
                                  static_cast<double>(options.iterations), 1e9));
  options.threads = static_cast<int>(number("threads", integrator.threads(), 0, 1e4));
  if (options.method == LinearMethod::kDirect &&
      !(integrator.solver_tolerance().empty() && integrator.solver_iterations().empty())) {
    tracer.warnings.emplace_back(
        "`solver_tolerance` and `solver_iterations` are for `cg` and `pcg`, and the solver is "
        "`direct`");
  }
  return options;
}

}  // namespace

void TracePoints(Tracer& tracer, const v1::Scene& scene, World* world) {
  const SolverOptions options = ReadSolverOptions(tracer, scene.integrator());
  const bool named = !scene.integrator().solver().empty();
  if (world == nullptr || world->particles() == nullptr) {
    if (options.method != LinearMethod::kDirect)
      tracer.warnings.emplace_back("`solver` is for particles and strands, and the scene has none");
    return;
  }
  const bool repeats = std::ranges::any_of(
      scene.springs(), [](const v1::Spring& spring) { return !spring.for_().empty(); });
  if (scene.strands().empty() && !repeats && !named && !HasObstacles(scene)) return;
  tracer.definition.points = PointTracer(tracer, scene, *world).Trace();
  tracer.definition.points->solver = options;
}

}  // namespace hooke
