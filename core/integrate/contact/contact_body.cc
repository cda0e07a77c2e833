#include "core/integrate/contact/contact_body.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/system/sensitivity.h"

namespace hooke {
namespace {

constexpr double kSlopRoundings = 256;

}  // namespace

void RecallForce(const ContactState& contacts, int64_t pair, double h, Constraint& point) {
  Arrow impulse;
  for (int axis = 0; axis < 3; ++axis) impulse[axis] = h * contacts.forces[3 * pair + axis];
  if (!(Dot(impulse, point.push).value > 0)) return;
  point.normal_impulse = Dot(impulse, point.push);
  if (point.friction.value != 0)
    point.friction_impulse = impulse - point.normal_impulse * point.push;
}

void KeepForce(int64_t pair, double h, const Constraint& point, Writes& forces) {
  const Arrow impulse = point.Impulse();
  for (int axis = 0; axis < 3; ++axis) {
    const double force = impulse[axis].value / h;
    forces.emplace_back(3 * pair + axis, std::isfinite(force) ? force : 0);
  }
}

Dual& Pose::operator[](int entry) {
  if (entry < kQuaternion) return (entry < kVelocity ? position : velocity)[entry % 3];
  return entry < kSpin ? orientation[entry - kQuaternion] : spin[entry - kSpin];
}

void Pose::SetMotion(const Motion& motion) {
  velocity = motion.linear;
  spin = orientation.Conjugate().Rotate(motion.angular);
}

void Pose::Displace(const Motion& by) {
  position += by.linear;
  const Quaternion<Dual> turn{1, Dual(0.5) * by.angular};
  orientation = (1 / Sqrt(turn.SquaredLength())) * (turn * orientation);
}

std::vector<ContactBody> ContactBody::Directions() const {
  std::vector<ContactBody> all(std::max<int64_t>(system_->directions, 1), *this);
  for (int64_t d = 0; d < std::ssize(all); ++d) all[d].direction_ = d;
  return all;
}

std::string ContactBody::Name() const {
  const auto [group, member, quantity] =
      system_->layout->Locate({Region::kState, IndexOf(0) / width()});
  return Quoted(group->MemberName(member));
}

const std::string& ContactBody::ObstacleOf(int64_t pair) const {
  return system_->contact->obstacles[kind_->obstacles[pair - first_pair()]];
}

int64_t ContactBody::IndexOf(int entry) const {
  if (entry >= Pose::kQuaternion) {
    if (!kind_->first_body) return -1;
    return system_->rotations->first + (entry - Pose::kQuaternion) * system_->rotations->count +
           (*kind_->first_body + member_) * width();
  }
  if (entry % 3 >= kind_->dimensions) return -1;
  return (kind_->position + member_ * kind_->member_stride + entry % 3 * kind_->axis_stride) *
             width() +
         (entry < Pose::kVelocity ? 0 : system_->positions);
}

Dual ContactBody::At(const double* array, int64_t plain) const {
  const double* value = array + plain * width();
  return {*value, width() == 1 ? 0 : value[1 + direction_]};
}

Arrow ContactBody::ArrowAt(const double* geometry, int64_t pair, int entry) const {
  return {{Entry(geometry, pair, entry), Entry(geometry, pair, entry + 1),
           Entry(geometry, pair, entry + 2)}};
}

Pose ContactBody::PoseIn(const double* state) const {
  Pose pose;
  for (int entry = 0; entry < Pose::kEntries; ++entry) {
    if (const int64_t index = IndexOf(entry); index >= 0) pose[entry] = At(state + index, 0);
  }
  return pose;
}

void ContactBody::Write(Pose pose, Writes& state) const {
  for (int entry = 0; entry < Pose::kEntries; ++entry) {
    const int64_t index = IndexOf(entry);
    if (index < 0) continue;
    if (direction_ == 0) state.emplace_back(index, pose[entry].value);
    if (width() > 1) state.emplace_back(index + 1 + direction_, pose[entry].slope);
  }
}

int64_t ContactBody::HeldIndex(int entry) const {
  const int entries = kind_->first_body ? 6 : kind_->dimensions;
  return entry < entries ? kind_->held + member_ * entries + entry : -1;
}

Motion ContactBody::HeldIn(const std::vector<double>& parameters) const {
  const SensitivityLayout layout = SensitivityLayout::Of(*system_);
  Motion held;
  for (int entry = 0; entry < 6 && HeldIndex(entry) >= 0; ++entry) {
    const int64_t index = HeldIndex(entry);
    (entry < 3 ? held.linear : held.angular)[entry % 3] = {
        parameters[index], width() == 1 ? 0 : parameters[layout.Derivative(index, direction_)]};
  }
  return held;
}

void ContactBody::Hold(const Motion& held, Writes& parameters) const {
  const SensitivityLayout layout = SensitivityLayout::Of(*system_);
  for (int entry = 0; entry < 6 && HeldIndex(entry) >= 0; ++entry) {
    const Dual value = (entry < 3 ? held.linear : held.angular)[entry % 3];
    if (direction_ == 0) parameters.emplace_back(HeldIndex(entry), value.value);
    if (width() > 1)
      parameters.emplace_back(layout.Derivative(HeldIndex(entry), direction_), value.slope);
  }
}

double ContactBody::LongestArm(const double* geometry) const {
  double reach = 0;
  for (int64_t pair = first_pair(); pair < end_pair(); ++pair)
    reach = std::max(reach, LengthOf(ArrowAt(geometry, pair, Contact::kArm)));
  return reach;
}

double ContactBody::Slop(const Snapshot& at) const {
  double size = LengthOf(ArrowAt(at.geometry, first_pair(), Contact::kArm));
  for (int axis = 0; axis < kind_->dimensions; ++axis) size += std::abs(at.state[IndexOf(axis)]);
  return kSlopRoundings * (system_->single_precision ? 0x1p-27 : kEpsilon) * size;
}

Constraint ContactBody::ConstraintOf(const Snapshot& at, int64_t pair) const {
  const int64_t masses = system_->contact->pairs * Contact::kPairEntries +
                         (kind_->first_member + member_) * Contact::kBodyEntries;
  Constraint point{.arm = ArrowAt(at.geometry, pair, Contact::kArm),
                   .normal = ArrowAt(at.geometry, pair, Contact::kNormal),
                   .surface_velocity = ArrowAt(at.geometry, pair, Contact::kSurfaceVelocity),
                   .inverse_mass = At(at.geometry, masses),
                   .friction = Entry(at.geometry, pair, Contact::kFriction)};
  point.push = point.normal;
  if (!kind_->first_body) return point;
  Symmetric3<Dual> inverse_inertia;
  for (int k = 0; k < 6; ++k) inverse_inertia.entries[k] = At(at.geometry, masses + 1 + k);
  const Quaternion<Dual> orientation = PoseIn(at.state).orientation;
  for (int axis = 0; axis < 3; ++axis) {
    Arrow impulse;
    impulse[axis] = 1;
    point.turns[axis] = orientation.Rotate(
        inverse_inertia * orientation.Conjugate().Rotate(Cross(point.arm, impulse)));
  }
  return point;
}

std::vector<ContactBody> ContactBodiesOf(const Run& run, bool with_particles) {
  std::vector<ContactBody> bodies;
  if (!run.system->contact) return bodies;
  for (const Contact::BodyKind& kind : run.system->contact->kinds) {
    for (int64_t m = 0; m < kind.count && (with_particles || kind.first_body); ++m)
      bodies.emplace_back(run, kind, m);
  }
  return bodies;
}

}  // namespace hooke
