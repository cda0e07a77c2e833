#include "server/base/errors.h"

#include <optional>
#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "core/base/input_error.h"
#include "core/base/text.h"

namespace hooke::server {
namespace {

constexpr char kRequestFieldPayload[] = "hooke/request-field";
constexpr char kSceneIndexPayload[] = "hooke/scene-index";

// Clients refuse trailers over 8 KiB. These two travel three times each, and once percent-encoded.
constexpr size_t kLongestCause = 1000;
constexpr size_t kLongestField = 250;

const char* ReasonOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return status.GetPayload(kRequestFieldPayload) ? "INVALID_REQUEST" : "INVALID_SCENE";
    case absl::StatusCode::kNotFound:
      return "NOT_FOUND";
    case absl::StatusCode::kFailedPrecondition:
      return "WRONG_STATE";
    case absl::StatusCode::kAborted:
      return "SIMULATION_FAILED";
    case absl::StatusCode::kResourceExhausted:
      return "AT_CAPACITY";
    case absl::StatusCode::kUnavailable:
      return "UNAVAILABLE";
    case absl::StatusCode::kUnauthenticated:
      return "UNAUTHENTICATED";
    case absl::StatusCode::kCancelled:
      return "CANCELLED";
    case absl::StatusCode::kDataLoss:
      return "DATA_LOSS";
    default:
      return "INTERNAL";
  }
}

Place PlaceInRequestOrScene(const absl::Status& status) {
  if (const auto field = status.GetPayload(kRequestFieldPayload)) return {std::string(*field)};
  return PlaceOf(status).value_or(Place{});
}

}  // namespace

absl::Status RequestError(std::string_view field, std::string_view cause) {
  absl::Status status = absl::InvalidArgumentError(std::string(cause));
  status.SetPayload(kRequestFieldPayload, absl::Cord(std::string(field)));
  return status;
}

absl::Status BlameRequestField(std::string_view field, const absl::Status& status) {
  if (!absl::IsInvalidArgument(status)) return status;
  return RequestError(field, std::string(status.message()));
}

absl::Status InBatch(size_t index, absl::Status status) {
  status.SetPayload(kSceneIndexPayload, absl::Cord(absl::StrCat(index)));
  return status;
}

v1::ErrorTrailer DescribeError(const absl::Status& status) {
  v1::ErrorTrailer trailer;
  v1::ErrorDetail& detail = *trailer.add_details();
  detail.set_type_url("type.googleapis.com/google.rpc.ErrorInfo");
  v1::ErrorInfo& info = *detail.mutable_info();
  info.set_reason(ReasonOf(status));
  info.set_domain("hooke");

  auto& metadata = *info.mutable_metadata();
  const std::string cause = Shortened(std::string(status.message()), kLongestCause);
  metadata["cause"] = cause;
  const Place place = PlaceInRequestOrScene(status);
  std::string path = Shortened(place.field, kLongestField);
  if (!path.empty()) metadata["field"] = path;
  if (place.offset >= 0) metadata["offset"] = absl::StrCat(place.offset);
  if (const auto payload = status.GetPayload(kSceneIndexPayload)) {
    const std::string index(*payload);
    metadata["scene"] = index;
    path = absl::StrCat("scenes[", index, path.empty() ? "]" : "].", path);
  }

  trailer.set_code(static_cast<int>(status.code()));
  trailer.set_message(path.empty() ? cause : absl::StrCat(path, ": ", cause));
  return trailer;
}

}  // namespace hooke::server
