// What the client shows a named server, and whom it trusts.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "client/cli/options.h"

namespace hooke::client {

struct Credentials {
  // Follows `flags`, and the environment for what they leave out. `address` may start with
  // `tls://`. INVALID_ARGUMENT for a file that is unreadable or of the wrong kind, and for a token
  // that would cross a network unencrypted. No error quotes a secret.
  static absl::StatusOr<Credentials> For(const std::string& address, const CredentialFlags& flags);

  // Whether `target` is on this machine.
  bool IsLocal() const;

  // The address, for gRPC.
  std::string target;
  bool tls = false;
  // PEM text. With no authority, the system's are trusted.
  std::string authority;
  std::string certificate;
  std::string key;
  // Empty for none.
  std::string token;
};

}  // namespace hooke::client
