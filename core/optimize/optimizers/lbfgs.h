#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/integrate/run/archive.h"

namespace hooke {

// L-BFGS-B 3.0 (Zhu, Byrd, Lu and Nocedal; Morales and Nocedal). It never calls back: it says what
// it needs next, so a search can be paused between any two evaluations. It applies no test of
// convergence of its own.
class Lbfgs {
 public:
  enum class Request : uint8_t {
    kEvaluate,  // Call Supply with the value and gradient at point().
    kIterated,  // point() is the new best.
    kStuck,     // It can find no lower point.
  };

  // A bound may be infinite.
  Lbfgs(std::vector<double> start, std::vector<double> lower, std::vector<double> upper);

  Request Next();
  void Supply(double value, const std::vector<double>& gradient);
  const std::vector<double>& point() const { return x_; }

  void Persist(Archive& archive) {
    archive(x_, lower_, upper_, gradient_, work_, bounds_, integer_work_, value_, task_,
            saved_text_, saved_flags_, saved_integers_, saved_reals_);
  }

 private:
  std::vector<double> x_, lower_, upper_, gradient_, work_;
  std::vector<int> bounds_, integer_work_;
  double value_ = 0;
  std::array<char, 60> task_;
  std::array<char, 60> saved_text_ = {};
  std::array<int, 4> saved_flags_ = {};
  std::array<int, 44> saved_integers_ = {};
  std::array<double, 29> saved_reals_ = {};
};

}  // namespace hooke
