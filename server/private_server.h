// The server that a client starts for itself, with `--private-fd`.
#pragma once

#include "server/flags.h"

namespace hooke::server {

// Serves `socket`, which is connected or listening, and ends the process when the client has left.
// Returns an exit status only if it cannot start.
int ServeOneClient(int socket, ServerOptions options);

}  // namespace hooke::server
