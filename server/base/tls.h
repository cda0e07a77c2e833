#pragma once

#include <string>

#include "absl/status/status.h"

namespace hooke::server {

// What a server needs for TLS, as PEM text.
struct TlsIdentity {
  // Both empty for no TLS.
  std::string certificate;
  std::string key;
  // If it is not empty, every client must show a certificate that one of these signed.
  std::string client_ca;

  bool enabled() const { return !certificate.empty(); }

  // INVALID_ARGUMENT if a part is missing or unreadable, or the key is not the certificate's.
  absl::Status Check() const;
};

// The name of a PEM certificate's holder, in UTF-8: its first common name, or else the first
// alternative name that is text or an IP address. Empty if it has none.
std::string CertificateName(const std::string& pem);

}  // namespace hooke::server
