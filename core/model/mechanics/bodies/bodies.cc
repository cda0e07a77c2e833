#include "core/model/mechanics/bodies/bodies.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/expr/passes/reroll.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"
#include "core/model/language/tabulate.h"

namespace hooke {
namespace {

// The states come first, and then what is derived from them.
const std::vector<std::string>& BodyFields() {
  static const auto* const fields = new std::vector<std::string>{
      "x",   "y",   "z",   "vx",  "vy",  "vz",  "qw",   "qx",    "qy",  "qz",    "wx",
      "wy",  "wz",  "ax",  "ay",  "az",  "u",   "v",    "w",     "r11", "r12",   "r13",
      "r21", "r22", "r23", "r31", "r32", "r33", "roll", "pitch", "yaw", "speed", "mass"};
  return *fields;
}
enum BodyField : uint8_t {
  kVx = BodyLayout::kVelocity,
  kQw = BodyLayout::kQuaternion,
  kWx = BodyLayout::kSpin,
  kAx = BodyLayout::kEntries,
  kBodyVx = 16,
  kR11 = 19,
  kRoll = 28,
  kPitch,
  kYaw,
  kSpeed,
  kBodyMass
};

// Nearer than this to straight up or down, roll and yaw turn about one axis, and roll is 0.
constexpr double kGimbalLock = 1e-12;

size_t FieldOfBody(const Syntax& use, const Source& source) {
  const std::vector<std::string>& fields = BodyFields();
  auto field =
      static_cast<size_t>(std::find(fields.begin(), fields.end(), use.field) - fields.begin());
  if (field == fields.size()) {
    source.Fail(use,
                absl::StrCat("the body ", Quoted(use.name),
                             " has .x .y .z, .vx .vy .vz, .qw .qx .qy .qz and .wx .wy .wz, and "
                             "from them .roll .pitch .yaw, .ax .ay .az, .u .v .w, .speed, "
                             ".mass and .r11 to .r33",
                             Suggestion(use.field, fields)));
  }
  for (int k = 0; k < use.primes; ++k) {
    if (field >= kQw)
      source.Fail(use, "of a body's quantities, only its position and velocity take a prime");
    field += field < kVx ? kVx : kAx - kVx;
  }
  return field;
}

Expr& StateOfFrame(Frame& frame, int quantity) {
  if (quantity < kQw) return (quantity < kVx ? frame.position : frame.velocity)[quantity % 3];
  return quantity < kWx ? frame.orientation[quantity - kQw] : frame.spin[quantity - kWx];
}

Expr MatrixEntry(const Frame& frame, int row, int column) {
  Vec3<Expr> axis;
  axis[column] = 1;
  return frame.orientation.Rotate(axis)[row];
}

Expr EulerAngle(const Frame& frame, size_t angle) {
  const auto r = [&](int row, int column) { return MatrixEntry(frame, row, column); };
  const Expr level = Sqrt(r(0, 0) * r(0, 0) + r(1, 0) * r(1, 0));
  if (angle == kPitch) return Make(Op::kAtan2, -r(2, 0), level);
  const Expr locked = Less(level, kGimbalLock);
  if (angle == kRoll) return Select(locked, 0, Make(Op::kAtan2, r(2, 1), r(2, 2)));
  return Make(Op::kAtan2, Select(locked, -r(0, 1), r(1, 0)), Select(locked, r(1, 1), r(0, 0)));
}

// Collects stores of entries' expressions, so that those of single bodies can share loops.
class MemberStores {
 public:
  void Add(const BodyEntry& entry, const Store& store) {
    entry.repeated() ? statements_.push_back({entry.Members().loops, {store}})
                     : singles_.push_back(store);
  }
  std::vector<Statement> Take() {
    for (Statement& statement : Rerolled(singles_)) statements_.push_back(std::move(statement));
    return std::move(statements_);
  }

 private:
  std::vector<Statement> statements_;
  std::vector<Store> singles_;
};

}  // namespace

std::shared_ptr<Bodies> Bodies::Declare(Tracer& tracer, const v1::Scene& scene) {
  if (scene.bodies().empty()) return nullptr;
  auto bodies = std::make_shared<Bodies>(tracer);
  for (int k = 0; k < scene.bodies_size(); ++k) {
    BodyEntry& entry = bodies->entries_.emplace_back(tracer, scene.bodies(k), k);
    const std::string field = entry.Field("name");
    tracer.Declare(CheckedName(field, entry.body().name()), bodies, {field});
    bodies->named_.emplace(entry.body().name(), &entry);
  }
  return bodies;
}

void Bodies::Shape() {
  for (BodyEntry& entry : entries_) entry.Shape();
  for (const bool fast : {true, false}) {
    BodyRun run;
    for (BodyEntry& entry : entries_) {
      if (entry.body().driven() || (entry.substeps() > 1) != fast) continue;
      entry.first = std::exchange(count_, count_ + entry.count());
      tracer_.CheckCount(static_cast<double>(kQuantities * count_), "states",
                         {entry.Field("count")});
      run.entries.push_back(&entry);
    }
    if (!run.entries.empty()) runs_.push_back(std::move(run));
  }
}

void Bodies::Lay(int64_t first_position, int64_t first_rotation) {
  first_position_ = first_position;
  first_rotation_ = first_rotation;
  const BodyEntry* last = nullptr;
  for (const BodyEntry& entry : entries_) {
    if (entry.body().driven()) continue;
    const bool joins =
        last != nullptr && !last->repeated() && !entry.repeated() && last->first + 1 == entry.first;
    last = &entry;
    if (joins) {
      tracer_.state_groups.back().members.push_back(entry.body().name());
      continue;
    }
    Group& group = tracer_.state_groups.emplace_back(entry.Names());
    for (int k = 0; k < kQuantities; ++k) {
      group.quantities.push_back(
          {"." + BodyFields()[k],
           {Region::kState, static_cast<int64_t>(Address(entry.first, k).value())}});
    }
  }
}

Expr Bodies::Address(Expr number, int quantity) const {
  if (quantity >= kQw) return number + (first_rotation_ + (quantity - kQw) * count_);
  return number + (first_position_ + quantity % 3 * count_ +
                   (quantity < kVx ? 0 : tracer_.definition.positions));
}

Frame Bodies::FrameAt(Expr number) const {
  Frame frame;
  for (int k = 0; k < kQuantities; ++k)
    StateOfFrame(frame, k) = Load(tracer_.state, Address(number, k));
  return frame;
}

Frame Bodies::FrameOf(BodyEntry& entry, Expr member) const {
  if (!entry.body().driven()) return FrameAt(member + entry.first);
  Frame frame = entry.Given();
  for (int k = 0; k < kQuantities; ++k)
    StateOfFrame(frame, k) = WithCounter(StateOfFrame(frame, k), 0, member);
  return frame;
}

std::pair<BodyEntry*, int64_t> Bodies::Named(const std::string& text, const Place& place) {
  if (const auto found = named_.find(text); found != named_.end() && !found->second->repeated())
    return {found->second, 0};
  const auto& [source, use] = tracer_.Parse(place.field, text);
  const auto found = named_.find(use.name);
  if (use.kind != Syntax::Kind::kName || found == named_.end() || !use.field.empty() ||
      use.primes > 0) {
    std::vector<std::string> names;
    names.reserve(entries_.size());
    for (const BodyEntry& entry : entries_) names.push_back(entry.body().name());
    throw BadInput(place, "unknown body " + Quoted(text) + Suggestion(text, names));
  }
  const Expr member = MemberOf(*found->second, use, {.source = &source});
  return {found->second, static_cast<int64_t>(member.value())};
}

Frame Bodies::FrameOf(const std::string& text, const Place& place) {
  const auto [entry, member] = Named(text, place);
  return FrameOf(*entry, member);
}

std::vector<Statement> Bodies::Initial(Array state) {
  MemberStores stores;
  for (BodyEntry& entry : entries_) {
    Frame frame = entry.Given();
    for (int k = 0; k < kQuantities && !entry.body().driven(); ++k) {
      if (const Expr value = StateOfFrame(frame, k); !value.Is(0.0))
        stores.Add(entry, {state, Address(entry.member() + entry.first, k), value});
    }
  }
  return stores.Take();
}

void Bodies::AddDriven(ArrayInfo* outputs, std::vector<Statement>& statements,
                       std::vector<Group>& groups) {
  MemberStores stores;
  for (BodyEntry& entry : entries_) {
    if (!entry.body().driven()) continue;
    Frame frame = entry.Given();
    Group& group = groups.emplace_back(entry.Names());
    group.fixed_because = "the body is driven";
    for (int k = 0; k < kQuantities; ++k) {
      const int64_t first = std::exchange(outputs->size, outputs->size + entry.count());
      group.quantities.push_back({"." + BodyFields()[k], {Region::kOutput, first}});
      stores.Add(entry, {outputs, entry.member() + first, StateOfFrame(frame, k)});
    }
    tracer_.CheckCount(static_cast<double>(outputs->size), "outputs", {entry.Field("count")});
  }
  for (Statement& statement : stores.Take()) statements.push_back(std::move(statement));
}

Expr Bodies::Joined(const BodyRun& run, const std::vector<Expr>& values) {
  if (values.size() == 1) return values[0];
  const Expr counter = tracer_.graph().Index(0);
  const bool same = std::all_of(values.begin(), values.end(),
                                [&](Expr e) { return e.levels() == 0 && e.Same(values[0]); });
  if (same || std::none_of(run.entries.begin(), run.entries.end(),
                           [](const BodyEntry* entry) { return entry->repeated(); })) {
    return tracer_.Column(values)(counter);
  }
  ArrayInfo* joined = tracer_.graph().NewArray(run.count(), 0);
  MemberStores stores;
  for (size_t k = 0; k < values.size(); ++k) {
    const BodyEntry& entry = *run.entries[k];
    joined->sources |= values[k].sources();
    stores.Add(entry, {joined, entry.member() + (entry.first - run.first()), values[k]});
  }
  tracer_.Define(joined, stores.Take());
  return Load(joined, counter);
}

Expr Bodies::WorkedOutAhead(const BodyRun& run, Expr value) {
  if (value.levels() == 0 || (value.sources() & kFromMotion) != 0 ||
      (value.Is(Op::kLoad) && value.node()->array->is_constant)) {
    return value;
  }
  const Expr counter = tracer_.graph().Index(0);
  if (value.sources() == 0) {
    const Array result = tracer_.graph().NewArray(run.count());
    const Function table = tracer_.Assemble(result, {{run.loops(), {{result, counter, value}}}});
    return Load(tracer_.graph().NewConstant(tracer_.Run(table)), counter);
  }
  const Expr address = counter + tracer_.AddParameters(run.count(), {"bodies"}).offset;
  tracer_.AddToDependent({{run.loops(), {{tracer_.parameters, address, value}}}});
  return Load(tracer_.parameters, address);
}

Expr Bodies::Gather(const BodyRun& run, const std::function<Expr(BodyEntry&)>& value) {
  std::vector<Expr> values;
  values.reserve(run.entries.size());
  for (BodyEntry* entry : run.entries) values.push_back(value(*entry));
  return WorkedOutAhead(run, Joined(run, values));
}

Vec3<Expr> Bodies::GatherVector(const BodyRun& run,
                                const std::function<Vec3<Expr>(BodyEntry&)>& value) {
  absl::flat_hash_map<const BodyEntry*, Vec3<Expr>> values;
  for (BodyEntry* entry : run.entries) values[entry] = value(*entry);
  Vec3<Expr> vector;
  for (int k = 0; k < 3; ++k)
    vector[k] = Gather(run, [&](const BodyEntry& entry) { return values[&entry][k]; });
  return vector;
}

Symmetric3<Expr> Bodies::GatherTensor(const BodyRun& run,
                                      const std::function<Symmetric3<Expr>(BodyEntry&)>& value) {
  absl::flat_hash_map<const BodyEntry*, Symmetric3<Expr>> values;
  for (BodyEntry* entry : run.entries) values[entry] = value(*entry);
  Symmetric3<Expr> tensor;
  for (size_t k = 0; k < tensor.entries.size(); ++k) {
    tensor.entries[k] =
        Gather(run, [&](const BodyEntry& entry) { return values[&entry].entries[k]; });
  }
  return tensor;
}

Expr Bodies::MemberOf(BodyEntry& entry, const Syntax& use, const Scope& scope) const {
  if (!tracer_.states_placed) {
    scope.source->Fail(
        use, Quoted(use.name) + " is a body, so a parameter, a size or an index cannot read it");
  }
  const Box box = entry.Names().ranges;
  const std::vector<Expr> indices = IndicesIn(tracer_, use, scope, box);
  if (box.empty()) return 0;
  return SafePositionIn(box, indices, scope.loops);
}

Expr Bodies::Derived(BodyEntry& entry, Expr member, size_t quantity, const Place& place) {
  const auto axis = [&](BodyField first) { return static_cast<int>(quantity - first); };
  const Frame frame = FrameOf(entry, member);
  if (quantity >= kR11 && quantity < kRoll)
    return MatrixEntry(frame, axis(kR11) / 3, axis(kR11) % 3);
  if (quantity >= kRoll && quantity <= kYaw) return EulerAngle(frame, quantity);
  if (quantity == kSpeed) return Sqrt(Dot(frame.velocity, frame.velocity));
  if (quantity >= kBodyVx && quantity < kR11) return frame.ToBody(frame.velocity)[axis(kBodyVx)];
  if (quantity < kBodyVx && entry.body().driven())
    return RateOfChange(tracer_, frame.velocity[axis(kAx)], place);
  if (tracer_.definition.initial.arguments.empty())
    throw BadInput(place, "a starting value cannot read a body's mass or acceleration");
  return WithCounter(quantity == kBodyMass ? entry.Mass() : acceleration(entry)[axis(kAx)], 0,
                     member);
}

Expr Bodies::Read(const Syntax& use, const Scope& scope) {
  BodyEntry& entry = *named_.at(use.name);
  const Expr member = MemberOf(entry, use, scope);
  const size_t quantity = FieldOfBody(use, *scope.source);
  if (quantity >= kQuantities) return Derived(entry, member, quantity, scope.source->At(use));
  Frame frame = FrameOf(entry, member);
  if (quantity >= kQw && quantity < kWx) frame.orientation = Normalized(frame.orientation);
  return StateOfFrame(frame, static_cast<int>(quantity));
}

std::vector<ArraySlice> Bodies::ArraySlices(const Syntax& use, const Source& source) {
  const BodyEntry& entry = *named_.at(use.name);
  const size_t quantity = FieldOfBody(use, source);
  if (entry.body().driven() || quantity >= kQuantities) {
    source.Fail(use, absl::StrCat(Quoted(source.TextOf(use)), " cannot be set, because ",
                                  entry.body().driven()
                                      ? "the body is driven"
                                      : "it follows from the states .x, .vx, .qw, .wx and so on"));
  }
  const Expr address = Address(entry.first, static_cast<int>(quantity));
  return {{entry.Names().ranges, {Region::kState, static_cast<int64_t>(address.value())}}};
}

}  // namespace hooke
