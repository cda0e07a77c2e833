// The scene's `optimize.fit`: what was measured, of what, and when.
#pragma once

#include <string>
#include <vector>

#include "core/system/layout.h"

namespace hooke {

class Tracer;
struct Objective;
namespace v1 {
class Fit;
}  // namespace v1

struct Measurements {
  // A state or an output.
  struct Quantity {
    std::string name;
    Cell cell;
  };
  struct Reading {
    double time = 0;
    size_t quantity = 0;
    double value = 0;
    double sigma = 1;
  };
  // The rows that one run is to match.
  struct Experiment {
    std::string label;                                   // Its value in the column `by`.
    std::vector<Reading> readings;                       // In the order of the run; at least one.
    std::vector<double> times;                           // Theirs, each once.
    std::vector<std::pair<int64_t, double>> parameters;  // Offsets, and what its rows put there.
    std::vector<std::pair<std::string, double>> given;   // The same by name, without the flags.
  };

  std::string by;
  bool weighted = false;
  std::vector<Quantity> quantities;
  std::vector<Experiment> experiments;  // In the order of their first rows.
};

// The latest time at which the fit's data has a row.
double LatestTime(const Tracer& tracer);

// The system's layout and settings must be traced already.
Measurements ReadMeasurements(Tracer& tracer, const v1::Fit& fit, const Objective& objective);

}  // namespace hooke
