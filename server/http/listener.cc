#include "server/http/listener.h"

#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <microhttpd.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "server/base/host_port.h"

namespace hooke::server {
namespace {

// For a request's headers and the pieces of a reply. Cookies of other programs on localhost count.
constexpr size_t kConnectionBytes = 256 << 10;
// What waits in the kernel goes stale, so a stream for a slow client is held back early.
constexpr int kMostUnsentBytes = 128 << 10;

absl::Status SocketError() {
  return absl::UnavailableError(std::generic_category().message(errno));
}

// Returns the listening socket, and puts the port that it got into `address`.
absl::StatusOr<int> ListenOn(std::string& address) {
  const std::optional<HostPort> parsed = HostPort::Parse(address);
  if (!parsed) return absl::InvalidArgumentError("an address for HTTP is `host:port`");
  const std::string host = parsed->BareHost();
  const addrinfo hints{.ai_flags = AI_NUMERICSERV,
                       .ai_family = host == "localhost" ? AF_INET : AF_UNSPEC,
                       .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(host.c_str(), std::to_string(parsed->port).c_str(), &hints, &found)) {
    return absl::UnavailableError(gai_strerror(error));
  }
  const absl::Cleanup free_found = [found] { freeaddrinfo(found); };
  const int listening = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (listening < 0) return SocketError();
  absl::Cleanup closer = [listening] { close(listening); };
  const int on = 1;
  setsockopt(listening, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  std::array<char, NI_MAXSERV> service{};
  if (bind(listening, found->ai_addr, found->ai_addrlen) != 0 ||
      listen(listening, SOMAXCONN) != 0 ||
      getsockname(listening, reinterpret_cast<sockaddr*>(&bound), &size) != 0 ||
      getnameinfo(reinterpret_cast<sockaddr*>(&bound), size, nullptr, 0, service.data(),
                  service.size(), NI_NUMERICSERV) != 0) {
    return SocketError();
  }
  address = absl::StrCat(parsed->host, ":", service.data());
  std::move(closer).Cancel();
  return listening;
}

// The client's certificate as PEM text, if it has one that the trusted authority vouches for.
std::optional<std::string> VerifiedCertificate(MHD_Connection* connection) {
  auto* session = static_cast<gnutls_session_t>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
  std::string purpose = GNUTLS_KP_TLS_WWW_CLIENT;
  gnutls_typed_vdata_st wanted{.type = GNUTLS_DT_KEY_PURPOSE_OID,
                               .data = reinterpret_cast<unsigned char*>(purpose.data())};
  unsigned faults = 0;
  if (gnutls_certificate_verify_peers(session, &wanted, 1, &faults) != 0 || faults != 0) return {};
  unsigned length = 0;
  const gnutls_datum_t* chain = gnutls_certificate_get_peers(session, &length);
  gnutls_datum_t pem{};
  if (length == 0 || gnutls_pem_base64_encode2("CERTIFICATE", chain, &pem) != 0) return {};
  const absl::Cleanup free_pem = [pem] { gnutls_free(pem.data); };
  return std::string(reinterpret_cast<const char*>(pem.data), pem.size);
}

// The library counts the time that a stream takes to give its bytes as the client's idleness.
// Turning its timeout off and on starts that count again.
void RestartIdleTimer(MHD_Connection* connection) {
  const unsigned seconds =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_TIMEOUT)
          ->connection_timeout;
  MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
  MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}

MHD_Result KeepHeader(void* request, MHD_ValueKind /*kind*/, const char* name, const char* value) {
  auto& headers = static_cast<HttpRequest*>(request)->headers;
  const auto [header, first] = headers.try_emplace(absl::AsciiStrToLower(name));
  absl::StrAppend(&header->second, first ? "" : ",", value == nullptr ? "" : value);
  return MHD_YES;
}

// Hands an HttpStream's bytes over in the pieces that the library asks for.
struct StreamPump {
  std::unique_ptr<HttpStream> stream;
  MHD_Connection* connection = nullptr;
  int socket = -1;
  std::string bytes;
  size_t sent = 0;
  bool more = true;

  static ssize_t Read(void* pump, uint64_t /*position*/, char* out, size_t most) try {
    StreamPump& self = *static_cast<StreamPump*>(pump);
    while (self.sent == self.bytes.size()) {
      if (!self.more) return MHD_CONTENT_READER_END_OF_STREAM;
      // Stopping the listener shuts the socket down, and so shows here too.
      pollfd hangup{.fd = self.socket, .events = POLLRDHUP};
      if (poll(&hangup, 1, 0) > 0) return MHD_CONTENT_READER_END_WITH_ERROR;
      self.bytes.clear();
      self.sent = 0;
      self.more = self.stream->Next(self.bytes);
      RestartIdleTimer(self.connection);
    }
    const size_t count = self.bytes.copy(out, most, self.sent);
    self.sent += count;
    return static_cast<ssize_t>(count);
  } catch (const std::exception&) {
    return MHD_CONTENT_READER_END_WITH_ERROR;
  }

  static void Free(void* pump) { delete static_cast<StreamPump*>(pump); }
};

MHD_Response* StreamedResponse(MHD_Connection* connection, std::unique_ptr<HttpStream> stream) {
  const int socket =
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
  setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &kMostUnsentBytes, sizeof kMostUnsentBytes);
  auto* pump =
      new StreamPump{.stream = std::move(stream), .connection = connection, .socket = socket};
  MHD_Response* response = MHD_create_response_from_callback(
      MHD_SIZE_UNKNOWN, 16 << 10, StreamPump::Read, pump, StreamPump::Free);
  if (response == nullptr) StreamPump::Free(pump);
  return response;
}

// If the request's body has not been read, the library closes the connection after the reply.
MHD_Result SendReply(MHD_Connection* connection, HttpReply reply) {
  MHD_Response* response = reply.stream
                               ? StreamedResponse(connection, std::move(reply.stream))
                               : MHD_create_response_from_buffer(
                                     reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY);
  if (response == nullptr) return MHD_NO;
  MHD_add_response_header(response, "Content-Type", reply.content_type.c_str());
  for (const auto& [name, value] : reply.headers) {
    MHD_add_response_header(response, name.c_str(), value.c_str());
  }
  const MHD_Result queued = MHD_queue_response(connection, reply.status, response);
  MHD_destroy_response(response);
  return queued;
}

}  // namespace

struct HttpListener::Callbacks {
  // Called for the headers, for each piece of the body, and once more at its end.
  static MHD_Result Serve(void* listener, MHD_Connection* connection, const char* path,
                          const char* method, const char* /*version*/, const char* piece,
                          size_t* piece_size, void** state) try {
    const HttpListener& self = *static_cast<const HttpListener*>(listener);
    if (*state == nullptr) {
      auto* request = new HttpRequest{.method = method, .path = path};
      *state = request;
      return Begin(self.options_, connection, *request);
    }
    HttpRequest& request = *static_cast<HttpRequest*>(*state);
    if (*piece_size == 0) return SendReply(connection, self.handler_(request));
    // A body of unstated length can only be cut off: there is no replying in the middle of it.
    if (request.body.size() + *piece_size > self.options_.max_body_bytes) return MHD_NO;
    request.body.append(piece, std::exchange(*piece_size, 0));
    return MHD_YES;
  } catch (const std::exception&) {
    return MHD_NO;
  }

  static MHD_Result Begin(const HttpListenerOptions& options, MHD_Connection* connection,
                          HttpRequest& request) {
    if (!options.client_ca.empty()) {
      const std::optional<std::string> certificate = VerifiedCertificate(connection);
      if (!certificate) {
        return SendReply(connection, {.status = MHD_HTTP_FORBIDDEN,
                                      .body = "This server needs a client certificate.\n"});
      }
      request.certificate = *certificate;
    }
    MHD_get_connection_values(connection, MHD_HEADER_KIND, KeepHeader, &request);
    size_t length = 0;
    if (absl::SimpleAtoi(request.Header("content-length"), &length) &&
        length > options.max_body_bytes) {
      return SendReply(connection, {.status = MHD_HTTP_CONTENT_TOO_LARGE,
                                    .body = absl::StrCat("The request is past the limit of ",
                                                         options.max_body_bytes, " bytes.\n")});
    }
    return MHD_YES;
  }

  static void End(void* /*unused*/, MHD_Connection* /*connection*/, void** state,
                  MHD_RequestTerminationCode /*why*/) {
    delete static_cast<HttpRequest*>(std::exchange(*state, nullptr));
  }
};

std::string HttpRequest::Header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

absl::StatusOr<std::unique_ptr<HttpListener>> HttpListener::Start(HttpListenerOptions options,
                                                                  Handler handler) {
  std::unique_ptr<HttpListener> self(new HttpListener(std::move(options), std::move(handler)));
  const HttpListenerOptions& given = self->options_;
  self->address_ = given.listen;
  HOOKE_ASSIGN_OR_RETURN(const int listening, ListenOn(self->address_));
  std::vector<MHD_OptionItem> settings = {
      {MHD_OPTION_LISTEN_SOCKET, listening},
      {MHD_OPTION_CONNECTION_LIMIT, given.max_connections},
      {MHD_OPTION_CONNECTION_TIMEOUT, given.idle_seconds},
      {MHD_OPTION_CONNECTION_MEMORY_LIMIT, kConnectionBytes},
      {MHD_OPTION_NOTIFY_COMPLETED, reinterpret_cast<intptr_t>(&Callbacks::End)}};
  const auto add_text = [&](MHD_OPTION option, const std::string& text) {
    if (!text.empty()) settings.push_back({option, 0, const_cast<char*>(text.c_str())});
  };
  add_text(MHD_OPTION_HTTPS_MEM_CERT, given.certificate);
  add_text(MHD_OPTION_HTTPS_MEM_KEY, given.key);
  add_text(MHD_OPTION_HTTPS_MEM_TRUST, given.client_ca);
  const bool tls = !given.certificate.empty();
  if (tls) {
    static const std::string kVersions = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";
    add_text(MHD_OPTION_HTTPS_PRIORITIES, kVersions);
  }
  settings.push_back({MHD_OPTION_END});
  const unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                         MHD_USE_ITC | (tls ? MHD_USE_TLS : 0);
  self->daemon_ = MHD_start_daemon(flags, 0, nullptr, nullptr, &Callbacks::Serve, self.get(),
                                   MHD_OPTION_ARRAY, settings.data(), MHD_OPTION_END);
  if (self->daemon_ != nullptr) return self;
  return tls ? absl::InvalidArgumentError("the certificate and key cannot be used for HTTPS")
             : absl::UnavailableError("the HTTP server cannot start");
}

HttpListener::~HttpListener() {
  if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
}

}  // namespace hooke::server
