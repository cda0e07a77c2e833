// The memory that the kernels of a chain work on.
//
// A chain is a row of nodes, each joined to the next few. It is one strand, of which several can
// run in SIMD lanes, or a network: all the strands and particles that springs join, end to end.
#pragma once

#include <array>
#include <vector>

#include "core/strands/elastic.h"
#include "core/strands/inputs.h"

namespace hooke::strands {

struct ChainForm {
  int64_t nodes = 0;
  int segments = 0;  // Of an element, and so the half-width of the matrix in blocks.
  bool curled = false;
  bool damped = false;
  bool network = false;
  int lanes = 1;
  // Of a network: the model's links that it holds, and their nodes.
  std::vector<int32_t> links;
  std::vector<LinkEnds> link_ends;
};

// Some fields for each node. A few rows of zeros lie before the first and after the last, so no
// kernel tests for an end.
struct Table {
  static constexpr int64_t kMargin = 4;

  int64_t Offset(int field, int64_t row) const {
    return (row + kMargin) * row_step + field * field_step;
  }
  Expr Address(int field, Expr row) const { return row * row_step + Offset(field, 0); }
  Expr operator()(int field, Expr row) const { return Load(array, Address(field, row)); }
  Vector Get(int field, Expr row, int count) const;
  // Adds stores to `statement`, which replace fields or add to them.
  void Put(Statement& statement, int field, Expr row, const Vector& values) const;
  void Add(Statement& statement, int field, Expr row, const Vector& values) const;

  Array array = nullptr;
  int64_t field_step = 0;
  int64_t row_step = 0;
};

// The arguments of every kernel of a chain.
struct Slot {
  enum : uint8_t {
    // Those of PointInputs, which all lanes share.
    kClock,
    kState,
    kParameters,
    kModes,
    kOthers,
    kForces,
    kCommon,
    // Numbers of a whole chain: its own in its set, its Control and its Report.
    kWhich,
    kControl,
    kReport,
    // Tables. Those from here to kEnergies have a row for each link too.
    kGiven,
    kSlopes,     // Of each element's energy, by its spans.
    kStiffness,  // Their derivatives.
    kPulls,      // Other forces along the spans.
    kEnergies,
    kStrains,  // The damped ones, at the step's start.
    kShift,    // How far each node has moved in this step: the unknown.
    kPose,     // The Segment after each node.
    kTrialShift,
    kTrialPose,
    kGradient,
    kDirection,   // Newton's.
    kCorrection,  // What bends a move away from a straight line.
    kLocal,       // The stiffness of each node's contacts.
    kBand,
    kFactors,
    kContacts,
    kOutcome,
    kCount,
  };
};

// The fields of Slot::kGiven. The energy of a node is shift * (weight*shift/2 - load).
struct Given {
  enum : uint8_t {
    kWeight,
    kFree,
    kJoined,  // Whether a segment follows.
    kStretch,
    kRest,
    kBend,
    kStart,
    kLoad = kStart + 3,
    kVelocity = kLoad + 3,
    kDamping = kVelocity + 3,
    kRadius,
    kCurl,
    kContactForce = kCurl + 4,
    kCount = kContactForce + 3,
  };
};

// The fields of Slot::kOutcome.
struct Outcome {
  enum : uint8_t { kPosition, kVelocity = 3, kContactForce = 6, kCount = 9 };
};

// What the solver tells the kernels.
struct Control {
  enum : uint8_t {
    kFraction,       // Of the direction, to move along it.
    kCurved,         // Whether that move turns segments without stretching them further.
    kCentred,        // Whether the centre of mass then keeps to the straight line.
    kStretching,     // Whether it changes their lengths at all.
    kCorrecting,     // The weight of the second-order correction, in a move that is not curved.
    kDefinite,       // The share of its negative parts that the stiffness leaves out.
    kPenalty,        // The stiffness of a contact, over the weight of its node.
    kUpdating,       // Whether to update the contact forces.
    kRefitting,      // Whether friction's limit then follows them.
    kContactMargin,  // How near an obstacle must be to have touched in the last step.
    kCount,
  };
};

// What they tell it.
struct Report {
  enum : uint8_t {
    kSize,      // The length at rest.
    kFlight,    // The longest move of a node on its own.
    kExtent,    // The largest coordinate.
    kTethered,  // Whether a held node follows a free one.
    kHeld,      // Whether any is held.
    kDragged,   // Whether any held one moves.
    kEnergy,
    kMove,   // The largest entry of the direction.
    kSlope,  // Of the energy along it.
    kBadPivots,
    kDepth,      // Positive if an obstacle is entered, or was pressed on.
    kPressure,   // Positive if any is pressed on.
    kViolation,  // How far contacts are from their constraints.
    kSurprise,   // How far the contacts that just let go might still move.
    kDrift,      // The sum of the corrections, for each axis.
    kCount = kDrift + 3,
  };
};

class Tables {
 public:
  static constexpr int kContactFields = 18;

  Tables(const PointInputs& point_inputs, ChainForm chain_form);

  const Table& operator[](int slot) const { return tables_[slot]; }
  Vector Get(int slot, int field, Expr row) const { return tables_[slot].Get(field, row, axes); }
  Expr given(int field) const { return tables_[Slot::kGiven](field, node); }
  Expr control(int entry) const { return Load(tables_[Slot::kControl].array, entry); }
  Expr report(int entry) const { return Load(tables_[Slot::kReport].array, entry); }
  Store Reported(int entry, Expr value) const {
    return {tables_[Slot::kReport].array, entry, value};
  }
  // A store that keeps the largest `value` so far, for a statement that is `carried`.
  Store Largest(int entry, Expr value) const { return Reported(entry, Max(value, report(entry))); }
  // A statement that sets these reports to 0.
  Statement Cleared(std::initializer_list<int> entries) const;

  // Empty statements, in whose loop `node` counts.
  Statement EachNode() const { return {.loops = {{0, 0, form.nodes - 1}}}; }
  Statement EachLink() const { return {.loops = {{0, 0, std::ssize(form.links) - 1}}}; }
  Expr LinkRow(Expr link) const { return link + (form.nodes + Table::kMargin); }

  // The field of Slot::kBand that joins this axis of a node to that of the one `back` before it.
  int BandField(int back, int row, int column) const;

  std::vector<Array> Arguments() const;

  const PointInputs& inputs;
  const ChainForm form;
  const int axes;
  const Expr node;

 private:
  std::array<Table, Slot::kCount> tables_;
};

using Statements = std::vector<Statement>;

// The parts, one after another.
Statements Joined(std::initializer_list<Statements> parts);

}  // namespace hooke::strands
