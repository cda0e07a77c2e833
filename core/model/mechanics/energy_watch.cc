#include "core/model/mechanics/energy_watch.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "core/model/language/parameters.h"
#include "core/model/mechanics/space/surroundings.h"

namespace hooke {
namespace {

bool IsZero(const std::string& text) {
  double value = 0;
  return (text.empty() || absl::SimpleAtod(text, &value)) && value == 0;
}

// Judges the fields of a scene by their text.
class Steadiness {
 public:
  explicit Steadiness(Tracer& tracer) : tracer_(tracer) {}

  bool steady() const { return steady_; }

  // The scene stays steady if `text` reads only parameters.
  void Add(const std::string& text) {
    if (double number = 0; steady_ && !text.empty() && !absl::SimpleAtod(text, &number))
      Add(tracer_.Parse("", text).syntax);
  }
  void Add(const Texts& texts) {
    for (const std::string& text : texts) Add(text);
  }
  void Add(const google::protobuf::RepeatedPtrField<v1::Value>& values) {
    for (const v1::Value& value : values) {
      Add(value.expression());
      Add(value.items());
    }
  }

 private:
  void Add(const Syntax& syntax) {
    if (syntax.kind == Syntax::Kind::kName) {
      const Symbol* symbol = tracer_.Find(syntax.name);
      steady_ &= symbol == nullptr ? syntax.name != "t" && syntax.name != "here"
                                   : dynamic_cast<const ParameterSymbol*>(symbol) != nullptr;
    }
    for (const Syntax& part : syntax.indices) Add(part);
    for (const Syntax& part : syntax.operands) Add(part);
  }

  Tracer& tracer_;
  bool steady_ = true;
};

bool IsPushed(const v1::Scene& scene) {
  const auto any = [](const auto& list, const auto& test) {
    return std::any_of(list.begin(), list.end(), test);
  };
  return !scene.world().wind().empty() || any(scene.particles(), [](const v1::Particle& each) {
    return !each.force().empty();
  }) || any(scene.bodies(), [](const v1::Body& each) {
    return !each.forces().empty() || each.driven();
  }) || any(scene.world().spheres(), [](const v1::Sphere& each) { return !each.attach().empty(); });
}

bool IsSteady(Tracer& tracer, const v1::Scene& scene) {
  Steadiness fields(tracer);
  const v1::World& world = scene.world();
  for (const Texts* texts : {&world.gravity(), &world.ground().point(), &world.ground().normal(),
                             &world.walls().min(), &world.walls().max()}) {
    fields.Add(*texts);
  }
  for (const v1::Sphere& sphere : world.spheres()) {
    fields.Add(sphere.center());
    fields.Add(sphere.radius());
  }
  for (const v1::Particle& particle : scene.particles()) fields.Add(particle.mass());
  for (const v1::Body& body : scene.bodies()) {
    fields.Add(body.mass());
    fields.Add(body.inertia());
  }
  for (const v1::Spring& spring : scene.springs()) {
    for (const std::string* text : {&spring.stiffness(), &spring.rest(), &spring.softening()})
      fields.Add(*text);
  }
  return fields.steady();
}

}  // namespace

void TraceEnergyWatch(Tracer& tracer, const v1::Scene& scene, World& world) {
  // The implicit steps of strands are chosen because they take energy away.
  if (!scene.conserved().empty() || !scene.strands().empty() || IsPushed(scene) ||
      !IsSteady(tracer, scene))
    return;
  const bool may_lose = !IsZero(scene.world().drag()) || HasObstacles(scene) ||
                        std::any_of(scene.springs().begin(), scene.springs().end(),
                                    [](const v1::Spring& each) { return !IsZero(each.damping()); });
  tracer.definition.energy = {tracer.FunctionOf(std::array{world.Energy(), world.KineticEnergy()}),
                              may_lose};
}

}  // namespace hooke
