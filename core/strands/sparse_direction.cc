#include <algorithm>
#include <optional>
#include <vector>

#include "core/linear/sparse_ldlt.h"
#include "core/strands/direction.h"

namespace hooke::strands {
namespace {

class SparseDirection final : public DirectionSolver {
 public:
  explicit SparseDirection(Workspace& space)
      : space_(space), axes_(space.tables.axes), nodes_(space.tables.form.nodes) {
    AddBand();
    AddLinks();
    const Pattern triangle = Triangle();
    values_.resize(triangle.entries());
    for (Term& term : terms_) term.entry = &values_[triangle.Find(term.row, term.column)];
    factors_.emplace(triangle, "use `integrator: {solver: pcg}`, which forms no such factors");
    free_.resize(triangle.height());
    solution_.resize(triangle.height());
  }

  void Solve() override {
    space_.Run(Pass::kBand);
    for (int64_t k = 0; k < std::ssize(free_); ++k)
      free_[k] = space_.At(Slot::kGiven, Given::kFree, k / axes_);
    std::ranges::fill(values_, 0);
    for (const Term& term : terms_) {
      // A held node keeps only its diagonal, which takes it out of the system.
      const bool kept = free_[term.row] * free_[term.column] != 0;
      *term.entry += kept ? term.sign * *term.source : (term.row == term.column ? 1 : 0);
    }
    const bool definite = factors_->Factor(values_.data());
    space_.report(Report::kBadPivots) = definite ? 0 : 1;
    if (definite) SolveAgain();
  }

  void SolveAgain() override {
    const int64_t size = std::ssize(solution_);
    for (int64_t k = 0; k < size; ++k) solution_[k] = -Coordinate(Slot::kGradient, k);
    factors_->Solve(solution_);
    for (int64_t k = 0; k < size; ++k) Coordinate(Slot::kDirection, k) = solution_[k];
  }

 private:
  // Adds to an entry of the lower triangle.
  struct Term {
    int32_t row = 0;
    int32_t column = 0;
    double sign = 1;
    const double* source = nullptr;
    double* entry = nullptr;
  };

  Pattern Triangle() const {
    std::vector<std::vector<int32_t>> rows(nodes_ * axes_);
    for (const Term& term : terms_) rows[term.row].push_back(term.column);
    Pattern triangle{.width = static_cast<int32_t>(rows.size())};
    for (std::vector<int32_t>& row : rows) {
      PollInterruption();
      std::ranges::sort(row);
      triangle.column.insert(triangle.column.end(), row.begin(),
                             std::unique(row.begin(), row.end()));
      triangle.EndRow();
    }
    return triangle;
  }

  double& Coordinate(int slot, int64_t k) {
    return space_.At(slot, static_cast<int>(k % axes_), k / axes_);
  }

  template <typename Source>
  void AddBlock(int64_t later, int64_t earlier, double sign, const Source& source) {
    for (int row = 0; row < axes_; ++row) {
      for (int column = 0; column < (later == earlier ? row + 1 : axes_); ++column) {
        terms_.push_back({static_cast<int32_t>(later * axes_ + row),
                          static_cast<int32_t>(earlier * axes_ + column), sign,
                          source(row, column)});
      }
    }
  }

  void AddBand() {
    const Tables& tables = space_.tables;
    space_.batch.ForEachChain(0, 0, [&](int64_t first, int64_t /*particle*/, int64_t length) {
      for (int64_t j = 0; j < length; ++j) {
        for (int back = 0; back <= std::min<int64_t>(j, tables.form.segments); ++back) {
          AddBlock(first + j, first + j - back, 1, [&](int row, int column) {
            return &space_.At(Slot::kBand, tables.BandField(back, row, column), first + j);
          });
        }
      }
    });
  }

  void AddLinks() {
    int64_t link_row = nodes_ + Table::kMargin;
    for (const LinkEnds& ends : space_.tables.form.link_ends) {
      if (const auto [earlier, later] = std::minmax(ends[0], ends[1]); earlier >= 0) {
        AddBlock(later, earlier, -1, [&](int row, int column) {
          return &space_.At(Slot::kStiffness, InTriangle(row, column), link_row);
        });
      }
      ++link_row;
    }
  }

  Workspace& space_;
  int axes_;
  int64_t nodes_;
  std::vector<Term> terms_;
  std::optional<SparseLdlt> factors_;
  std::vector<double> values_, free_, solution_;
};

}  // namespace

std::unique_ptr<DirectionSolver> NewSparseDirectionSolver(Workspace& space) {
  return std::make_unique<SparseDirection>(space);
}

}  // namespace hooke::strands
