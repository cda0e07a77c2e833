#include "server/store/migration/escaped_owner.h"

#include <string_view>

namespace hooke::server {

std::string EscapedOwner(const std::string& owner) {
  constexpr std::string_view kSpecial = R"(,+"\<>;)";
  std::string escaped;
  for (size_t i = 0; i < owner.size(); ++i) {
    const char c = owner[i];
    const bool at_an_end =
        (i == 0 && (c == '#' || c == ' ')) || (i + 1 == owner.size() && c == ' ');
    if (at_an_end || kSpecial.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string UnescapedOwner(const std::string& stored) {
  std::string owner;
  for (size_t i = 0; i < stored.size(); ++i) {
    if (stored[i] == '\\' && i + 1 < stored.size()) ++i;
    owner += stored[i];
  }
  return EscapedOwner(owner) == stored ? owner : stored;
}

}  // namespace hooke::server
