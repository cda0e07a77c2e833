// An HTTP/1.1 server, with a thread for each connection. It keeps libmicrohttpd in one file.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

struct MHD_Daemon;

namespace hooke::server {

struct HttpRequest {
  std::string method;
  // Decoded, and without the query.
  std::string path;
  // By their names in lower case. The values of a repeated header are joined with commas.
  std::map<std::string, std::string> headers;
  std::string body;
  // The client's verified certificate, as PEM text. Empty without `client_ca`.
  std::string certificate;

  // Empty if it is absent.
  std::string Header(const std::string& name) const;
};

// A body that is sent as it arises. Destroying it means that it is over, or that the client left.
class HttpStream {
 public:
  virtual ~HttpStream() = default;

  // Appends the next bytes to `out`, and returns whether more will follow. If it has none within
  // about a tenth of a second, it should return anyway, so that a lost client is noticed.
  virtual bool Next(std::string& out) = 0;
};

struct HttpReply {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
  // In place of `body`.
  std::unique_ptr<HttpStream> stream;
};

struct HttpListenerOptions {
  // `host:port`. Port 0 takes a free one.
  std::string listen;
  // PEM text. With the first two it serves HTTPS, and with the third it demands a certificate.
  std::string certificate;
  std::string key;
  std::string client_ca;
  // A larger body gets 413.
  size_t max_body_bytes = 0;
  // Further connections are closed at once.
  int max_connections = 512;
  // A client that neither sends nor reads for this long is dropped, unless it waits for a stream.
  unsigned idle_seconds = 60;
};

// Serves until it is destroyed, which closes the connections and waits for their handlers.
class HttpListener {
 public:
  // Called from many threads at once.
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  // INVALID_ARGUMENT for a malformed address or unusable keys, and UNAVAILABLE for an address that
  // cannot be had.
  static absl::StatusOr<std::unique_ptr<HttpListener>> Start(HttpListenerOptions options,
                                                             Handler handler);
  HttpListener(const HttpListener&) = delete;
  HttpListener& operator=(const HttpListener&) = delete;
  ~HttpListener();

  // Where it listens, with the port that it got.
  const std::string& address() const { return address_; }

 private:
  struct Callbacks;

  HttpListener(HttpListenerOptions options, Handler handler)
      : options_(std::move(options)), handler_(std::move(handler)) {}

  const HttpListenerOptions options_;
  const Handler handler_;
  std::string address_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace hooke::server
