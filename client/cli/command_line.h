// The grammar of the command line, and its help. The only part of the client that sees CLI11.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "client/cli/options.h"

namespace hooke::client {

struct Invocation {
  // Null if `help` is all that was asked for.
  Command command = nullptr;
  Options options;
  std::string help;
};

// INVALID_ARGUMENT for bad usage, and UNAVAILABLE for a command that needs a server and names none.
absl::StatusOr<Invocation> ParseCommandLine(int argc, const char* const* argv);

}  // namespace hooke::client
