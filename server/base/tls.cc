#include "server/base/tls.h"

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>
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

std::string Utf8Of(const ASN1_STRING* text) {
  unsigned char* bytes = nullptr;
  const int size = ASN1_STRING_to_UTF8(&bytes, text);
  std::string utf8 = size > 0 ? std::string(reinterpret_cast<const char*>(bytes), size) : "";
  OPENSSL_free(bytes);
  return utf8;
}

std::string TextOf(const GENERAL_NAME& name) {
  if (name.type == GEN_DNS || name.type == GEN_EMAIL || name.type == GEN_URI) {
    return Utf8Of(name.d.ia5);
  }
  // Such as the principal name on a smart card.
  if (name.type == GEN_OTHERNAME && name.d.otherName->value->type == V_ASN1_UTF8STRING) {
    return Utf8Of(name.d.otherName->value->value.utf8string);
  }
  if (name.type != GEN_IPADD) return "";
  const int size = ASN1_STRING_length(name.d.ip);
  if (size != sizeof(in_addr) && size != sizeof(in6_addr)) return "";
  std::array<char, INET6_ADDRSTRLEN> address{};
  inet_ntop(size == sizeof(in_addr) ? AF_INET : AF_INET6, ASN1_STRING_get0_data(name.d.ip),
            address.data(), address.size());
  return address.data();
}

}  // namespace

std::string CertificateName(const std::string& pem) {
  const auto certificate = FromPem<PEM_read_bio_X509, X509_free>(pem);
  if (!certificate) return "";
  std::string name;
  const X509_NAME* subject = X509_get_subject_name(certificate.get());
  if (const int common = X509_NAME_get_index_by_NID(subject, NID_commonName, -1); common >= 0) {
    name = Utf8Of(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, common)));
  }
  const std::unique_ptr<GENERAL_NAMES, decltype(&GENERAL_NAMES_free)> others(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(certificate.get(), NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int i = 0; name.empty() && i < sk_GENERAL_NAME_num(others.get()); ++i) {
    name = TextOf(*sk_GENERAL_NAME_value(others.get(), i));
  }
  return name;
}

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
