// Rigid bodies: their names, and their places in the state.
//
// Those that forces move are numbered, the ones with substeps first. Each quantity is a run of the
// state with an entry for each of them, so that one loop over bodies runs in vectors.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>

#include "core/model/mechanics/bodies/body_entry.h"

namespace hooke {

// Entries whose members have consecutive numbers. Its loops count from 0, at level 0.
struct BodyRun {
  int64_t first() const { return entries.front()->first; }
  int64_t count() const { return entries.back()->first + entries.back()->count() - first(); }
  std::vector<Loop> loops() const { return {{0, 0, count() - 1}}; }

  std::vector<BodyEntry*> entries;
};

class Bodies final : public Symbol {
 public:
  // How many entries of the state each has: position, velocity, quaternion and spin.
  static constexpr int kQuantities = BodyLayout::kEntries;

  // Declares the bodies' names. Null if the scene has none.
  static std::shared_ptr<Bodies> Declare(Tracer& tracer, const v1::Scene& scene);
  explicit Bodies(Tracer& tracer) : tracer_(tracer) {}

  // Counts and numbers them.
  void Shape();
  // Of those that forces move.
  int64_t count() const { return count_; }
  // The ones with substeps, if there are any, and then the others.
  const std::vector<BodyRun>& runs() const { return runs_; }
  std::deque<BodyEntry>& entries() { return entries_; }

  // Gives them the positions from `first_position` on, and for their quaternions and spins the
  // states from `first_rotation` on.
  void Lay(int64_t first_position, int64_t first_rotation);
  // Where a quantity of the body with this number is in the state.
  Expr Address(Expr number, int quantity) const;
  Frame FrameAt(Expr number) const;
  // Of a member of an entry, driven or not.
  Frame FrameOf(BodyEntry& entry, Expr member) const;

  // The body that `text` names, such as `head` or `box[2]`. Fails if it is none.
  std::pair<BodyEntry*, int64_t> Named(const std::string& text, const Place& place);
  Frame FrameOf(const std::string& text, const Place& place);

  // Stores their starting values to a state.
  std::vector<Statement> Initial(Array state);
  // Stores the quantities of the driven ones to the end of `outputs`, and lengthens it.
  void AddDriven(ArrayInfo* outputs, std::vector<Statement>& statements,
                 std::vector<Group>& groups);

  // One expression of the run's counter that gives `value` for each member. A value that the motion
  // does not change is worked out ahead, and again when a parameter changes.
  Expr Gather(const BodyRun& run, const std::function<Expr(BodyEntry&)>& value);
  Vec3<Expr> GatherVector(const BodyRun& run, const std::function<Vec3<Expr>(BodyEntry&)>& value);
  Symmetric3<Expr> GatherTensor(const BodyRun& run,
                                const std::function<Symmetric3<Expr>(BodyEntry&)>& value);

  std::string Kind() const override { return "a body"; }
  Expr Read(const Syntax& use, const Scope& scope) override;
  std::vector<ArraySlice> ArraySlices(const Syntax& use, const Source& source) override;

  // Of the members of an entry that forces move.
  std::function<Vec3<Expr>(BodyEntry&)> acceleration;

 private:
  Expr MemberOf(BodyEntry& entry, const Syntax& use, const Scope& scope) const;
  Expr Derived(BodyEntry& entry, Expr member, size_t quantity, const Place& place);
  Expr Joined(const BodyRun& run, const std::vector<Expr>& values);
  Expr WorkedOutAhead(const BodyRun& run, Expr value);

  Tracer& tracer_;
  std::deque<BodyEntry> entries_;
  absl::flat_hash_map<std::string, BodyEntry*> named_;
  std::vector<BodyRun> runs_;
  int64_t count_ = 0;
  int64_t first_position_ = 0;
  int64_t first_rotation_ = 0;
};

}  // namespace hooke
