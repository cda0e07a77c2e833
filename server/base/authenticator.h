// Tells who a caller is. Sessions, jobs and quotas belong to the owner that it names.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace hooke::server {

// Immutable once it is set up. It keeps only digests of the tokens, and no error quotes one.
class Authenticator {
 public:
  // Adds the entries of `text`: `OWNER:TOKEN`, on lines or between commas, with `#` comments. The
  // owner `anonymous` is the one of a server without credentials. INVALID_ARGUMENT, placed in
  // `source`, for a bad entry or for none.
  absl::Status AddTokens(const std::string& source, const std::string& text);

  bool has_tokens() const { return !owners_.empty(); }

  // The owner of the token in `authorization`, a header's value, or UNAUTHENTICATED. If there are
  // no tokens it is `certificate_name`: that of a verified client certificate, or else empty.
  absl::StatusOr<std::string> OwnerOf(std::string_view authorization,
                                      std::string_view certificate_name = "") const;

 private:
  absl::Status AddEntry(const std::string& entry);

  std::map<std::string, std::string> owners_;  // By the digest of a token.
};

}  // namespace hooke::server
