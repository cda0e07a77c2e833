#include "core/model/mechanics/particles/strand.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/model/language/expression.h"
#include "core/model/language/indexing.h"
#include "core/model/language/tabulate.h"
#include "core/model/mechanics/particles/growth.h"
#include "core/strands/elastic.h"

namespace hooke {
namespace {

// Points on a straight line turn by less than this through rounding.
constexpr double kStraight = 1e-10;

bool ListsPoints(const v1::Strand& message) {
  return !message.points().empty() && message.points(0).expression().empty();
}

}  // namespace

Strand::Strand(Tracer& tracer, const v1::Strand& message, int position)
    : tracer_(tracer), message_(message), field_(absl::StrCat("strands[", position, "]")) {}

std::string Strand::Field(std::string_view part) const {
  return absl::StrCat(field_, ".", std::string(part));
}

std::pair<int, std::string> Strand::FirstVector() const {
  const v1::Growth& grow = message_.grow();
  for (const auto& [size, part] : std::initializer_list<std::pair<int, const char*>>{
           {message_.from_size(), "from"},
           {message_.to_size(), "to"},
           {ListsPoints(message_) ? message_.points(0).items_size() : message_.points_size(),
            "points"},
           {grow.sphere().center_size(), "grow.sphere.center"},
           {grow.sphere().axis_size(), "grow.sphere.axis"},
           {grow.plane().center_size(), "grow.plane.center"},
           {grow.plane().normal_size(), "grow.plane.normal"}}) {
    if (size > 0) return {size, Field(part)};
  }
  return {0, field_};
}

int64_t Strand::Whole(const std::string& part, const std::string& text, double least, double most,
                      const std::string& rule) {
  const double value = StructuralField(tracer_, Field(part), text);
  const double whole = WholeOrNan(value);
  if (!(whole >= least && whole <= most)) {
    throw BadInput({Field(part)},
                   absl::StrCat("`", part, "` of the strand ", Quoted(message_.name()), " is ",
                                ExactText(value), " but must be a whole number ", rule));
  }
  tracer_.CheckCount(whole, "particles", {Field(part)});
  return static_cast<int64_t>(whole);
}

void Strand::Shape(int64_t first, int dimensions) {
  dimensions_ = dimensions;
  set_ = {.first = first, .count = 1, .length = message_.points_size()};
  if (!message_.count().empty())
    set_.count = Whole("count", message_.count(), 1, kInfinity, "of at least 1");
  if (!ListsPoints(message_) || !message_.particles().empty())
    set_.length = Whole("particles", message_.particles(), 2, kInfinity, "of at least 2");
  if (ListsPoints(message_) && (length() < 2 || length() != message_.points_size())) {
    throw BadInput({Field("points")},
                   absl::StrCat("`points` of the strand ", Quoted(message_.name()), " lists ",
                                message_.points_size(), " of its particles, but it needs ",
                                length() < 2 ? "at least 2" : absl::StrCat(length())));
  }
  tracer_.CheckCount(2.0 * dimensions * static_cast<double>(first + size()), "states",
                     {Field(message_.count().empty() ? "particles" : "count")});
  ReadPins();
}

void Strand::ReadPins() {
  pins_.resize(length());
  const auto n = static_cast<double>(length());
  if (!message_.pinned().empty()) {
    std::fill_n(
        pins_.begin(),
        Whole("pinned", message_.pinned(), 0, n, absl::StrCat("from 0 to its ", n, " particles")),
        1);
  }
  for (int k = 0; k < message_.pins_size(); ++k) {
    pins_[Whole(absl::StrCat("pins[", k, "]"), message_.pins(k), 0, n - 1,
                absl::StrCat("from 0 to ", n - 1))] = 1;
  }
  if (!message_.attach().empty() && std::ranges::count(pins_, 1) == 0) {
    tracer_.warnings.push_back(absl::StrCat("the strand ", Quoted(message_.name()),
                                            " has no `pinned` particle, so it only starts with ",
                                            Quoted(message_.attach())));
  }
}

Box Strand::box() const {
  Box box = {{0, static_cast<double>(length() - 1)}};
  if (!message_.count().empty()) box.insert(box.begin(), {0, static_cast<double>(count() - 1)});
  return box;
}

Expr Strand::Particle(int ahead) const {
  return i() * length() + (ahead == 0 ? j() : Min(j() + ahead, length() - 1)) + first();
}

Scope Strand::scope() const {
  Scope scope{.loops = loops(), .locals = {{"j", j()}}};
  if (!message_.count().empty()) scope.locals.emplace_back("i", i());
  return scope;
}

Expr Strand::Amount(const std::string& part, const std::string& text, std::optional<Expr> absent,
                    bool positive) {
  const Tracer::Working working(tracer_, &text, part, {Field(part)});
  const Expr amount = EvaluateField(tracer_, Field(part), text, absent, scope());
  for (const double value : Tabulation(tracer_, amount, loops()).values) {
    if (std::isfinite(value) && (positive ? value > 0 : value >= 0)) continue;
    throw BadInput(
        {Field(part)},
        absl::StrCat("`", part, "` of the strand ", Quoted(message_.name()), " is ", value,
                     " but must be finite and ", positive ? "positive" : "not negative"));
  }
  // One that later breaks the rule must stop the run, and not reverse the forces.
  return Select(positive ? Less(0, amount) : LessEqual(0, amount), amount, kNan);
}

Vector Strand::ReadPoint(const v1::Value& point, const std::string& field, const Scope& scope) {
  if (point.items_size() != dimensions_) {
    throw BadInput({field}, absl::StrCat("this point has ", point.items_size(),
                                         " entries, but the scene's vectors have ", dimensions_));
  }
  Vector vector(dimensions_);
  for (int axis = 0; axis < dimensions_; ++axis) {
    vector[axis] =
        EvaluateStartingField(tracer_, absl::StrCat(field, ".items[", axis, "].expression"),
                              point.items(axis).expression(), std::nullopt, scope);
  }
  return vector;
}

Vector Strand::ReadPoints() {
  Vector point(dimensions_);
  if (!ListsPoints(message_)) {
    if (message_.points_size() != dimensions_) {
      throw BadInput(
          {Field("points")},
          absl::StrCat("`points` is a list of positions, or one that reads `j`; each has ",
                       dimensions_, " entries in this scene"));
    }
    for (int axis = 0; axis < dimensions_; ++axis) {
      point[axis] =
          EvaluateStartingField(tracer_, Field(absl::StrCat("points[", axis, "].expression")),
                                message_.points(axis).expression(), std::nullopt, scope());
    }
    return point;
  }
  Vector entries;
  for (int k = 0; k < message_.points_size(); ++k) {
    Scope listed = scope();
    listed.locals[0].second = k;
    const Vector each =
        ReadPoint(message_.points(k), Field(absl::StrCat("points[", k, "]")), listed);
    entries.insert(entries.end(), each.begin(), each.end());
  }
  Entry entry;
  if (std::ranges::all_of(entries, [](Expr e) { return e.levels() == 0; })) {
    entry = tracer_.Column(entries);
  } else {
    const Expr row = i() * std::ssize(entries);
    ArrayInfo* table = tracer_.graph().NewArray(count() * std::ssize(entries));
    Statement fill{.loops = {loops()[0]}};
    for (const Expr e : entries) fill.stores.push_back({table, row + std::ssize(fill.stores), e});
    table->sources = SourcesOf({fill});
    tracer_.Define(table, {fill});
    entry = [table, row](Expr k) { return Load(table, row + k); };
  }
  for (int axis = 0; axis < dimensions_; ++axis) point[axis] = entry(j() * dimensions_ + axis);
  return point;
}

const Vector& Strand::Local() {
  if (!local_.empty()) return local_;
  const bool straight = !message_.from().empty() || !message_.to().empty();
  const bool upright = !message_.grow().length().empty();
  if (int{straight} + int{upright} + int{!message_.points().empty()} != 1 ||
      (straight && (message_.to().empty() || (message_.from().empty() && !message_.has_grow())))) {
    throw BadInput({field_}, absl::StrCat("the strand ", Quoted(message_.name()),
                                          " needs one shape: `from` and `to`, or `points`, or a "
                                          "`length` under `grow`"));
  }
  if (!straight && !upright) return local_ = ReadPoints();
  Scope whole = scope();
  whole.locals.erase(whole.locals.begin());
  const Vector from =
      ReadVector(tracer_, Field("from"), message_.from(), dimensions_, false, whole);
  Vector span = ReadVector(tracer_, Field("to"), message_.to(), dimensions_, false, whole) - from;
  straight_length_ = Norm(span);
  if (upright) {
    straight_length_ = span.back() = EvaluateStartingField(
        tracer_, Field("grow.length"), message_.grow().length(), std::nullopt, whole);
  }
  return local_ = from + (j() / (length() - 1)) * span;
}

Vector Strand::Place() {
  if (!message_.has_grow()) return Local();
  return GrownRoot(tracer_, Field("grow"), message_.grow(), dimensions_, i(), count())
      .Placed(Local());
}

Expr Strand::StartsHeld() const { return Load(tracer_.graph().NewConstant(pins_), j()); }

int64_t Strand::LastPin() const {
  return std::max<int64_t>(pins_.rend() - std::find(pins_.rbegin(), pins_.rend(), 1) - 1, 0);
}

const Vector& Strand::HeldPlace() {
  if (!held_place_.empty()) return held_place_;
  const int64_t last = LastPin();
  const std::array<Loop, 2> roots = {loops()[0], {1, 0, last}};
  held_place_ = Place();
  for (Expr& e : held_place_)
    e = WithCounter(KeptFromStart(tracer_, e, roots, {field_}), 1, Min(j(), last));
  return held_place_;
}

Expr Strand::ParticleMass() {
  if (!mass_) mass_ = Amount("mass", message_.mass(), 1, true) / length();
  return *mass_;
}

Expr Strand::Radius() {
  if (!radius_) radius_ = Amount("radius", message_.radius(), 0);
  return *radius_;
}

void Strand::ReadRestShape(Rod& rod) {
  const auto kept = [&](Expr e) { return KeptFromStart(tracer_, e, loops(), {field_}); };
  const auto point = [&](int ahead) {
    Vector there = Local();
    for (Expr& e : there) e = WithCounter(e, 1, Min(j() + ahead, length() - 1));
    return there;
  };
  const bool listed = !message_.points().empty();
  Local();
  const Expr rest = listed ? Select(Less(j(), length() - 1), Norm(point(1) - point(0)), 1)
                           : straight_length_ / (length() - 1);
  const Tabulation rests(tracer_, rest, loops());
  const auto bad = std::ranges::find_if(rests.values,
                                        [](double l) { return !(l > 0) || !std::isnormal(l * l); });
  if (bad != rests.values.end()) {
    const int64_t at = (bad - rests.values.begin()) % length();
    throw BadInput(
        {Field(listed ? "points" : (message_.to().empty() ? "grow.length" : "to"))},
        absl::StrCat("the strand ", Quoted(message_.name()), " needs a positive length",
                     listed ? absl::StrCat(" between its points ", at, " and ", at + 1) : ""));
  }
  rod.rest = kept(rest);
  if (!listed || !set_.bends) return;
  std::array<Vector, 3> directions;
  for (int k = 0; k < 3; ++k)
    directions[k] = strands::Segment::Of(point(k + 1) - point(k), rest).direction;
  Rod curl;
  strands::SetRestShape(curl, directions);
  const Expr sine = Less(j(), length() - 2) * curl.turn_sin;
  set_.curled =
      sine.sources() != 0 || std::ranges::any_of(Tabulation(tracer_, sine, loops()).values,
                                                 [](double s) { return std::abs(s) > kStraight; });
  if (!set_.curled) return;
  rod.turn_cos = kept(curl.turn_cos);
  rod.turn_sin = kept(sine);
  rod.twist_cos = kept(curl.twist_cos);
  rod.twist_sin = kept(curl.twist_sin);
}

const Rod& Strand::rod() {
  if (rod_) return *rod_;
  const Expr stretch = Amount("stretch", message_.stretch(), std::nullopt);
  const Expr bend = Amount("bend", message_.bend(), 0);
  Rod rod{.damping = Amount("damping", message_.damping(), 0)};
  set_.bends = !bend.Is(0.0) && length() > 2;
  set_.damped = !rod.damping.Is(0.0);
  ReadRestShape(rod);
  // A joint stands for half of each segment beside it.
  const Expr next = WithCounter(rod.rest, 1, Min(j() + 1, length() - 1));
  const Expr joint = next.Same(rod.rest) ? next : 0.5 * (rod.rest + next);
  rod.stretch = Select(Less(j(), length() - 1), stretch / rod.rest, 0);
  rod.bend = Select(Less(j(), length() - 2), bend / joint, 0);
  return rod_.emplace(rod);
}

}  // namespace hooke
