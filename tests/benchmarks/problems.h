// Problems from Mazzia and Magherini's Test Set for Initial Value Problem Solvers, release 2.4,
// with its reference solutions.
#pragma once

#include <string>
#include <vector>

namespace hooke::benchmarks {

struct Problem {
  std::string name;
  std::string scene;
  std::vector<std::string> columns;
  std::vector<double> reference;  // Of those columns, at the end.
  bool relative = false;          // Whether errors are relative to it.
  double error = 0;               // To be met by each of them.
  double atol_per_rtol = 1;
};

Problem Pleiades();
Problem Rober();
Problem Hires();

}  // namespace hooke::benchmarks
