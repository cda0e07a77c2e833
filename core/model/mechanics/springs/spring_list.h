// Some entries of a scene's `springs`, with those that have `for` standing for many.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "core/model/language/tracer.h"
#include "hooke/v1/scene.pb.h"

namespace hooke {

std::string SpringField(int spring, const std::string& part);

class SpringList {
 public:
  // The expression of a field of the entry at a position of the scene's list.
  using Field = std::function<Expr(int position, const Scope& scope)>;

  // `chosen` are positions in the scene's list.
  SpringList(Tracer& tracer, const v1::Scene& scene, const std::vector<int>& chosen);

  int64_t size() const { return size_; }
  // The position in the scene's list of the entry that a spring comes from.
  int PositionOf(int64_t spring) const;

  // A field of every spring, as an expression of the counter at level 0.
  Expr Column(const Field& field) const;
  // Such an expression for each spring, at the start.
  std::vector<double> Values(Expr column) const;

 private:
  struct Run {
    int position = 0;
    int64_t first = 0;
    int64_t count = 1;
    Scope scope;
    std::vector<Array> counters;  // For each loop of `scope`, its value in each pass.
  };

  void Repeat(Run& run, const v1::Spring& spring);

  Tracer& tracer_;
  std::vector<Run> runs_;
  int64_t size_ = 0;
  bool repeats_ = false;
};

}  // namespace hooke
