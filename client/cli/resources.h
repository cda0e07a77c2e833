// How sessions and jobs appear on the command line.
#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <string>

#include "client/cli/table.h"

namespace hooke::client {

// A request about the resource `id` of a `collection` such as `jobs/`. A whole name is taken too.
template <typename Request>
Request RequestFor(const std::string& collection, const std::string& id) {
  Request request;
  request.set_name(id.starts_with(collection) ? id : collection + id);
  return request;
}

// `7` for `jobs/7`.
std::string IdOf(const std::string& name);

// `running` for `JOB_STATE_RUNNING`.
Cell StateCell(const std::string& enumerator);

// RFC 3339, in UTC and whole seconds.
Cell TimeCell(const google::protobuf::Timestamp& time);

}  // namespace hooke::client
