// Owners in stores of format 2. Over HTTP, a certificate's name was stored with the escapes of
// RFC 4514, as `Doe\, Jane`, and over gRPC without them.
#pragma once

#include <string>

namespace hooke::server {

// How format 2 spelled `owner` for a call over HTTP.
std::string EscapedOwner(const std::string& owner);

// The owner for whom EscapedOwner gives `stored`, or `stored` if there is none.
std::string UnescapedOwner(const std::string& stored);

}  // namespace hooke::server
