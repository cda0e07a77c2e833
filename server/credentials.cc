#include "server/credentials.h"

#include <cstdlib>

#include "absl/strings/match.h"
#include "core/base/status_macros.h"
#include "scene_file/secret_file.h"
#include "server/rpc/listen_address.h"

namespace hooke::server {
namespace {

// An owner's name is a key in the store, so its bytes are kept even where they are not UTF-8.
absl::StatusOr<std::string> ReadSecret(const std::string& flag, const std::string& path) {
  HOOKE_ASSIGN_OR_RETURN(std::string text,
                         client::ReadSecretFile(flag, path, client::NarrowText::kAsWritten));
  if (text.empty()) return absl::InvalidArgumentError(flag + ": the file is empty");
  return text;
}

absl::StatusOr<std::string> ReadPem(const std::string& flag, const std::string& source) {
  if (source.empty() || absl::StrContains(source, "-----BEGIN ")) return source;
  return ReadSecret(flag, source);
}

}  // namespace

absl::Status LoadCredentials(ServerOptions& options) {
  const CredentialSources& sources = options.credentials;
  TlsIdentity& tls = options.rpc.tls;
  HOOKE_ASSIGN_OR_RETURN(tls.certificate, ReadPem("--tls-cert", sources.certificate));
  HOOKE_ASSIGN_OR_RETURN(tls.key, ReadPem("--tls-key", sources.key));
  HOOKE_ASSIGN_OR_RETURN(tls.client_ca, ReadPem("--client-ca", sources.client_ca));
  HOOKE_RETURN_IF_ERROR(tls.Check());
  Authenticator& authenticator = options.rpc.authenticator;
  if (!sources.tokens_file.empty()) {
    HOOKE_ASSIGN_OR_RETURN(const std::string text,
                           ReadSecret("--tokens-file", sources.tokens_file));
    HOOKE_RETURN_IF_ERROR(authenticator.AddTokens(sources.tokens_file, text));
  }
  const char* entries = std::getenv("HOOKE_SERVER_TOKENS");
  return entries == nullptr ? absl::OkStatus()
                            : authenticator.AddTokens("HOOKE_SERVER_TOKENS", entries);
}

absl::Status CheckExposure(const std::string& address, const ServerOptions& options) {
  HOOKE_ASSIGN_OR_RETURN(const ListenAddress parsed, ListenAddress::Parse(address));
  const RpcOptions& rpc = options.rpc;
  if (parsed.IsLocal() || !rpc.tls.client_ca.empty()) return absl::OkStatus();
  if (rpc.authenticator.has_tokens()) {
    if (!rpc.tls.enabled()) LogWarning("without --tls-cert, tokens cross the network unencrypted");
    return absl::OkStatus();
  }
  if (!options.insecure) {
    return absl::InvalidArgumentError(
        "anyone on the network could use it; give --tokens-file or --client-ca, or else "
        "--insecure");
  }
  LogWarning("other machines can connect, and nobody is authenticated");
  return absl::OkStatus();
}

}  // namespace hooke::server
