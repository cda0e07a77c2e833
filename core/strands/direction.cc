#include "core/strands/direction.h"

#include <Eigen/Core>
#include <cmath>

namespace hooke::strands {
namespace {

class BandDirection final : public DirectionSolver {
 public:
  explicit BandDirection(Workspace& space) : space_(space) {}

  void Solve() override {
    // A single chain assembles its band in vectors along its length, which one loop could not.
    if (space_.lanes > 1) return space_.Run(Pass::kBandAndSolve);
    space_.Run(Pass::kBand);
    space_.Run(Pass::kFactorAndSolve);
  }
  void SolveAgain() override { space_.Run(Pass::kSolveAgain); }

 private:
  Workspace& space_;
};

// Never forms the matrix. Its products are 0 at held nodes, which filters those out of every
// search direction, as in Baraff and Witkin (1998), "Large steps in cloth simulation".
class ConjugateGradients final : public DirectionSolver {
 public:
  ConjugateGradients(Workspace& space, SolverWork& work)
      : space_(space),
        work_(work),
        options_(space.tables.inputs.model.solver),
        size_(space.SizeOf(Slot::kDirection)) {
    for (Eigen::VectorXd* vector : {&residual_, &descent_, &search_, &product_})
      vector->setZero(size_);
  }

  void Solve() override {
    space_.report(Report::kBadPivots) = 0;
    if (Preconditioned()) {
      space_.Run(Pass::kBand);
      space_.Run(Pass::kFactorAndSolve);
    }
    if (space_.report(Report::kBadPivots) == 0) SolveAgain();
  }

  void SolveAgain() override {
    Eigen::Map<Eigen::VectorXd> solution(space_[Slot::kDirection], size_);
    solution.setZero();
    residual_ = Eigen::Map<const Eigen::VectorXd>(space_[Slot::kGradient], size_);
    const double start = residual_.norm();
    double share = start == 0 ? 0 : 1;
    double last = kInfinity;
    search_.setZero();
    for (int64_t k = 0; k < options_.iterations && share > options_.tolerance; ++k) {
      if (Preconditioned()) {
        Apply(Pass::kSolveAgain, descent_, residual_);
      } else {
        descent_ = -residual_;
      }
      const double fall = -descent_.dot(residual_);
      search_ = descent_ + (fall / std::exchange(last, fall)) * search_;
      Apply(Pass::kProduct, search_, product_);
      ++work_.linear_iterations;
      const double curvature = search_.dot(product_);
      if (!(curvature > 0)) {
        space_.report(Report::kBadPivots) = 1;
        return;
      }
      solution += (fall / curvature) * search_;
      residual_ += (fall / curvature) * product_;
      share = residual_.norm() / start;
    }
    work_.linear_residual = std::max(work_.linear_residual, share);
    work_.unconverged_solves += share > options_.tolerance ? 1 : 0;
  }

 private:
  bool Preconditioned() const { return options_.method == LinearMethod::kPcg; }

  // Runs a kernel with other vectors as its direction and its gradient.
  void Apply(Pass pass, Eigen::VectorXd& direction, Eigen::VectorXd& gradient) {
    const double* own_direction = space_.Replace(Slot::kDirection, direction.data());
    const double* own_gradient = space_.Replace(Slot::kGradient, gradient.data());
    space_.Run(pass);
    space_.Replace(Slot::kDirection, own_direction);
    space_.Replace(Slot::kGradient, own_gradient);
  }

  Workspace& space_;
  SolverWork& work_;
  const SolverOptions& options_;
  int64_t size_;
  Eigen::VectorXd residual_, descent_, search_, product_;
};

}  // namespace

std::unique_ptr<DirectionSolver> NewDirectionSolver(Workspace& space, SolverWork& work) {
  if (space.tables.inputs.model.solver.method != LinearMethod::kDirect)
    return std::make_unique<ConjugateGradients>(space, work);
  if (space.tables.form.network) return NewSparseDirectionSolver(space);
  return std::make_unique<BandDirection>(space);
}

}  // namespace hooke::strands
