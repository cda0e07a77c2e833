// The part of a run's state that means the same to every build. A checkpoint holds it by name.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace hooke {

// Its vectors are laid out as those of the run that it comes from or is read for.
struct PortableState {
  // Fixed step number `index` starts at fma(index, h, anchor).
  struct Grid {
    double h = 0;
    double anchor = 0;
    double index = 0;
  };

  double time = 0;
  int64_t steps = 0;
  bool stopped = false;
  std::vector<double> state;
  std::vector<double> parameters;  // With the discrete states and the handles.
  std::vector<double> outputs;     // Empty if they are not known.
  std::vector<double> conditions;  // Whether each holds, or NaN if that is not known.
  std::vector<double> slack;       // How far rounding has left each switch past its two bounds.
  std::optional<Grid> grid;
};

}  // namespace hooke
