#include "server/base/tls.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

namespace hooke::server {
namespace {

// The first object of its kind in `pem`, or null.
template <auto kRead, auto kFree>
auto FromPem(const std::string& pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  // OpenSSL would otherwise ask the terminal for a password.
  const auto no_password = [](char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) {
    return -1;
  };
  auto* object = kRead(text.get(), nullptr, no_password, nullptr);
  return std::unique_ptr<std::remove_pointer_t<decltype(object)>, decltype(kFree)>(object, kFree);
}

}  // namespace

absl::Status TlsIdentity::Check() const {
  if (certificate.empty() && key.empty() && client_ca.empty()) return absl::OkStatus();
  if (certificate.empty() || key.empty()) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key");
  }
  const auto leaf = FromPem<PEM_read_bio_X509, X509_free>(certificate);
  if (!leaf) return absl::InvalidArgumentError("--tls-cert holds no PEM certificate");
  const auto secret = FromPem<PEM_read_bio_PrivateKey, EVP_PKEY_free>(key);
  if (!secret) {
    return absl::InvalidArgumentError("--tls-key holds no PEM private key without a password");
  }
  if (X509_check_private_key(leaf.get(), secret.get()) != 1) {
    return absl::InvalidArgumentError("--tls-key is not the key of --tls-cert");
  }
  if (!client_ca.empty() && !FromPem<PEM_read_bio_X509, X509_free>(client_ca)) {
    return absl::InvalidArgumentError("--client-ca holds no PEM certificate");
  }
  return absl::OkStatus();
}

}  // namespace hooke::server
