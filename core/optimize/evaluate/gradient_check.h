// Compares a gradient with finite differences of its cost. It asks for costs and never calls back.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hooke/v1/results.pb.h"

namespace hooke {

class GradientChecker {
 public:
  // `accuracy` is the relative error of a cost. `name_of` names an entry of the point.
  GradientChecker(std::vector<double> point, double cost, const std::vector<double>& gradient,
                  double accuracy, const std::function<std::string(size_t)>& name_of);

  bool done() const { return result_.rows_size() == std::ssize(trials_); }
  // Until it is done: the point whose cost it needs next, and that cost, or NaN if there is none.
  std::vector<double> Wanted() const;
  void Supply(double cost);

  const v1::GradientCheck& result() const { return result_; }

 private:
  // A derivative to check: along `direction`, of which `length` is a change as large as the point.
  struct Trial {
    std::string name;
    std::vector<std::pair<size_t, double>> direction;
    double length = 1;
    double slope = 0;
  };
  // The differences for one trial, with ever shorter steps.
  struct Ladder {
    int rung = 0;
    std::optional<double> above;              // The cost a step ahead, once it is known.
    double difference = 0, extrapolated = 0;  // On the rung before.
    double best = 0, uncertainty = 0, noise = 0;
    double variation = 0;  // Of the cost, for each unit of the longest step.
  };

  double StepLength() const;
  // Returns whether shorter steps may still do better.
  bool Climb(double above, double below);
  void Conclude();
  void StartLadder();

  std::vector<double> point_;
  double cost_, accuracy_;
  std::vector<Trial> trials_;
  Ladder ladder_;
  v1::GradientCheck result_;
};

}  // namespace hooke
