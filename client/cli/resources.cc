#include "client/cli/resources.h"

#include "absl/strings/ascii.h"
#include "absl/time/time.h"

namespace hooke::client {

std::string IdOf(const std::string& name) { return name.substr(name.rfind('/') + 1); }

Cell StateCell(const std::string& enumerator) {
  return Cell::Text(absl::AsciiStrToLower(enumerator.substr(enumerator.rfind('_') + 1)));
}

Cell TimeCell(const google::protobuf::Timestamp& time) {
  return Cell::Text(absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(time.seconds()),
                                     absl::UTCTimeZone()));
}

}  // namespace hooke::client
