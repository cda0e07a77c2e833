#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace hooke {

// Proposes points all over a box, from the values at those before: by NLopt's DIRECT (Jones,
// Perttunen and Stuckman, 1993), which leaves no region out, and then by its controlled random
// search (Kaelo and Ali, 2006). The same seed and values give the same points.
//
// NLopt calls back, and keeps its random numbers by thread. So it has a thread of its own, which
// runs only while the caller waits for it.
class NloptAdapter {
 public:
  // Requires finite bounds. DIRECT proposes the first `systematic` points.
  NloptAdapter(std::vector<double> lower, std::vector<double> upper, int64_t systematic,
               uint64_t seed);
  NloptAdapter(const NloptAdapter&) = delete;
  NloptAdapter& operator=(const NloptAdapter&) = delete;
  ~NloptAdapter();

  // The next point. Throws std::bad_alloc if NLopt cannot go on.
  const std::vector<double>& Point();
  // Its value, which must be finite.
  void Supply(double value);

 private:
  struct Library;

  void Explore(int64_t systematic, uint64_t seed);
  // For the thread: the value at a point of the unit cube, or nothing if it is to end.
  std::optional<double> Ask(const double* in_cube);

  const std::vector<double> lower_, upper_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<double> point_;
  double value_ = 0;
  bool asking_ = false;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace hooke
