#pragma once

#include <optional>
#include <string>

namespace hooke::server {

// An address of the form `host:port`.
struct HostPort {
  // Nothing if `text` has another form, such as `unix:PATH`.
  static std::optional<HostPort> Parse(const std::string& text);

  // The host as a resolver takes it.
  std::string BareHost() const;

  std::string host;  // As written: an IPv6 address keeps its brackets.
  int port = 0;
};

}  // namespace hooke::server
