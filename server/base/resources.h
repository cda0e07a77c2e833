// What sessions and jobs have in common as resources of the API: names, labels, pages and retries.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/timestamp.pb.h"

namespace hooke::server {

// A stretch of a collection, in the order of creation.
struct PageQuery {
  // The sequence number of the last item of the page before, or 0.
  int64_t after = 0;
  // Positive.
  int size = 1;
};

template <typename Item>
struct Page {
  std::vector<Item> items;
  // The `after` of the next page, or 0 if there is none.
  int64_t next = 0;
};

// Identifies a change, so that it is made once however often it is sent.
struct RequestKey {
  // Empty if the caller gave none.
  std::string id;
  // The method and its target. An id that comes back with another is refused.
  std::string action;
  // Each owner has ids of their own.
  std::string owner;

  // INVALID_ARGUMENT if the id is too long.
  template <typename Request>
  static absl::StatusOr<RequestKey> Of(const std::string& owner, const Request& request,
                                       const std::string& target = "") {
    return Checked({.id = request.request_id(),
                    .action = request.GetTypeName() + " " + target,
                    .owner = owner});
  }

 private:
  static absl::StatusOr<RequestKey> Checked(RequestKey key);
};

// A kind of resource, whose names are such as `jobs/3f9a60c2d1b7`.
class Collection {
 public:
  explicit constexpr Collection(std::string_view noun) : noun_(noun) {}

  // A name that nobody can predict.
  std::string NewName() const;

  // INVALID_ARGUMENT unless `name`, a request's field of that name, has the right form.
  absl::Status CheckName(const std::string& name) const;

  absl::Status NotFound(const std::string& name) const;

  // Reads the fields of a List request. INVALID_ARGUMENT if they are bad.
  absl::StatusOr<PageQuery> ParsePage(int page_size, const std::string& page_token) const;

  // The token for Page::next.
  std::string PageToken(int64_t next) const;

 private:
  std::string Prefix() const;

  std::string_view noun_;
};

inline constexpr Collection kSessions("session");
inline constexpr Collection kJobs("job");

// A scene's name, cut short so that a page of resources stays small.
std::string LabelOf(const std::string& scene_name);

google::protobuf::Timestamp Now();

}  // namespace hooke::server
