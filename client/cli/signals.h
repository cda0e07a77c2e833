// What Ctrl-C and a closed pipe do.
#pragma once

namespace hooke::client {

inline constexpr int kInterruptedExit = 130;

// From now on SIGINT ends the process with status 130, and SIGPIPE with 141. Both are quiet, but
// first erase the progress line. Call it once, before any thread starts.
void HandleSignals();

// While one lives, a first Ctrl-C only sets Interrupted(), for the owner to wind up. A second one
// still ends the process.
class DeferInterrupt {
 public:
  DeferInterrupt();
  DeferInterrupt(const DeferInterrupt&) = delete;
  DeferInterrupt& operator=(const DeferInterrupt&) = delete;
  ~DeferInterrupt();
};

bool Interrupted();

}  // namespace hooke::client
