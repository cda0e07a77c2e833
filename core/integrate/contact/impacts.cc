#include "core/integrate/contact/impacts.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace hooke {
namespace {

// A rebound that would be in the air for less than this share of a fixed step is rest.
constexpr double kShortestFlight = 0.2;
constexpr double kLookaheadShare = 1e-7;
// Friction below this share of its limit is that of a point which does not slip.
constexpr double kStickingShare = 0.99;
constexpr double kSpeedRoundings = 256;
constexpr int kMostRoundsOfImpacts = 100;
constexpr int kMostPushes = 10;
// A body is crushed if it stays this many times its slop inside an obstacle.
constexpr double kCrushedSlops = 1e6;
constexpr int kEnergyBisections = 30;

// What the impulses added to the kinetic energy, as seen from the surfaces.
double WorkOf(const std::vector<Constraint>& points, const Motion& before, const Motion& after) {
  double work = 0;
  for (const Constraint& point : points)
    work += Dot(point.Impulse(), point.Passing(before) + point.Passing(after)).value / 2;
  return work;
}

// With friction or at several points, Newton's law of restitution can add energy. Then the rebounds
// are scaled down until it does not.
Motion Rebound(std::vector<Constraint>& points, const Motion& before) {
  const std::vector<Constraint> wanted = points;
  const auto scaled = [&](double share) {
    points = wanted;
    for (Constraint& point : points) point.least = share * point.least;
    return SolveImpulses(points, before);
  };
  Motion after = scaled(1);
  if (WorkOf(points, before, after) <= -1e-9 * WorkOf(points, before, before)) return after;
  double low = 0;
  double high = 1;
  for (int k = 0; k < kEnergyBisections; ++k) {
    const double middle = (low + high) / 2;
    after = scaled(middle);
    (WorkOf(points, before, after) > 0 ? high : low) = middle;
  }
  return scaled(low);
}

}  // namespace

Impacts::Impacts(Run& run, EventIteration& events, Saltation& saltation, const Tolerance& tolerance,
                 RestingContact& resting)
    : run_(run),
      events_(events),
      saltation_(saltation),
      tolerance_(tolerance),
      bodies_(resting.bodies()),
      contacts_(resting.contacts()),
      geometry_(run.system, "geometry", run.system->contact->geometry),
      geometry_ahead_(run.system, "geometry", run.system->contact->geometry),
      rates_(RatesEvaluator(run)) {}

void Impacts::ReadGeometry() { here_ = {run_.state().z.data(), geometry_(run_.Here()).data()}; }

void Impacts::Flush() {
  if (!states_.empty()) Apply(std::exchange(states_, {}), run_.Discontinuity().z.data());
  if (!held_.empty()) Apply(std::exchange(held_, {}), run_.Discontinuity().parameters.data());
  Apply(std::exchange(touching_, {}), contacts_.touching.data());
}

Snapshot Impacts::Ahead() {
  if (ahead_.state != nullptr) return ahead_;
  const RunSettings& settings = run_.settings;
  std::vector<double> parameters = run_.state().parameters;
  Writes released;
  for (const ContactBody& body : bodies_) body.Hold({}, released);
  Apply(released, parameters.data());
  Point point = run_.Here();
  point.parameters = parameters.data();
  lookahead_ =
      std::max(kLookaheadShare * settings.span, 1000 * settings.timeline.Rounding(point.t));
  if (settings.until && point.t <= *settings.until && point.t + lookahead_ > *settings.until)
    lookahead_ = -lookahead_;
  state_ahead_ = rates_(point);
  for (size_t i = 0; i < state_ahead_.size(); ++i)
    state_ahead_[i] = point.state[i] + lookahead_ * state_ahead_[i];
  point.t += lookahead_;
  point.state = state_ahead_.data();
  return ahead_ = {point.state, geometry_ahead_(point).data()};
}

std::vector<Impacts::Near> Impacts::NearPairs(const ContactBody& body) {
  const Snapshot ahead = Ahead();
  const Motion now = body.PoseIn(here_.state).Moving();
  const Motion soon = body.PoseIn(ahead.state).Moving();
  const double slop = body.Slop(here_);
  const double speed = now.Size(body.LongestArm(here_.geometry));
  const double flight = kShortestFlight * std::abs(run_.state().h);
  std::vector<Near> near;
  for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair) {
    const Constraint point = body.ConstraintOf(here_, pair);
    double pull = LengthOf(body.ConstraintOf(ahead, pair).Passing(soon) - point.Passing(now)) /
                  std::abs(lookahead_);
    if (!std::isfinite(pull)) pull = 0;
    const double height =
        std::max(slop, run_.method.adaptive ? tolerance_.Absolute() : pull * flight * flight / 8);
    if (contacts_.touching[pair] != kPressing && !(body.Gap(here_.geometry, pair).value <= height))
      continue;
    const double noise = kSpeedRoundings * kEpsilon * (speed + LengthOf(point.surface_velocity));
    near.push_back({pair, pull, std::sqrt(2 * pull * height) + noise});
  }
  return near;
}

bool Impacts::Bounce(const ContactBody& body, const std::vector<Near>& near) {
  Pose pose = body.PoseIn(here_.state);
  const Motion before = pose.Moving();
  std::vector<Constraint> points;
  bool impact = false;
  for (const auto& [pair, pull, rest_speed] : near) {
    Constraint& point = points.emplace_back(body.ConstraintOf(here_, pair));
    const Dual leaving = point.Leaving(before);
    if (leaving.value >= 0) continue;
    impact = true;
    // One that was not found in time bounces with the speed that it had at the surface.
    const double depth = std::max(-body.Gap(here_.geometry, pair).value, 0.0);
    const Dual square = leaving * leaving - 2 * pull * depth;
    const Dual rebound = body.Entry(here_.geometry, pair, Contact::kRestitution) *
                         Sqrt(square.value > 0 ? square : 0);
    if (rebound.value > rest_speed) point.least = rebound;
  }
  Motion after = impact ? Rebound(points, before) : before;
  bool any_rests = false;
  for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair)
    touching_.emplace_back(pair, kApart);
  for (size_t k = 0; k < points.size(); ++k) {
    points[k].held = points[k].Leaving(after).value <= near[k].rest_speed;
    any_rests |= points[k].held;
    if (points[k].held) touching_.emplace_back(near[k].pair, impact ? kPressing : kTouching);
  }

  if (!impact) return false;
  // Rocking would go on without end unless slow points are stopped. While others rebound, a rigid
  // body may have no motion that does both.
  const bool rebounds = std::any_of(points.begin(), points.end(),
                                    [](const Constraint& point) { return point.least.value > 0; });
  if (any_rests && !rebounds) after = SolveImpulses(points, before);
  pose.SetMotion(after);
  body.Write(pose, states_);
  return true;
}

// An impact moves so that its gap stays 0: by -dg/dp over dg/dt.
std::vector<double> Impacts::ShiftOf(const ContactBody& body, const std::vector<Near>& near) {
  const Motion motion = body.PoseIn(here_.state).Moving();
  int64_t fastest = -1;
  double speed = 0;
  for (const Near& each : near) {
    const Constraint point = body.ConstraintOf(here_, each.pair);
    const double closing = -point.Leaving(motion).value;
    const double gap = std::abs(body.Gap(here_.geometry, each.pair).value);
    // It was located to the slop at the step's start, however far away that was.
    const double moved = kSpeedRoundings * run_.settings.timeline.Rounding(run_.state().now) *
                         (motion.Size(LengthOf(point.arm)) + LengthOf(point.surface_velocity));
    if (contacts_.touching[each.pair] != kApart || !(closing > 0) || gap > body.Slop(here_) + moved)
      continue;
    located_.insert(each.pair);
    if (closing <= speed) continue;
    fastest = each.pair;
    speed = closing;
  }
  std::vector<double> shift;
  for (const ContactBody& along : body.Directions())
    shift.push_back(fastest < 0 ? 0 : along.Gap(here_.geometry, fastest).slope / speed);
  return shift;
}

void Impacts::WarmStart(std::span<const Candidate> candidates) {
  ahead_ = {};
  for (const Candidate& each : candidates) {
    const ContactBody& body = *each.body;
    std::vector<Constraint> points;
    for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair) {
      if (contacts_.touching[pair] == kApart) continue;
      points.push_back(body.ConstraintOf(Ahead(), pair));
      RecallForce(contacts_, pair, lookahead_, points.back());
    }
    Motion held;
    if (!points.empty() && lookahead_ > 0) {
      const Motion free = body.PoseIn(Ahead().state).Moving();
      held = Dual(1 / lookahead_) * (SolveImpulses(points, free) - free);
    }
    // It is only the next step's first guess, so it needs no derivatives.
    for (Dual& entry : held.linear.entries) entry = std::isfinite(entry.value) ? entry.value : 0;
    for (Dual& entry : held.angular.entries) entry = std::isfinite(entry.value) ? entry.value : 0;
    for (const ContactBody& along : body.Directions()) along.Hold(held, held_);
  }
  Flush();
}

bool Impacts::Bounce(std::span<const Candidate> candidates) {
  bool jumped = false;
  for (const auto& [body, near] : candidates) {
    for (const ContactBody& along : body->Directions()) jumped |= Bounce(along, near);
  }
  return jumped;
}

std::vector<Impacts::Candidate> Impacts::Due(bool disturbed) {
  ahead_ = {};
  std::vector<Candidate> candidates;
  for (const ContactBody& body : bodies_) {
    const double slop = body.Slop(here_);
    bool due = false;
    for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair) {
      const double gap = body.Gap(here_.geometry, pair).value;
      due |= contacts_.touching[pair] == kApart
                 ? gap <= slop
                 : disturbed || (contacts_.touching[pair] == kTouching && gap > slop);
    }
    if (due) candidates.push_back({&body, NearPairs(body)});
  }
  return candidates;
}

void Impacts::ProjectVelocities(const ContactBody& body) {
  Pose pose = body.PoseIn(here_.state);
  Motion free = pose.Moving();
  std::vector<Constraint> points;
  bool sticks = false;
  for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair) {
    if (contacts_.touching[pair] != kPressing) continue;
    Constraint& point = points.emplace_back(body.ConstraintOf(here_, pair));
    RecallForce(contacts_, pair, run_.state().h, point);
    sticks |= LengthOf(point.friction_impulse) <
              kStickingShare * (point.friction * point.normal_impulse).value;
    free = free - point.ResponseTo(point.Impulse());
  }
  if (!sticks) return;
  pose.SetMotion(SolveImpulses(points, free));
  body.Write(pose, states_);
}

void Impacts::ProjectVelocities() {
  if (run_.system->directions == 0) return;
  ReadGeometry();
  for (const ContactBody& body : bodies_) {
    for (const ContactBody& along : body.Directions()) ProjectVelocities(along);
  }
  Flush();
}

Impacts::Gaps Impacts::Prepare() {
  ReadGeometry();
  Gaps gaps(run_.system->contact->pairs);
  std::vector<Candidate> all;
  for (const ContactBody& body : bodies_) {
    for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair)
      gaps[pair] = body.Gap(here_.geometry, pair).value;
    if (run_.system->directions > 0) all.push_back({&body});
  }
  // Derivatives take up the change of the held forces, so those before it must be of this instant.
  WarmStart(all);
  return gaps;
}

void Impacts::Release(const Gaps& before) {
  if (before.empty()) return;
  for (const ContactBody& body : bodies_) {
    const double slop = body.Slop(here_);
    for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair) {
      if (contacts_.touching[pair] == kPressing &&
          body.Gap(here_.geometry, pair).value > before[pair] + slop)
        contacts_.touching[pair] = kTouching;
    }
  }
}

bool Impacts::ResolveImpactsAt(const std::vector<double>& shift,
                               std::span<const Candidate> candidates) {
  bool jumped = false;
  events_.Jump(shift, [&] {
    ReadGeometry();
    jumped = Bounce(candidates);
    Flush();
    WarmStart(candidates);
  });
  ReadGeometry();
  return jumped;
}

bool Impacts::ResolveImpacts(bool disturbed, const std::vector<double>& cause) {
  bool jumped = false;
  std::vector<Candidate> together;
  for (Candidate& each : Due(disturbed)) {
    const std::vector<double> shift = ShiftOf(*each.body, each.near);
    if (std::all_of(shift.begin(), shift.end(), [](double d) { return d == 0; })) {
      together.push_back(std::move(each));
      continue;
    }
    // Impacts that coincide part when a parameter changes, so each has an instant of its own.
    jumped |= ResolveImpactsAt(shift, {&each, 1});
  }
  // What an event or a switch does to contact moves with it.
  if (disturbed && !cause.empty()) return ResolveImpactsAt(cause, together) || jumped;
  const auto finish = [&] {
    Flush();
    WarmStart(together);
  };
  if (!Bounce(together)) {
    finish();
    return jumped;
  }
  events_.Jump({}, finish);
  return true;
}

double Impacts::ProjectPositions(const ContactBody& body) {
  const double slop = body.Slop(here_);
  std::vector<Constraint> points;
  double depth = 0;
  bool moves = false;
  for (int64_t pair = body.first_pair(); pair < body.end_pair(); ++pair) {
    Dual gap = body.Gap(here_.geometry, pair);
    if (contacts_.touching[pair] == kApart && gap.value > slop) continue;
    if (std::abs(gap.value) <= slop / 8) gap.value = 0;
    // Such a pair is inside by rounding alone, and would be however the parameters changed.
    if (contacts_.touching[pair] == kApart && located_.contains(pair)) gap.slope = 0;
    depth = std::max(depth, -gap.value);
    Constraint& point = points.emplace_back(body.ConstraintOf(here_, pair));
    point.surface_velocity = {};
    point.friction = 0;
    point.least = -gap;
    point.held = contacts_.touching[pair] == kPressing;
    moves |= gap.value < 0 || (point.held && (gap.value > 0 || run_.system->directions > 0));
  }
  if (!moves) return 0;
  // A pair that is apart keeps its derivatives, unless it has to be moved.
  std::erase_if(points, [&](const Constraint& point) { return depth == 0 && !point.held; });
  Pose pose = body.PoseIn(here_.state);
  pose.Displace(SolveImpulses(points, {}));
  body.Write(pose, states_);
  return depth / std::max(slop, std::numeric_limits<double>::min());
}

absl::Status Impacts::ProjectPositions() {
  const ContactBody* deepest = nullptr;
  double depth = 0;
  for (int push = 0; push < kMostPushes; ++push) {
    if (push > 0) ReadGeometry();
    depth = 0;
    for (const ContactBody& body : bodies_) {
      const bool reached = std::ranges::any_of(
          std::views::iota(body.first_pair(), body.end_pair()), [&](int64_t pair) {
            return contacts_.touching[pair] != kApart || body.Gap(here_.geometry, pair).value < 0;
          });
      if (!reached) continue;
      for (const ContactBody& along : body.Directions()) {
        const double own = ProjectPositions(along);
        if (own > depth) deepest = &body;
        depth = std::max(depth, own);
      }
    }
    Flush();
    // What a push leaves is of the order of its square.
    if (depth <= kCrushedSlops) return absl::OkStatus();
  }
  int64_t worst = deepest->first_pair();
  for (int64_t pair = worst; pair < deepest->end_pair(); ++pair) {
    if (deepest->Gap(here_.geometry, pair).value < deepest->Gap(here_.geometry, worst).value)
      worst = pair;
  }
  return run_.Failure(absl::StrCat(deepest->Name(), " is crushed against ",
                                   deepest->ObstacleOf(worst), ": the obstacles leave it no room"));
}

absl::Status Impacts::Resolve(bool disturbed, Gaps before) {
  located_.clear();
  for (int round = 0; round < kMostRoundsOfImpacts && !run_.state().stopped; ++round) {
    ReadGeometry();
    Release(before);
    const bool jumped = ResolveImpacts(disturbed, saltation_.TakeLatest());
    saltation_.TakeLatest();  // The shifts of these impacts are not the cause of any later ones.
    HOOKE_RETURN_IF_ERROR(ProjectPositions());
    const int64_t events = run_.events;
    if (jumped || (disturbed && !run_.memory_valid())) {
      if (!run_.system->events.empty()) before = Prepare();
      HOOKE_RETURN_IF_ERROR(events_.Changed());
    }
    if (run_.events == events) return absl::OkStatus();
    disturbed = true;
  }
  return run_.state().stopped ? absl::OkStatus()
                              : run_.Failure("impacts and events set each other off without end");
}

}  // namespace hooke
