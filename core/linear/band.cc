#include "core/linear/band.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hooke {
namespace {

Band BandOf(const Pattern& pattern, std::vector<int32_t> position) {
  Band band{.position = std::move(position)};
  for (int32_t r = 0; r < pattern.height(); ++r) {
    for (const int32_t c : pattern.Row(r)) {
      band.below = std::max(band.below, band.position[r] - band.position[c]);
      band.above = std::max(band.above, band.position[c] - band.position[r]);
    }
  }
  return band;
}

// Numbers each connected block breadth first, from the far end of a first such search.
std::vector<int32_t> CuthillMcKee(const Pattern& pattern) {
  const Pattern transposed = Transposed(pattern);
  std::vector<int32_t> position(pattern.height(), -1);
  std::vector<int32_t> order;
  const auto search = [&](int32_t start) {
    const auto reach = [&](int32_t i) {
      if (position[i] >= 0) return;
      position[i] = static_cast<int32_t>(order.size());
      order.push_back(i);
    };
    size_t next = order.size();
    for (reach(start); next < order.size(); ++next) {
      PollInterruption();
      for (const Pattern* half : {&pattern, &transposed}) {
        for (const int32_t neighbour : half->Row(order[next])) reach(neighbour);
      }
    }
  };
  for (int32_t seed = 0; seed < pattern.height(); ++seed) {
    if (position[seed] >= 0) continue;
    const size_t before = order.size();
    search(seed);
    const int32_t farthest = order.back();
    for (; order.size() > before; order.pop_back()) position[order.back()] = -1;
    search(farthest);
  }
  return position;
}

// Swapping rows widens the upper band by the lower one.
int64_t DiagonalsAboveInFactors(const Band& band) {
  return std::min<int64_t>(band.above + band.below, std::ssize(band.position) - 1);
}

class BandSolver final : public LinearSolver {
 public:
  BandSolver(std::shared_ptr<const Pattern> pattern, std::shared_ptr<const Band> band)
      : pattern_(std::move(pattern)),
        band_(std::move(band)),
        n_(pattern_->height()),
        below_(band_->below),
        above_(DiagonalsAboveInFactors(*band_)),
        lu_(n_ * (below_ + 1 + above_)),
        pivot_(n_),
        x_(n_) {}

  bool Factor(const double* values) override {
    std::fill(lu_.begin(), lu_.end(), 0);
    for (int32_t r = 0; r < n_; ++r) {
      double* row = Row(band_->position[r]);
      for (const int32_t c : pattern_->Row(r)) row[band_->position[c]] = *values++;
    }
    for (int64_t k = 0; k < n_; ++k) {
      PollInterruption();
      int64_t pivot = k;
      for (int64_t r = k + 1; r < RowsEnd(k); ++r) {
        if (std::abs(Row(r)[k]) > std::abs(Row(pivot)[k])) pivot = r;
      }
      pivot_[k] = static_cast<int32_t>(pivot);
      double* top = Row(k);
      const int64_t end = ColumnsEnd(k);
      if (pivot != k) std::swap_ranges(top + k, top + end, Row(pivot) + k);
      const double inverse = top[k] = 1 / top[k];
      if (!std::isfinite(inverse) || inverse == 0) return false;
      for (int64_t r = k + 1; r < RowsEnd(k); ++r) {
        double* row = Row(r);
        const double factor = row[k] *= inverse;
        if (factor == 0) continue;
        for (int64_t c = k + 1; c < end; ++c) row[c] -= factor * top[c];
      }
    }
    return true;
  }

  void Solve(std::span<double> x, bool transpose) override {
    for (int64_t i = 0; i < n_; ++i) x_[band_->position[i]] = x[i];
    transpose ? SubstituteTransposed() : Substitute();
    for (int64_t i = 0; i < n_; ++i) x[i] = x_[band_->position[i]];
  }

 private:
  // Row r of the factors, indexed by column. The diagonal holds reciprocals.
  double* Row(int64_t r) { return lu_.data() + r * (below_ + above_) + below_; }
  int64_t RowsEnd(int64_t k) const { return std::min(k + below_ + 1, n_); }
  int64_t ColumnsEnd(int64_t k) const { return std::min(k + above_ + 1, n_); }

  void Substitute() {
    for (int64_t k = 0; k < n_; ++k) {
      if (pivot_[k] != k) std::swap(x_[k], x_[pivot_[k]]);
      const double value = x_[k];
      for (int64_t r = k + 1; r < RowsEnd(k); ++r) x_[r] -= Row(r)[k] * value;
    }
    for (int64_t k = n_ - 1; k >= 0; --k) {
      const double* row = Row(k);
      double sum = x_[k];
      for (int64_t c = ColumnsEnd(k) - 1; c > k; --c) sum -= row[c] * x_[c];
      x_[k] = sum * row[k];
    }
  }

  void SubstituteTransposed() {
    for (int64_t k = 0; k < n_; ++k) {
      const double* row = Row(k);
      const double value = x_[k] *= row[k];
      for (int64_t c = k + 1; c < ColumnsEnd(k); ++c) x_[c] -= row[c] * value;
    }
    for (int64_t k = n_ - 1; k >= 0; --k) {
      for (int64_t r = k + 1; r < RowsEnd(k); ++r) x_[k] -= Row(r)[k] * x_[r];
      std::swap(x_[k], x_[pivot_[k]]);
    }
  }

  const std::shared_ptr<const Pattern> pattern_;
  const std::shared_ptr<const Band> band_;
  const int64_t n_;
  const int64_t below_;
  const int64_t above_;
  std::vector<double> lu_;
  std::vector<int32_t> pivot_;
  std::vector<double> x_;
};

}  // namespace

Band NarrowestBand(const Pattern& pattern) {
  std::vector<int32_t> identity(pattern.height());
  std::iota(identity.begin(), identity.end(), 0);
  Band given = BandOf(pattern, std::move(identity));
  const auto cost = [](const Band& band) { return 2 * band.below + band.above; };
  if (cost(given) <= 3) return given;
  Band reordered = BandOf(pattern, CuthillMcKee(pattern));
  return cost(reordered) < cost(given) ? reordered : given;
}

FactorCost BandCost(const Band& band) {
  const int64_t n = std::ssize(band.position);
  const int64_t above = DiagonalsAboveInFactors(band);
  FactorCost cost{n, static_cast<double>(n * (band.below + 1 + above)) * sizeof(double)};
  for (int64_t left = 1; left < n; ++left) {
    cost.operations +=
        static_cast<double>(std::min<int64_t>(band.below, left) * (2 * std::min(above, left) + 1));
  }
  return cost;
}

std::unique_ptr<LinearSolver> NewBandSolver(std::shared_ptr<const Pattern> pattern,
                                            std::shared_ptr<const Band> band) {
  return std::make_unique<BandSolver>(std::move(pattern), std::move(band));
}

}  // namespace hooke
