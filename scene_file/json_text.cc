#include "scene_file/json_text.h"

#include <nlohmann/json.hpp>

#include "core/base/control_characters.h"

namespace hooke::client {

std::string JsonString(std::string_view text) {
  return EscapeControlCharacters(
      nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

bool IsJsonNumber(std::string_view text) {
  return text.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
         nlohmann::json::accept(text);
}

}  // namespace hooke::client
