#include "core/integrate/contact/impacts.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace hooke {
namespace {

// A rebound that would be in the air for less than this share of a fixed step is rest.
constexpr double kShortestFlight = 0.2;
constexpr double kMomentShare = 1e-7;
// Friction below this share of its limit is that of a point which does not slip.
constexpr double kStickingShare = 0.99;
constexpr double kSpeedRoundings = 256;
constexpr int kMostRoundsOfImpacts = 100;
constexpr int kMostPushes = 10;
// A mover is crushed if it stays this many times its blur inside an obstacle.
constexpr double kCrushedBlurs = 1e6;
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

Impacts::Impacts(Run& run, InstantHandler& instants, TimeShift& shift,
                 const std::vector<Mover>& movers)
    : run_(run),
      instants_(instants),
      shift_(shift),
      movers_(movers),
      geometry_(run.system, "geometry", run.system->contact->geometry),
      geometry_ahead_(run.system, "geometry", run.system->contact->geometry),
      rates_(RatesEvaluator(run)) {}

void Impacts::Look() { here_ = {run_.state.z.data(), geometry_(run_.Here()).data()}; }

void Impacts::Flush() {
  if (!states_.empty() || !held_.empty()) run_.state.primed = false;
  Apply(std::exchange(states_, {}), run_.state.z.data());
  Apply(std::exchange(held_, {}), run_.state.parameters.data());
  Apply(std::exchange(touching_, {}), run_.state.touching.data());
}

Snapshot Impacts::Ahead() {
  if (ahead_.state != nullptr) return ahead_;
  const RunSettings& settings = run_.settings;
  std::vector<double> parameters = run_.state.parameters;
  Writes released;
  for (const Mover& mover : movers_) mover.Hold({}, released);
  Apply(released, parameters.data());
  Point point = run_.Here();
  point.parameters = parameters.data();
  moment_ = std::max(kMomentShare * settings.span, 1000 * settings.timeline.Rounding(point.t));
  if (settings.until && point.t <= *settings.until && point.t + moment_ > *settings.until)
    moment_ = -moment_;
  state_ahead_ = rates_(point);
  for (size_t i = 0; i < state_ahead_.size(); ++i)
    state_ahead_[i] = point.state[i] + moment_ * state_ahead_[i];
  point.t += moment_;
  point.state = state_ahead_.data();
  return ahead_ = {point.state, geometry_ahead_(point).data()};
}

std::vector<Impacts::Near> Impacts::NearPairs(const Mover& mover) {
  const Snapshot ahead = Ahead();
  const Motion now = mover.PoseIn(here_.state).Moving();
  const Motion soon = mover.PoseIn(ahead.state).Moving();
  const double blur = mover.Blur(here_);
  const double speed = now.Size(mover.Reach(here_.geometry));
  const RunSettings& settings = run_.settings;
  const double flight = kShortestFlight * std::abs(run_.state.h);
  std::vector<Near> near;
  for (int64_t pair = mover.first_pair(); pair < mover.end_pair(); ++pair) {
    const Constraint point = mover.ConstraintOf(here_, pair);
    double pull = LengthOf(mover.ConstraintOf(ahead, pair).Passing(soon) - point.Passing(now)) /
                  std::abs(moment_);
    if (!std::isfinite(pull)) pull = 0;
    const double atol =
        settings.atol_given ? settings.atol : settings.atol * std::min(1.0, run_.state.peak);
    const double height = std::max(blur, run_.method.adaptive ? atol : pull * flight * flight / 8);
    if (run_.state.touching[pair] != kPressing &&
        !(mover.Gap(here_.geometry, pair).value <= height))
      continue;
    const double noise = kSpeedRoundings * kEpsilon * (speed + LengthOf(point.surface_velocity));
    near.push_back({pair, pull, std::sqrt(2 * pull * height) + noise});
  }
  return near;
}

bool Impacts::Bounce(const Mover& mover, const std::vector<Near>& near) {
  Pose pose = mover.PoseIn(here_.state);
  const Motion before = pose.Moving();
  std::vector<Constraint> points;
  bool impact = false;
  for (const auto& [pair, pull, rest_speed] : near) {
    Constraint& point = points.emplace_back(mover.ConstraintOf(here_, pair));
    const Dual leaving = point.Leaving(before);
    if (leaving.value >= 0) continue;
    impact = true;
    // One that was not found in time bounces with the speed that it had at the surface.
    const double depth = std::max(-mover.Gap(here_.geometry, pair).value, 0.0);
    const Dual square = leaving * leaving - 2 * pull * depth;
    const Dual rebound = mover.Entry(here_.geometry, pair, Contact::kRestitution) *
                         Sqrt(square.value > 0 ? square : 0);
    if (rebound.value > rest_speed) point.least = rebound;
  }
  Motion after = impact ? Rebound(points, before) : before;
  bool any_rests = false;
  for (int64_t pair = mover.first_pair(); pair < mover.end_pair(); ++pair)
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
  mover.Write(pose, states_);
  return true;
}

// An impact moves so that its gap stays 0: by -dg/dp over dg/dt.
std::vector<double> Impacts::ShiftOf(const Mover& mover, const std::vector<Near>& near) {
  const Motion motion = mover.PoseIn(here_.state).Moving();
  int64_t fastest = -1;
  double speed = 0;
  for (const Near& each : near) {
    const Constraint point = mover.ConstraintOf(here_, each.pair);
    const double closing = -point.Leaving(motion).value;
    const double gap = std::abs(mover.Gap(here_.geometry, each.pair).value);
    // It was located to the blur at the step's start, however far away that was.
    const double moved = kSpeedRoundings * run_.settings.timeline.Rounding(run_.state.now) *
                         (motion.Size(LengthOf(point.arm)) + LengthOf(point.surface_velocity));
    if (run_.state.touching[each.pair] != kApart || !(closing > 0) ||
        gap > mover.Blur(here_) + moved)
      continue;
    located_.insert(each.pair);
    if (closing <= speed) continue;
    fastest = each.pair;
    speed = closing;
  }
  std::vector<double> shift;
  for (const Mover& along : mover.Directions())
    shift.push_back(fastest < 0 ? 0 : along.Gap(here_.geometry, fastest).slope / speed);
  return shift;
}

void Impacts::Brace(std::span<const Struck> struck) {
  ahead_ = {};
  for (const Struck& each : struck) {
    const Mover& mover = *each.mover;
    std::vector<Constraint> points;
    for (int64_t pair = mover.first_pair(); pair < mover.end_pair(); ++pair) {
      if (run_.state.touching[pair] == kApart) continue;
      points.push_back(mover.ConstraintOf(Ahead(), pair));
      RecallForce(run_.state, pair, moment_, points.back());
    }
    Motion held;
    if (!points.empty() && moment_ > 0) {
      const Motion free = mover.PoseIn(Ahead().state).Moving();
      held = Dual(1 / moment_) * (SolveImpulses(points, free) - free);
    }
    // It is only the next step's first guess, so it needs no derivatives.
    for (Dual& entry : held.linear.entries) entry = std::isfinite(entry.value) ? entry.value : 0;
    for (Dual& entry : held.angular.entries) entry = std::isfinite(entry.value) ? entry.value : 0;
    for (const Mover& along : mover.Directions()) along.Hold(held, held_);
  }
  Flush();
}

bool Impacts::Bounce(std::span<const Struck> struck) {
  bool jumped = false;
  for (const auto& [mover, near] : struck) {
    for (const Mover& along : mover->Directions()) jumped |= Bounce(along, near);
  }
  return jumped;
}

std::vector<Impacts::Struck> Impacts::Due(bool disturbed) {
  ahead_ = {};
  std::vector<Struck> struck;
  for (const Mover& mover : movers_) {
    const double blur = mover.Blur(here_);
    bool due = false;
    for (int64_t pair = mover.first_pair(); pair < mover.end_pair(); ++pair) {
      const double gap = mover.Gap(here_.geometry, pair).value;
      due |= run_.state.touching[pair] == kApart
                 ? gap <= blur
                 : disturbed || (run_.state.touching[pair] == kTouching && gap > blur);
    }
    if (due) struck.push_back({&mover, NearPairs(mover)});
  }
  return struck;
}

void Impacts::Grip(const Mover& mover) {
  Pose pose = mover.PoseIn(here_.state);
  Motion free = pose.Moving();
  std::vector<Constraint> points;
  bool sticks = false;
  for (int64_t pair = mover.first_pair(); pair < mover.end_pair(); ++pair) {
    if (run_.state.touching[pair] != kPressing) continue;
    Constraint& point = points.emplace_back(mover.ConstraintOf(here_, pair));
    RecallForce(run_.state, pair, run_.state.h, point);
    sticks |= LengthOf(point.rubbed) < kStickingShare * (point.friction * point.pressed).value;
    free = free - point.ResponseTo(point.Impulse());
  }
  if (!sticks) return;
  pose.SetMotion(SolveImpulses(points, free));
  mover.Write(pose, states_);
}

void Impacts::Grip() {
  if (run_.system->directions == 0) return;
  Look();
  for (const Mover& mover : movers_) {
    for (const Mover& along : mover.Directions()) Grip(along);
  }
  Flush();
}

Impacts::Gaps Impacts::Prepare() {
  Look();
  Gaps gaps(run_.system->contact->pairs);
  std::vector<Struck> all;
  for (const Mover& mover : movers_) {
    for (int64_t pair = mover.first_pair(); pair < mover.end_pair(); ++pair)
      gaps[pair] = mover.Gap(here_.geometry, pair).value;
    if (run_.system->directions > 0) all.push_back({&mover});
  }
  // Derivatives take up the change of the held forces, so those before it must be of this instant.
  Brace(all);
  return gaps;
}

void Impacts::Release(const Gaps& before) {
  if (before.empty()) return;
  for (const Mover& mover : movers_) {
    const double blur = mover.Blur(here_);
    for (int64_t pair = mover.first_pair(); pair < mover.end_pair(); ++pair) {
      if (run_.state.touching[pair] == kPressing &&
          mover.Gap(here_.geometry, pair).value > before[pair] + blur)
        run_.state.touching[pair] = kTouching;
    }
  }
}

bool Impacts::StrikeAt(const std::vector<double>& shift, std::span<const Struck> struck) {
  bool jumped = false;
  instants_.Jump(shift, [&] {
    Look();
    jumped = Bounce(struck);
    Flush();
    Brace(struck);
  });
  Look();
  return jumped;
}

bool Impacts::Strike(bool disturbed, const std::vector<double>& cause) {
  bool jumped = false;
  std::vector<Struck> together;
  for (Struck& each : Due(disturbed)) {
    const std::vector<double> shift = ShiftOf(*each.mover, each.near);
    if (std::all_of(shift.begin(), shift.end(), [](double d) { return d == 0; })) {
      together.push_back(std::move(each));
      continue;
    }
    // Impacts that coincide part when a parameter changes, so each has an instant of its own.
    jumped |= StrikeAt(shift, {&each, 1});
  }
  // What an event or a switch does to contact moves with it.
  if (disturbed && !cause.empty()) return StrikeAt(cause, together) || jumped;
  const auto finish = [&] {
    Flush();
    Brace(together);
  };
  if (!Bounce(together)) {
    finish();
    return jumped;
  }
  instants_.Jump({}, finish);
  return true;
}

double Impacts::PushOut(const Mover& mover) {
  const double blur = mover.Blur(here_);
  std::vector<Constraint> points;
  double depth = 0;
  bool moves = false;
  for (int64_t pair = mover.first_pair(); pair < mover.end_pair(); ++pair) {
    Dual gap = mover.Gap(here_.geometry, pair);
    if (run_.state.touching[pair] == kApart && gap.value > blur) continue;
    if (std::abs(gap.value) <= blur / 8) gap.value = 0;
    // Such a pair is inside by rounding alone, and would be however the parameters changed.
    if (run_.state.touching[pair] == kApart && located_.contains(pair)) gap.slope = 0;
    depth = std::max(depth, -gap.value);
    Constraint& point = points.emplace_back(mover.ConstraintOf(here_, pair));
    point.surface_velocity = {};
    point.friction = 0;
    point.least = -gap;
    point.held = run_.state.touching[pair] == kPressing;
    moves |= gap.value < 0 || (point.held && (gap.value > 0 || run_.system->directions > 0));
  }
  if (!moves) return 0;
  // A pair that is apart keeps its derivatives, unless it has to be moved.
  std::erase_if(points, [&](const Constraint& point) { return depth == 0 && !point.held; });
  Pose pose = mover.PoseIn(here_.state);
  pose.Displace(SolveImpulses(points, {}));
  mover.Write(pose, states_);
  return depth / std::max(blur, std::numeric_limits<double>::min());
}

absl::Status Impacts::PushOut() {
  const Mover* deepest = nullptr;
  double depth = 0;
  for (int push = 0; push < kMostPushes; ++push) {
    if (push > 0) Look();
    depth = 0;
    for (const Mover& mover : movers_) {
      const bool reached = std::ranges::any_of(
          std::views::iota(mover.first_pair(), mover.end_pair()), [&](int64_t pair) {
            return run_.state.touching[pair] != kApart || mover.Gap(here_.geometry, pair).value < 0;
          });
      if (!reached) continue;
      for (const Mover& along : mover.Directions()) {
        const double own = PushOut(along);
        if (own > depth) deepest = &mover;
        depth = std::max(depth, own);
      }
    }
    Flush();
    // What a push leaves is of the order of its square.
    if (depth <= kCrushedBlurs) return absl::OkStatus();
  }
  int64_t worst = deepest->first_pair();
  for (int64_t pair = worst; pair < deepest->end_pair(); ++pair) {
    if (deepest->Gap(here_.geometry, pair).value < deepest->Gap(here_.geometry, worst).value)
      worst = pair;
  }
  return run_.Failure(absl::StrCat(deepest->Name(), " is crushed against ",
                                   deepest->ObstacleOf(worst), ": the obstacles leave it no room"));
}

absl::Status Impacts::Settle(bool disturbed, Gaps before) {
  located_.clear();
  for (int round = 0; round < kMostRoundsOfImpacts && !run_.state.stopped; ++round) {
    Look();
    Release(before);
    const bool jumped = Strike(disturbed, shift_.TakeLatest());
    shift_.TakeLatest();  // The shifts of these impacts are not the cause of any later ones.
    HOOKE_RETURN_IF_ERROR(PushOut());
    const int64_t events = run_.events;
    if (jumped || (disturbed && !run_.state.primed)) {
      if (!run_.system->events.empty()) before = Prepare();
      HOOKE_RETURN_IF_ERROR(instants_.Changed());
    }
    if (run_.events == events) return absl::OkStatus();
    disturbed = true;
  }
  return run_.state.stopped ? absl::OkStatus()
                            : run_.Failure("impacts and events set each other off without end");
}

}  // namespace hooke
