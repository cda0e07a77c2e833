#include "core/linear/linear_solver.h"

#include "core/linear/band.h"
#include "core/linear/sparse_lu.h"

namespace hooke {
namespace {

// Up to this many diagonals beside the main one, a band beats the bookkeeping of sparse LU.
constexpr int64_t kNarrowBand = 100;

}  // namespace

SolverFactory AnalysePattern(const std::shared_ptr<const Pattern>& pattern) {
  auto band = std::make_shared<const Band>(NarrowestBand(*pattern));
  const int64_t diagonals = band->below + band->above;
  const bool mostly_full = diagonals * pattern->height() < int64_t{8} * pattern->entries();
  if (diagonals <= kNarrowBand || mostly_full) {
    return [pattern, band] { return NewBandSolver(pattern, band); };
  }
  return [pattern] { return NewSparseLu(pattern); };
}

}  // namespace hooke
