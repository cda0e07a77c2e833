#include "core/strands/chain_tangent.h"

#include "absl/strings/str_cat.h"
#include "core/expr/passes/derivative.h"
#include "core/expr/passes/peel.h"
#include "core/strands/assembly.h"
#include "core/strands/contact.h"

namespace hooke::strands {
namespace {

// Traces the passes of a step one after another, each writing tables that none has read yet.
class ChainTracer {
 public:
  // Its first arguments are the slots before Slot::kReport.
  ChainTracer(const Batch& batch, bool linearized)
      : out(batch.tables->inputs.graph),
        tables_(*batch.tables),
        linearized_(linearized),
        arrays_(tables_.Arguments()),
        views_(out.Arguments(std::span(arrays_).first(Slot::kReport))),
        modes_(out.Temporary(tables_.form.nodes * kFrozenFields)) {
    for (int slot = Slot::kReport; slot < Slot::kCount; ++slot) views_.emplace_back(Zeros(slot));
    Add(batch.TraceLoad());
  }

  int64_t modes_size() const { return modes_.size * tables_.inputs.model.obstacles; }

  // The coordinates of a table's nodes, without its margins.
  View Packed(const View& table) {
    const View packed = out.Temporary(tables_.form.nodes * tables_.axes);
    Convert(table, packed, true);
    return packed;
  }
  void SetShift(const View& packed) {
    Convert(views_[Slot::kShift] = Zeros(Slot::kShift), packed, false);
  }

  void FreezeContactModes(const View& modes) {
    ForObstacles(modes, [&](int k) { return TraceFrozenModes(tables_, k, modes_); });
  }

  // What the shift must bring to zero.
  View Residual(const View& modes) {
    Pose(Zeros(Slot::kShift));
    Add(TraceStrains(tables_));
    if (!linearized_) Pose(views_[Slot::kShift]);
    Add(TraceElements(tables_));
    if (linearized_) {
      const View exact = std::exchange(views_[Slot::kStiffness], Zeros(Slot::kStiffness));
      Add(TraceDefinite(tables_));
      const View definite = views_[Slot::kStiffness];
      views_[Slot::kStiffness] = out.Map(exact.size, [&](Expr e) {
        return Select(tables_.control(Control::kDefinite), definite[e], exact[e]);
      });
    }
    Add(TraceGradient(tables_, linearized_));
    ForObstacles(modes, [&](int k) { return TraceFrozenForces(tables_, k, modes_); });
    const Expr i = tables_.node;
    const Vector lag =
        tables_.Get(Slot::kShift, 0, i) -
        tables_.inputs.step_length() * tables_.Get(Slot::kGiven, Given::kVelocity, i);
    Statement held = tables_.EachNode();
    tables_[Slot::kGradient].Add(held, 0, i, (1 - tables_.given(Given::kFree)) * lag);
    Add({held});
    return Packed(views_[Slot::kGradient]);
  }

  View Outcome(const View& modes) {
    Add(TraceOutcome(tables_));
    ForObstacles(modes, [&](int k) { return TraceFrozenOutcome(tables_, k, modes_); });
    return views_[Slot::kOutcome];
  }

  Builder out;

 private:
  View Zeros(int slot) {
    return out.Map(arrays_[slot]->size, [](Expr /*i*/) { return Expr(0); });
  }

  void Add(Statements statements, const View& modes = {}) {
    Function pass{arrays_, std::move(statements)};
    pass.arguments.push_back(modes_.array);
    std::vector<View> views = views_;
    views.push_back(modes);
    out.Call(pass, views);
  }

  template <typename PerObstacle>
  void ForObstacles(const View& modes, const PerObstacle& trace) {
    for (int k = 0; k < tables_.inputs.model.obstacles; ++k)
      Add({trace(k)}, modes.Part(k * modes_.size, modes_.size));
  }

  void Pose(const View& shift) {
    views_[Slot::kTrialShift] = shift;
    views_[Slot::kPose] = views_[Slot::kTrialPose] = Zeros(Slot::kPose);
    Add(TraceTrialPose(tables_));
  }

  void Convert(const View& table, const View& packed, bool packing) {
    Statement statement = tables_.EachNode();
    for (int axis = 0; axis < tables_.axes; ++axis) {
      const Expr there = tables_[Slot::kShift].Address(axis, tables_.node);
      const Expr here = tables_.node * tables_.axes + axis;
      statement.stores.push_back(packing ? Store{packed.array, here, table[there]}
                                         : Store{table.array, there, packed[here]});
    }
    out.Add(statement);
  }

  const Tables& tables_;
  bool linearized_;
  std::vector<Array> arrays_;
  std::vector<View> views_;
  View modes_;  // Stands for those of one obstacle.
};

// The arguments of the kernels, after the slots.
enum TangentArgument : uint8_t {
  kSolvedShift = Slot::kReport,
  kContactModes,
  kFixedMatrix,
  kMoved
};

}  // namespace

struct ChainTangent::Kernels {
  Kernels(const Batch& batch, bool linearized, int64_t directions, Engine engine) {
    const Tables& tables = *batch.tables;
    const int64_t shift_size = tables[Slot::kShift].array->size;
    const int64_t unknowns = tables.form.nodes * tables.axes;

    ChainTracer equations(batch, linearized);
    equations.SetShift(equations.out.Argument(unknowns));
    const View residual = equations.Residual(equations.out.Argument(equations.modes_size()));
    equations.out.Copy(equations.out.Argument(unknowns), residual);
    const Function function = equations.out.Finish();
    const Jacobian jacobian = JacobianOf(function, kSolvedShift, kFixedMatrix, true);

    // Both kernels start from the solver's table of the shift.
    const auto begin = [&](ChainTracer& trace) {
      std::vector<View> views(function.arguments.begin(),
                              function.arguments.begin() + kSolvedShift);
      views.push_back(trace.Packed(trace.out.Argument(shift_size)));
      views.emplace_back(trace.out.Argument(trace.modes_size()));
      return views;
    };
    ChainTracer first(batch, linearized);
    std::vector<View> views = begin(first);
    first.SetShift(views[kSolvedShift]);
    first.FreezeContactModes(views[kContactModes]);
    views.insert(views.end(), {View(), first.out.Argument(jacobian.pattern->entries())});
    first.out.Call(jacobian.function, views);
    freeze = std::make_shared<const Kernel>(Peeled(first.out.Finish()), engine);

    ChainTracer second(batch, linearized);
    Builder& out = second.out;
    views = begin(second);
    const View fixed = out.Argument(jacobian.pattern->entries());
    const Array error = out.Temporary(unknowns);
    views.emplace_back(error);
    out.Call(function, views);
    const View correction = out.Solved(
        {jacobian.pattern, out.Map(fixed.size, [&](Expr e) { return fixed[e]; })}, error);
    second.SetShift(
        out.Map(unknowns, [&](Expr k) { return views[kSolvedShift][k] - correction[k]; }));
    const View outcome = second.Outcome(views[kContactModes]);
    out.Copy(out.Argument(outcome.size), outcome);
    const std::array<int, 5> active = {Slot::kState, Slot::kParameters, Slot::kOthers,
                                       Slot::kCommon, kMoved};
    move =
        std::make_shared<const Kernel>(Peeled(Tangent(out.Finish(), active, directions)), engine);
  }

  std::shared_ptr<const Kernel> freeze;  // The contacts' modes, and the matrix.
  std::shared_ptr<const Kernel> move;
};

ChainTangent::ChainTangent(const System& system, const Batch& batch, bool linearized,
                           int64_t directions)
    : kernels_(system.Cached<Kernels>(
          absl::StrCat(batch.key, linearized ? " linearized" : "", " tangent ", directions),
          [&] { return Kernels(batch, linearized, directions, system->engine); })),
      freeze_(kernels_.freeze),
      move_(kernels_.move),
      modes_(kernels_.move->sizes()[kContactModes]),
      matrix_(kernels_.move->sizes()[kFixedMatrix]),
      outcome_(kernels_.move->sizes()[kMoved]),
      tangent_(outcome_.size() * directions) {}

const double* ChainTangent::Of(Workspace& space, const SharedArguments& shared,
                               const SharedTangents& tangents) {
  std::array<const double*, kMoved + 6> arguments = {};
  const std::initializer_list<const double*> rest = {
      space[Slot::kWhich], space[Slot::kControl], space[Slot::kShift], modes_.data(),
      matrix_.data(),      outcome_.data(),       tangents.state,      tangents.parameters,
      tangents.others,     tangents.common,       tangent_.data()};
  std::copy(rest.begin(), rest.end(), std::copy(shared.begin(), shared.end(), arguments.begin()));
  freeze_.RunOn(arguments);
  move_.RunOn(arguments);
  return tangent_.data();
}

}  // namespace hooke::strands
