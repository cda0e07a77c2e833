// Remembers for a day which requests have taken effect, in the transaction of that effect.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/base/resources.h"
#include "server/store/database.h"

namespace hooke::server {

// The outcome recorded for `key`, if there is one. INVALID_ARGUMENT if its id had another action.
absl::StatusOr<std::optional<std::string>> FindRequest(Sql& sql, const RequestKey& key);

// Does nothing for a key without an id. Requires that FindRequest found nothing.
void RecordRequest(Sql& sql, const RequestKey& key, const std::string& outcome);

// The outcome recorded for `key`, or else that of `change`, which is then recorded.
absl::StatusOr<std::string> ChangeOnce(Sql& sql, const RequestKey& key,
                                       const std::function<absl::StatusOr<std::string>()>& change);

// Runs `statement`, which deletes the resource whose name and owner are its parameters, as by
// ChangeOnce. NOT_FOUND if there is none.
absl::Status DeleteOnce(Sql& sql, const RequestKey& key, const char* statement,
                        const Collection& collection, const std::string& name);

}  // namespace hooke::server
