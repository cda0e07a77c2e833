#include "core/model/mechanics/contact.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"

namespace hooke {
namespace {

// A start this little inside an obstacle, for the size of the scene, is on it.
constexpr double kStartingDepth = 1e-6;
// The size of a scene in which everything starts at the origin.
constexpr double kSmallestScene = 1e-8;
// The gap of a pair that cannot touch.
constexpr double kOutOfReach = 1e30;

// BodyKind of one shape, as expressions of loop counter 0.
struct Solids {
  Contact::BodyKind kind;
  Frame frame;
  Expr radius;
  std::optional<Vec3<Expr>> half_box;
  Expr inverse_mass;
  Symmetric3<Expr> inverse_inertia;
  std::function<Place(int64_t member)> place;
};

class ContactTracer {
 public:
  ContactTracer(Tracer& tracer, World& world)
      : tracer_(tracer),

        world_(world),
        obstacles_(world.obstacles()),
        member_(tracer.graph().Index(0)),
        geometry_(tracer.graph().NewArray(0)),
        gaps_(tracer.graph().NewArray(0)) {}

  Contact Trace() {
    if (world_.particles() != nullptr) AddParticles(*world_.particles());
    if (world_.bodies() != nullptr) {
      for (const BodyRun& run : world_.bodies()->runs()) AddBodies(run);
    }
    for (const Solids& solids : all_) AddMasses(solids);
    for (int k = 0; k < obstacles_.size(); ++k) contact_.obstacles.push_back(obstacles_.Name(k));
    gaps_->size = contact_.pairs;
    geometry_->size = contact_.pairs * Contact::kPairEntries + members_ * Contact::kBodyEntries;
    contact_.geometry = tracer_.Assemble(geometry_, geometry_statements_);
    contact_.gaps = tracer_.Assemble(gaps_, gap_statements_);
    CheckStart();
    return std::move(contact_);
  }

 private:
  void AddParticles(Particles& particles) {
    const int dimensions = particles.dimensions();
    Add({.kind = {.count = particles.count(),
                  .dimensions = dimensions,
                  .position = static_cast<int64_t>(particles.Address(0, 0).value()),
                  .member_stride = dimensions,
                  .held = world_.mechanics()->Held()},
         .frame = {.position = InSpace(particles.Position(member_))},
         .radius = particles.Radius()(member_),
         .inverse_mass = particles.InverseMass(member_),
         .place = [&particles](int64_t member) { return particles.PlaceOf(member); }});
  }

  void AddBodies(const BodyRun& whole) {
    Bodies& bodies = *world_.bodies();
    const auto is_box = [](const BodyEntry* entry) {
      return entry->solid() == BodyEntry::Solid::kBox;
    };
    for (const bool boxes : {false, true}) {
      // Boxes and balls have different numbers of pairs, so each stretch of one kind is a loop.
      for (auto first = whole.entries.begin(); first != whole.entries.end();) {
        first =
            std::find_if(first, whole.entries.end(), [&](auto* e) { return is_box(e) == boxes; });
        const auto last =
            std::find_if(first, whole.entries.end(), [&](auto* e) { return is_box(e) != boxes; });
        if (first != last) AddBodies(bodies, {{first, last}}, boxes);
        first = last;
      }
    }
  }

  void AddBodies(Bodies& bodies, const BodyRun& run, bool boxes) {
    const Vec3<Expr> half =
        bodies.GatherVector(run, [](BodyEntry& entry) { return entry.HalfSize(); });
    Add({.kind = {.count = run.count(),
                  .position = static_cast<int64_t>(bodies.Address(run.first(), 0).value()),
                  .axis_stride = bodies.count(),
                  .first_body = run.first(),
                  .held = world_.dynamics()->Held() + 6 * run.first()},
         .frame = bodies.FrameAt(member_ + run.first()),
         .radius = boxes ? 0 : half[0],
         .half_box = boxes ? std::optional(half) : std::nullopt,
         .inverse_mass = bodies.Gather(run, [](BodyEntry& entry) { return 1 / entry.Mass(); }),
         .inverse_inertia =
             bodies.GatherTensor(run, [](BodyEntry& entry) { return Inverse(entry.Inertia()); }),
         .place = [run](int64_t member) {
           const auto after = std::partition_point(
               run.entries.begin(), run.entries.end(),
               [&](const BodyEntry* entry) { return entry->first <= run.first() + member; });
           return Place{after[-1]->Field("position")};
         }});
  }

  // The points of a solid, from its centre, that may touch an obstacle. A ball's is its centre.
  std::vector<Vec3<Expr>> ArmsToward(const Solids& solids, int obstacle) const {
    if (!solids.half_box) return {{}};
    const Frame& frame = solids.frame;
    const Vec3<Expr>& half = *solids.half_box;
    if (const std::optional<Vec3<Expr>> center = obstacles_.Center(obstacle)) {
      Vec3<Expr> nearest = frame.ToBody(*center - frame.position);
      for (int axis = 0; axis < 3; ++axis)
        nearest[axis] = Max(Min(nearest[axis], half[axis]), -half[axis]);
      return {frame.orientation.Rotate(nearest)};
    }
    std::vector<Vec3<Expr>> corners = {{}};
    for (int axis = 0; axis < 3; ++axis) {
      Vec3<Expr> edge;
      edge[axis] = half[axis];
      edge = frame.orientation.Rotate(edge);
      for (size_t k = 0, known = corners.size(); k < known; ++k) {
        corners.push_back(corners[k] + edge);
        corners[k] = corners[k] - edge;
      }
    }
    return corners;
  }

  void Add(Solids solids) {
    Contact::BodyKind& kind = solids.kind;
    kind.first_member = std::exchange(members_, members_ + kind.count);
    kind.first_pair = contact_.pairs;
    std::vector<std::vector<Vec3<Expr>>> arms;
    for (int k = 0; k < obstacles_.size(); ++k) {
      arms.push_back(ArmsToward(solids, k));
      kind.obstacles.insert(kind.obstacles.end(), arms.back().size(), k);
    }
    contact_.pairs += kind.count * std::ssize(kind.obstacles);
    tracer_.CheckCount(static_cast<double>(contact_.pairs), "pairs that may touch", {"world"});
    const std::vector<Loop> loops = {{0, 0, kind.count - 1}};
    Expr pair = member_ * std::ssize(kind.obstacles) + kind.first_pair;
    for (int k = 0; k < obstacles_.size(); ++k) {
      Expr exempt = Equal(solids.inverse_mass, 0);
      if (const auto [entry, member] = obstacles_.Carrier(k);
          entry != nullptr && !entry->body().driven() && kind.first_body) {
        exempt = Equal(member_ + *kind.first_body, entry->first + member);
      }
      Statement geometry{.loops = loops};
      Statement gaps{.loops = loops};
      for (const Vec3<Expr>& arm : arms[k]) {
        const Touch touch = obstacles_.Against(
            k, InScene(solids.frame.position + arm, kind.dimensions), solids.radius);
        const Expr gap = Select(exempt, kOutOfReach, touch.gap);
        const Vec3<Expr> normal = InSpace(touch.normal);
        std::vector<Expr> entries = {gap};
        for (const Vec3<Expr>& vector :
             {normal, InSpace(touch.velocity), arm - solids.radius * normal})
          entries.insert(entries.end(), vector.entries.begin(), vector.entries.end());
        entries.insert(entries.end(), {touch.friction, touch.restitution});
        for (int64_t e = 0; e < Contact::kPairEntries; ++e)
          geometry.stores.push_back(
              {geometry_, pair * int64_t{Contact::kPairEntries} + e, entries[e]});
        gaps.stores.push_back({gaps_, pair, gap});
        pair = pair + 1;
      }
      geometry_statements_.push_back(std::move(geometry));
      gap_statements_.push_back(std::move(gaps));
    }
    contact_.kinds.push_back(kind);
    all_.push_back(std::move(solids));
  }

  void AddMasses(const Solids& solids) {
    const Expr first = (member_ + solids.kind.first_member) * Contact::kBodyEntries +
                       contact_.pairs * Contact::kPairEntries;
    Statement statement{{{0, 0, solids.kind.count - 1}}, {{geometry_, first, solids.inverse_mass}}};
    for (const Expr entry : solids.inverse_inertia.entries)
      statement.stores.push_back({geometry_, first + std::ssize(statement.stores), entry});
    geometry_statements_.push_back(std::move(statement));
  }

  void CheckStart() {
    const std::vector<double> gaps = tracer_.Run(contact_.gaps);
    double size = kSmallestScene;
    for (const double gap : gaps) size = gap < kOutOfReach ? std::max(size, gap) : size;
    for (const Solids& solids : all_) {
      const Contact::BodyKind& kind = solids.kind;
      const int64_t each = std::ssize(kind.obstacles);
      for (int64_t k = 0; k < kind.count * each; ++k) {
        const int64_t position = kind.position + k / each * kind.member_stride;
        double scale = size;
        for (int axis = 0; axis < kind.dimensions; ++axis)
          scale += std::abs(tracer_.start_state[position + axis * kind.axis_stride]);
        const double gap = gaps[kind.first_pair + k];
        if (!(gap < -kStartingDepth * scale)) continue;
        const Layout layout{.columns = tracer_.state_groups};
        const auto [group, member, quantity] = layout.Locate({Region::kState, position});
        throw BadInput(solids.place(k / each),
                       absl::StrCat(Quoted(group->MemberName(member)), " starts inside ",
                                    obstacles_.Name(kind.obstacles[k % each]), ", by ", -gap));
      }
    }
  }

  Tracer& tracer_;

  World& world_;
  const Obstacles& obstacles_;
  Expr member_;
  ArrayInfo* geometry_;
  ArrayInfo* gaps_;
  std::vector<Statement> geometry_statements_, gap_statements_;
  std::vector<Solids> all_;
  int64_t members_ = 0;
  Contact contact_;
};

// The first of these bodies whose held acceleration lies at one of `addresses`, and that has an
// obstacle within reach.
std::optional<int64_t> StruckMember(Tracer& tracer, const Contact& contact,
                                    const Contact::BodyKind& kind, Range addresses) {
  const auto held = static_cast<double>(kind.held);
  const double first = std::fmax(std::floor((addresses.low - held) / 6), 0);
  const double last =
      std::fmin(std::floor((addresses.high - held) / 6), static_cast<double>(kind.count - 1));
  if (first > last) return std::nullopt;
  const std::vector<double> gaps = tracer.Run(contact.gaps);
  const int64_t each = std::ssize(kind.obstacles);
  const int64_t end = (static_cast<int64_t>(last) + 1) * each;
  for (int64_t pair = static_cast<int64_t>(first) * each; pair < end; ++pair) {
    if (gaps[kind.first_pair + pair] < kOutOfReach) return pair / each;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> StruckBodyIn(Tracer& tracer, const std::vector<Loop>& loops,
                                        Expr value) {
  const std::optional<Contact>& contact = tracer.definition.contact;
  if (!contact) return std::nullopt;
  const Array result = tracer.graph().NewArray(1);
  const Function function = tracer.Assemble(result, {{loops, {{result, 0, value}}}});
  for (const Statement& statement : function.body) {
    for (const Node* node : PostOrder(RootsOf(statement))) {
      if (node->array != tracer.parameters) continue;
      const Range addresses = RangeOver(statement.loops, node->args[0]);
      for (const Contact::BodyKind& kind : contact->kinds) {
        if (!kind.first_body) continue;
        const std::optional<int64_t> struck = StruckMember(tracer, *contact, kind, addresses);
        if (!struck) continue;
        const Layout layout{.columns = tracer.state_groups};
        const auto [group, member, quantity] =
            layout.Locate({Region::kState, kind.position + *struck * kind.member_stride});
        return group->MemberName(member);
      }
    }
  }
  return std::nullopt;
}

void TraceContact(Tracer& tracer, World& world) {
  if (world.obstacles().size() == 0 || world.positions() == 0) return;
  const std::vector<double> settings = tracer.Run(tracer.definition.settings);
  if (settings[kUntil] < settings[kStart]) {
    throw BadInput(
        {"time.until"},
        "a scene with a ground, walls or spheres cannot run backward, since contact forgets");
  }
  tracer.definition.contact = ContactTracer(tracer, world).Trace();
}

}  // namespace hooke
