#include "core/linear/linear_solver.h"

#include "core/linear/band.h"
#include "core/linear/sparse_lu.h"

namespace hooke {
namespace {

// Up to this many diagonals beside the main one, a band beats the bookkeeping of sparse LU.
constexpr int64_t kNarrowBand = 100;

constexpr std::string_view kWithoutFactors =
    "use an explicit method such as `dopri5`, or fewer states";

}  // namespace

std::unique_ptr<LinearSolver> PatternAnalysis::NewSolver() const {
  MemoryCharge charge = AdmitFactorization(cost, kWithoutFactors);
  if (!band) return NewSparseLu(pattern, std::move(charge));
  charge.reset();  // The band is allocated with `new`, which charges it.
  return NewBandSolver(pattern, band);
}

PatternAnalysis AnalysePattern(const std::shared_ptr<const Pattern>& pattern) {
  auto band = std::make_shared<const Band>(NarrowestBand(*pattern));
  const int64_t diagonals = band->below + band->above;
  const bool mostly_full = diagonals * pattern->height() < int64_t{8} * pattern->entries();
  if (diagonals <= kNarrowBand || mostly_full) return {pattern, band, BandCost(*band)};
  CheckOrderable(*pattern, kWithoutFactors);
  return {pattern, nullptr, SparseLuCost(*pattern)};
}

}  // namespace hooke
