#include "server/rpc/grpc_log.h"

#include <grpc/support/log.h>

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/base/log.h"

namespace hooke::server {
namespace {

// gRPC's traces spell out headers and bytes, and its errors may quote a header. Both hold tokens.
void ForwardEntry(gpr_log_func_args* entry) {
  const std::string lower = absl::AsciiStrToLower(entry->message);
  if (entry->severity != GPR_LOG_SEVERITY_ERROR || absl::StrContains(lower, "authorization") ||
      absl::StrContains(lower, "bearer")) {
    return;
  }
  LogWarning(absl::StrCat("gRPC: ", entry->message));
}

}  // namespace

void ForwardGrpcLog() { gpr_set_log_function(ForwardEntry); }

}  // namespace hooke::server
