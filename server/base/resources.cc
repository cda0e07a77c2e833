#include "server/base/resources.h"

#include <algorithm>
#include <random>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/text.h"
#include "google/protobuf/util/time_util.h"
#include "server/base/errors.h"

namespace hooke::server {
namespace {

constexpr size_t kLongestRequestId = 128;
constexpr size_t kLongestLabel = 200;
constexpr int kDefaultPageSize = 100;
constexpr int kLargestPageSize = 1000;

}  // namespace

absl::StatusOr<RequestKey> RequestKey::Checked(RequestKey key) {
  if (key.id.size() <= kLongestRequestId) return key;
  return RequestError("request_id", absl::StrFormat("it has %d bytes, and the limit is %d",
                                                    key.id.size(), kLongestRequestId));
}

std::string Collection::Prefix() const { return std::string(noun_) + "s/"; }

std::string Collection::NewName() const {
  thread_local std::random_device entropy;
  std::uniform_int_distribution<uint64_t> twelve_digits(0, (uint64_t{1} << 48) - 1);
  return absl::StrFormat("%s%012x", Prefix(), twelve_digits(entropy));
}

absl::Status Collection::CheckName(const std::string& name) const {
  if (name.starts_with(Prefix())) return absl::OkStatus();
  return RequestError("name", absl::StrCat(Quoted(name), " is not of the form `", Prefix(), "ID`"));
}

absl::Status Collection::NotFound(const std::string& name) const {
  return absl::NotFoundError(absl::StrCat("there is no ", std::string(noun_), " ",
                                          Quoted(name.substr(name.find('/') + 1))));
}

absl::StatusOr<PageQuery> Collection::ParsePage(int page_size,
                                                const std::string& page_token) const {
  if (page_size < 0) {
    return RequestError("page_size", absl::StrCat("it is ", page_size, " but cannot be negative"));
  }
  PageQuery query{.size =
                      page_size == 0 ? kDefaultPageSize : std::min(page_size, kLargestPageSize)};
  std::string text;
  if (page_token.empty() ||
      (absl::WebSafeBase64Unescape(page_token, &text) && text.starts_with(Prefix()) &&
       absl::SimpleAtoi(text.substr(Prefix().size()), &query.after))) {
    return query;
  }
  return RequestError("page_token", "it is not a `next_page_token` of this method");
}

std::string Collection::PageToken(int64_t next) const {
  return next == 0 ? "" : absl::WebSafeBase64Escape(absl::StrCat(Prefix(), next));
}

std::string LabelOf(const std::string& scene_name) { return Shortened(scene_name, kLongestLabel); }

google::protobuf::Timestamp Now() { return google::protobuf::util::TimeUtil::GetCurrentTime(); }

}  // namespace hooke::server
