// The particles and bodies of a run, as contact reads and changes them.
#pragma once

#include <string>
#include <vector>

#include "core/integrate/contact/impulses.h"
#include "core/integrate/run/run.h"

namespace hooke {

// The values of ContactState::touching.
inline constexpr double kApart = 0;
inline constexpr double kTouching = 1;
inline constexpr double kPressing = 2;

// What contact carries from step to step, for each pair of Definition::contact.
struct ContactState {
  void Persist(Archive& archive) { archive(touching, forces); }

  std::vector<double> touching;
  std::vector<double> forces;  // The last, as the warm start of the next solve.
};

// Entries of an array, with the values that they are to get.
using Writes = std::vector<std::pair<int64_t, double>>;

inline void Apply(const Writes& writes, double* array) {
  for (const auto& [index, value] : writes) array[index] = value;
}

// Starts the solve of an impulse that lasts `h` from the pair's last force, or keeps its result.
void RecallForce(const ContactState& contacts, int64_t pair, double h, Constraint& point);
void KeepForce(int64_t pair, double h, const Constraint& point, Writes& forces);

// A state, and Contact::geometry there.
struct Snapshot {
  const double* state = nullptr;
  const double* geometry = nullptr;
};

// The states of a body. Those that it lacks are those of rest.
struct Pose : BodyLayout {
  Dual& operator[](int entry);
  Motion Moving() const { return {velocity, orientation.Rotate(spin)}; }
  void SetMotion(const Motion& motion);
  void Displace(const Motion& by);

  Arrow position, velocity;
  Quaternion<Dual> orientation;
  Arrow spin;
};

// One body, with its derivatives along one direction if the run has any.
class ContactBody {
 public:
  ContactBody(const Run& run, const Contact::BodyKind& kind, int64_t member)
      : system_(&*run.system), kind_(&kind), member_(member) {}

  // The same body along each direction in turn, and once if there is none.
  std::vector<ContactBody> Directions() const;

  int64_t first_pair() const { return kind_->first_pair + member_ * pairs(); }
  int64_t end_pair() const { return first_pair() + pairs(); }
  // Such as "`ball`" and "the ground".
  std::string Name() const;
  const std::string& ObstacleOf(int64_t pair) const;

  // Where the value of an entry of its Pose is in the state, or -1.
  int64_t IndexOf(int entry) const;
  Pose PoseIn(const double* state) const;
  void Write(Pose pose, Writes& state) const;
  Motion HeldIn(const std::vector<double>& parameters) const;
  void Hold(const Motion& held, Writes& parameters) const;

  Dual Entry(const double* geometry, int64_t pair, int entry) const {
    return At(geometry, pair * Contact::kPairEntries + entry);
  }
  Dual Gap(const double* geometry, int64_t pair) const {
    return Entry(geometry, pair, Contact::kGap);
  }
  // The contact slop: gaps smaller than this may be rounding.
  double Slop(const Snapshot& at) const;
  // The length of its longest arm.
  double LongestArm(const double* geometry) const;
  Constraint ConstraintOf(const Snapshot& at, int64_t pair) const;

 private:
  int64_t pairs() const { return std::ssize(kind_->obstacles); }
  int64_t width() const { return system_->directions + 1; }
  Dual At(const double* array, int64_t plain) const;
  Arrow ArrowAt(const double* geometry, int64_t pair, int entry) const;
  // Of an entry of the held acceleration in the parameters, or -1.
  int64_t HeldIndex(int entry) const;

  const Definition* system_;
  const Contact::BodyKind* kind_;
  int64_t member_;
  int64_t direction_ = 0;
};

// Those of a run's contact: the bodies, and the particles unless the stepper looks after them.
std::vector<ContactBody> ContactBodiesOf(const Run& run, bool with_particles);

}  // namespace hooke
