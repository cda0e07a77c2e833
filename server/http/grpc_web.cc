#include "server/http/grpc_web.h"

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace hooke::server {
namespace {

// A frame is a byte of flags, a big-endian length of four bytes, and that many bytes.
constexpr size_t kFramePrefix = 5;
constexpr char kMessageFrame = 0;
constexpr char kTrailerFrame = static_cast<char>(0x80);
constexpr std::chrono::milliseconds kLongestWait(100);

void AppendPrefix(char flags, size_t length, std::string& out) {
  out += flags;
  for (int shift = 24; shift >= 0; shift -= 8) out += static_cast<char>(length >> shift);
}

bool IsOneMessage(const std::string& body) {
  if (body.size() < kFramePrefix) return false;
  std::string prefix;
  AppendPrefix(kMessageFrame, body.size() - kFramePrefix, prefix);
  return body.starts_with(prefix);
}

bool IsPrintable(const std::string& text) {
  return std::ranges::all_of(text, [](char c) { return absl::ascii_isprint(c); });
}

// The header `grpc-timeout` is digits and a unit. Nothing if it is malformed.
std::optional<absl::Duration> TimeoutOf(const HttpRequest& request) {
  if (!request.headers.contains("grpc-timeout")) return absl::InfiniteDuration();
  const std::string text = request.Header("grpc-timeout");
  const std::map<char, absl::Duration> units = {
      {'H', absl::Hours(1)},        {'M', absl::Minutes(1)},      {'S', absl::Seconds(1)},
      {'m', absl::Milliseconds(1)}, {'u', absl::Microseconds(1)}, {'n', absl::Nanoseconds(1)}};
  int64_t count = 0;
  if (text.empty() || !absl::ascii_isdigit(text.front()) || !units.contains(text.back()) ||
      !absl::SimpleAtoi(text.substr(0, text.size() - 1), &count)) {
    return std::nullopt;
  }
  return count * units.at(text.back());
}

void AppendTrailer(const grpc::Status& status, std::string& out) {
  std::string lines = absl::StrCat("grpc-status: ", status.error_code(), "\r\ngrpc-message: ");
  for (const char c : status.error_message()) {
    if (absl::ascii_isprint(c) && c != '%') {
      lines += c;
    } else {
      absl::StrAppend(&lines, "%", absl::Hex(static_cast<unsigned char>(c), absl::kZeroPad2));
    }
  }
  if (!status.error_details().empty()) {
    absl::StrAppend(&lines,
                    "\r\ngrpc-status-details-bin: ", absl::Base64Escape(status.error_details()));
  }
  lines += "\r\n";
  AppendPrefix(kTrailerFrame, lines.size(), out);
  out += lines;
}

// On the wire every kind of method is a pair of streams. One operation is under way at a time, and
// the next answer is asked for only once the last was taken, so a slow browser is a slow reader.
class ForwardedCall final : public HttpStream {
 public:
  ForwardedCall(const HttpRequest& request, absl::Duration timeout,
                const std::shared_ptr<grpc::Channel>& channel)
      : method_(request.path) {
    if (const std::string token = request.Header("authorization"); !token.empty()) {
      context_.AddMetadata("authorization", token);
    }
    if (!request.certificate.empty()) {
      context_.AddMetadata("hooke-certificate-bin", request.certificate);
    }
    context_.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    const grpc::Slice message(request.body.data() + kFramePrefix,
                              request.body.size() - kFramePrefix);
    request_ = grpc::ByteBuffer(&message, 1);
    call_ = grpc::GenericStub(channel).PrepareCall(&context_, method_, &queue_);
    call_->StartCall(this);
  }

  ForwardedCall(const ForwardedCall&) = delete;
  ForwardedCall& operator=(const ForwardedCall&) = delete;

  ~ForwardedCall() override {
    if (stage_ != Stage::kOver) context_.TryCancel();
    for (std::string unwanted; stage_ != Stage::kOver; unwanted.clear()) Advance(unwanted);
  }

  bool Next(std::string& out) override {
    Advance(out);
    return stage_ != Stage::kOver;
  }

 private:
  enum class Stage : uint8_t { kStarting, kWriting, kReady, kReading, kFinishing, kOver };

  void Advance(std::string& out) {
    if (stage_ == Stage::kReady) {
      call_->Read(&response_, this);
      stage_ = Stage::kReading;
    }
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + kLongestWait) !=
        grpc::CompletionQueue::GOT_EVENT) {
      return;
    }
    if (stage_ == Stage::kFinishing) {
      stage_ = Stage::kOver;
      AppendTrailer(status_, out);
    } else if (stage_ == Stage::kWriting) {
      stage_ = Stage::kReady;  // If it failed, so does the first read.
    } else if (!ok) {
      call_->Finish(&status_, this);
      stage_ = Stage::kFinishing;
    } else if (stage_ == Stage::kStarting) {
      call_->WriteLast(request_, {}, this);
      stage_ = Stage::kWriting;
    } else {
      stage_ = Stage::kReady;
      AppendResponse(out);
    }
  }

  void AppendResponse(std::string& out) const {
    std::vector<grpc::Slice> slices;
    if (!response_.Dump(&slices).ok()) slices.clear();
    AppendPrefix(kMessageFrame, slices.empty() ? 0 : response_.Length(), out);
    for (const grpc::Slice& slice : slices) {
      out.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
    }
  }

  const std::string method_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer response_;
  grpc::Status status_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;
  Stage stage_ = Stage::kStarting;
};

}  // namespace

HttpReply ForwardGrpcWeb(const HttpRequest& request, const absl::Status& admission,
                         const std::shared_ptr<grpc::Channel>& channel) {
  // No form can have this type, and no other site's script may send it without asking first.
  const std::string type = request.Header("content-type");
  if (type != "application/grpc-web+proto" && type != "application/grpc-web") {
    return {.status = 415, .body = "A call's type is application/grpc-web+proto.\n"};
  }
  HttpReply reply{.content_type = "application/grpc-web+proto",
                  .headers = {{"Cache-Control", "no-store"}, {"X-Accel-Buffering", "no"}}};
  const std::optional<absl::Duration> timeout = TimeoutOf(request);
  if (!admission.ok()) {
    AppendTrailer(
        {static_cast<grpc::StatusCode>(admission.code()), std::string(admission.message())},
        reply.body);
  } else if (!IsPrintable(request.Header("authorization"))) {
    // gRPC ends the process over metadata that is not printable ASCII.
    AppendTrailer({grpc::UNAUTHENTICATED, "credentials must be printable ASCII"}, reply.body);
  } else if (!IsPrintable(request.path)) {
    AppendTrailer({grpc::UNIMPLEMENTED, "there is no such method"}, reply.body);
  } else if (!IsOneMessage(request.body)) {
    AppendTrailer({grpc::INVALID_ARGUMENT, "the body must be one message, not compressed"},
                  reply.body);
  } else if (!timeout) {
    AppendTrailer({grpc::INVALID_ARGUMENT, "grpc-timeout is digits and a unit, such as 300m"},
                  reply.body);
  } else {
    reply.stream = std::make_unique<ForwardedCall>(request, *timeout, channel);
  }
  return reply;
}

}  // namespace hooke::server
