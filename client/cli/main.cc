#include <fcntl.h>
#include <unistd.h>

#include <new>

#include "client/cli/command_line.h"
#include "client/cli/connection.h"
#include "client/cli/console.h"
#include "client/cli/scene_input.h"
#include "client/cli/scene_pipe.h"
#include "client/cli/signals.h"
#include "core/base/status_macros.h"
#include "scene_file/text_file.h"

namespace hooke::client {
namespace {

int ExitStatus(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kOk:
      return 0;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return 2;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kResourceExhausted:
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
      return 3;
    case absl::StatusCode::kCancelled:
      return kInterruptedExit;
    default:
      return 1;
  }
}

// A closed standard stream would lend its number to the next socket, and get what is meant for the
// stream. Each gets a stand-in on which its reads or writes fail.
void ReserveStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

absl::Status Invoke(int argc, const char* const* argv) try {
  HOOKE_ASSIGN_OR_RETURN(const Invocation invocation, ParseCommandLine(argc, argv));
  if (invocation.command == nullptr) return Print(invocation.help);
  // A private server gets ready while the scene is read.
  HOOKE_ASSIGN_OR_RETURN(Connection server, Connection::Open(invocation.options));
  return BlameFlag(invocation.command(invocation.options, server), invocation.options);
} catch (const std::bad_alloc&) {
  return absl::AbortedError("out of memory");
}

int Main(int argc, const char* const* argv) {
  ReserveStandardStreams();
  if (argc == 2 && argv[1] == kScenePipeFlag) return ServeScenePipe();
  HandleSignals();
  const absl::Status status = Invoke(argc, argv);
  EraseProgress();
  if (!status.ok() && !absl::IsCancelled(status)) {
    Say((IsPlacedInFile(status) ? "" : "hooke: ") + std::string(status.message()));
  }
  return ExitStatus(status.code());
}

}  // namespace
}  // namespace hooke::client

int main(int argc, char** argv) { return hooke::client::Main(argc, argv); }
