#include "client/cli/signals.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "client/cli/console.h"

namespace hooke::client {
namespace {

std::atomic<int> deferrals = 0;
std::atomic<bool> interrupted = false;

void OnSignal(int number) {
  if (number == SIGINT && deferrals > 0 && !interrupted.exchange(true)) return;
  EraseProgress();
  _exit(interrupted ? kInterruptedExit : 128 + number);  // Ctrl-C also ends a pipe's reader.
}

}  // namespace

void HandleSignals() {
  struct sigaction action {};
  action.sa_handler = OnSignal;
  sigaction(SIGPIPE, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);
}

DeferInterrupt::DeferInterrupt() { ++deferrals; }

DeferInterrupt::~DeferInterrupt() { --deferrals; }

bool Interrupted() { return interrupted; }

}  // namespace hooke::client
