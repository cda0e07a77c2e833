#include "server/base/authenticator.h"

#include <openssl/sha.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace hooke::server {
namespace {

// The time that it takes to look a digest up says nothing about a token.
std::string Digest(absl::string_view token) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::string OwnerNamed(std::string_view name) {
  return name == "anonymous" ? "" : std::string(name);
}

}  // namespace

absl::Status Authenticator::AddEntry(const std::string& entry) {
  const size_t colon = entry.find(':');
  if (colon == 0 || colon == std::string::npos) {
    return absl::InvalidArgumentError("an entry is `OWNER:TOKEN`");
  }
  const std::string owner =
      OwnerNamed(std::string(absl::StripAsciiWhitespace(entry.substr(0, colon))));
  const std::string token(absl::StripAsciiWhitespace(entry.substr(colon + 1)));
  if (token.empty() || !std::all_of(token.begin(), token.end(), absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("a token is one word of ASCII letters, digits and signs");
  }
  if (owners_.try_emplace(Digest(token), owner).first->second != owner) {
    return absl::InvalidArgumentError("another owner has the same token");
  }
  return absl::OkStatus();
}

absl::Status Authenticator::AddTokens(const std::string& source, const std::string& text) {
  int number = 0;
  bool any = false;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
    if (absl::StartsWith(line, "#")) continue;
    for (const absl::string_view entry : absl::StrSplit(line, ',', absl::SkipWhitespace())) {
      const absl::Status added = AddEntry(std::string(absl::StripAsciiWhitespace(entry)));
      if (!added.ok()) {
        return absl::InvalidArgumentError(absl::StrCat(source, ":", number, ": ", added.message()));
      }
      any = true;
    }
  }
  // A secret that failed to arrive must not leave the server open.
  return any ? absl::OkStatus() : absl::InvalidArgumentError(source + " holds no token");
}

absl::StatusOr<std::string> Authenticator::OwnerOf(std::string_view authorization,
                                                   std::string_view certificate_name) const {
  if (owners_.empty()) return OwnerNamed(certificate_name);
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view header(authorization.data(), authorization.size());
  if (!absl::StartsWithIgnoreCase(header, kScheme)) {
    return absl::UnauthenticatedError("this server needs a bearer token");
  }
  const auto found =
      owners_.find(Digest(absl::StripAsciiWhitespace(header.substr(kScheme.size()))));
  if (found == owners_.end()) return absl::UnauthenticatedError("the token is not known here");
  return found->second;
}

}  // namespace hooke::server
