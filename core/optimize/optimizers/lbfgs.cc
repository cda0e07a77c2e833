#include "core/optimize/optimizers/lbfgs.h"

#include <algorithm>
#include <cmath>
#include <string_view>

// The Fortran entry point, SETULB. Its last two arguments are the lengths of its strings.
extern "C" void hooke_lbfgsb_setulb(  // NOLINT(readability-identifier-naming)
    const int* n, const int* m, double* x, const double* lower, const double* upper,
    const int* bounds, double* f, double* g, const double* factr, const double* pgtol, double* work,
    int* integer_work, char* task, const int* verbosity, char* saved_text, int* saved_flags,
    int* saved_integers, double* saved_reals, size_t task_length, size_t saved_text_length);

// When a line search or a projection goes wrong, the library prints a line whatever its verbosity,
// and recovers. cmake/Lbfgsb.cmake makes our copy of it call these in place of Fortran's output.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void hooke_lbfgsb_st_write(void* /*unit*/) {}
void hooke_lbfgsb_st_write_done(void* /*unit*/) {}
void hooke_lbfgsb_transfer_array_write(void* /*unit*/, void* /*array*/, int /*kind*/,
                                       size_t /*length*/) {}
void hooke_lbfgsb_transfer_character_write(void* /*unit*/, void* /*text*/, size_t /*length*/) {}
void hooke_lbfgsb_transfer_integer_write(void* /*unit*/, void* /*value*/, int /*kind*/) {}
void hooke_lbfgsb_transfer_real_write(void* /*unit*/, void* /*value*/, int /*kind*/) {}
}
// NOLINTEND(readability-identifier-naming)

namespace hooke {
namespace {

constexpr int kCorrections = 20;

// The library's codes for no bound, a lower one, both, and an upper one.
int BoundCode(double lower, double upper) {
  if (std::isfinite(lower)) return std::isfinite(upper) ? 2 : 1;
  return std::isfinite(upper) ? 3 : 0;
}

}  // namespace

Lbfgs::Lbfgs(std::vector<double> start, std::vector<double> lower, std::vector<double> upper)
    : x_(std::move(start)),
      lower_(std::move(lower)),
      upper_(std::move(upper)),
      gradient_(x_.size()),
      work_((2 * kCorrections + 5) * x_.size() + size_t{11 * kCorrections + 8} * kCorrections),
      bounds_(x_.size()),
      integer_work_(3 * x_.size()) {
  std::transform(lower_.begin(), lower_.end(), upper_.begin(), bounds_.begin(), BoundCode);
  task_.fill(' ');
  std::string_view("START").copy(task_.data(), task_.size());
}

Lbfgs::Request Lbfgs::Next() {
  const int n = static_cast<int>(x_.size());
  const double no_tolerance = 0;
  const int silent = -1;
  hooke_lbfgsb_setulb(&n, &kCorrections, x_.data(), lower_.data(), upper_.data(), bounds_.data(),
                      &value_, gradient_.data(), &no_tolerance, &no_tolerance, work_.data(),
                      integer_work_.data(), task_.data(), &silent, saved_text_.data(),
                      saved_flags_.data(), saved_integers_.data(), saved_reals_.data(),
                      task_.size(), saved_text_.size());
  const std::string_view task(task_.data(), task_.size());
  if (task.starts_with("FG")) return Request::kEvaluate;
  return task.starts_with("NEW_X") ? Request::kIterated : Request::kStuck;
}

void Lbfgs::Supply(double value, const std::vector<double>& gradient) {
  value_ = value;
  gradient_ = gradient;
}

}  // namespace hooke
