#include "client/cli/credentials.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "core/base/loopback.h"
#include "core/base/status_macros.h"
#include "scene_file/secret_file.h"

namespace hooke::client {
namespace {

std::string FlagOrVariable(const std::string& flag, const char* variable) {
  const char* value = std::getenv(variable);
  return flag.empty() && value != nullptr ? value : flag;
}

// `source` is a path, or the text itself.
absl::StatusOr<std::string> ReadPemOf(const std::string& kind, const std::string& flag,
                                      std::string source) {
  if (source.empty()) return source;
  if (!absl::StrContains(source, "-----BEGIN ")) {
    HOOKE_ASSIGN_OR_RETURN(source, ReadSecretFile(flag, source));
  }
  if (absl::StrContains(source, kind + "-----")) return source;
  return absl::InvalidArgumentError(flag + " holds no PEM " + absl::AsciiStrToLower(kind));
}

absl::StatusOr<std::string> ReadToken(const CredentialFlags& flags) {
  std::string token = flags.token_file.empty() ? FlagOrVariable("", "HOOKE_TOKEN") : "";
  const std::string file = FlagOrVariable(flags.token_file, "HOOKE_TOKEN_FILE");
  if (token.empty() && file.empty()) return token;
  if (token.empty()) {
    HOOKE_ASSIGN_OR_RETURN(token, ReadSecretFile("--token-file", file));
  }
  absl::StripAsciiWhitespace(&token);
  if (token.empty() || !std::all_of(token.begin(), token.end(), absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("a token is one word of ASCII letters, digits and signs");
  }
  return token;
}

}  // namespace

absl::StatusOr<Credentials> Credentials::For(const std::string& address,
                                             const CredentialFlags& flags) {
  Credentials result{.target = std::string(absl::StripPrefix(address, "tls://"))};
  HOOKE_ASSIGN_OR_RETURN(
      result.authority,
      ReadPemOf("CERTIFICATE", "--tls-ca", FlagOrVariable(flags.authority, "HOOKE_TLS_CA")));
  HOOKE_ASSIGN_OR_RETURN(
      result.certificate,
      ReadPemOf("CERTIFICATE", "--tls-cert", FlagOrVariable(flags.certificate, "HOOKE_TLS_CERT")));
  HOOKE_ASSIGN_OR_RETURN(result.key, ReadPemOf("PRIVATE KEY", "--tls-key",
                                               FlagOrVariable(flags.key, "HOOKE_TLS_KEY")));
  if (result.certificate.empty() != result.key.empty()) {
    return absl::InvalidArgumentError("a client certificate needs both --tls-cert and --tls-key");
  }
  result.tls = result.target != address || !result.authority.empty() || !result.key.empty();
  HOOKE_ASSIGN_OR_RETURN(result.token, ReadToken(flags));
  const bool insecure = flags.insecure || FlagOrVariable("", "HOOKE_INSECURE") == "1";
  if (!result.token.empty() && !result.tls && !result.IsLocal() && !insecure) {
    return absl::InvalidArgumentError("the token would cross the network unencrypted; use tls://" +
                                      address + ", or give --insecure");
  }
  return result;
}

bool Credentials::IsLocal() const {
  return target.starts_with("unix:") || IsLoopbackHost(target.substr(0, target.rfind(':')));
}

}  // namespace hooke::client
