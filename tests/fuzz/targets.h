// What the parsers promise for any input at all. Each function feeds `bytes` to one parser, and
// returns the promise that was broken, or "".
#pragma once

#include <string>
#include <string_view>

namespace hooke::fuzz {

// A file is read or refused at a place in it. What was read can be changed and written back.
std::string CheckScene(std::string_view bytes);

// Text is parsed or refused, and every position that is reported lies within it.
std::string CheckExpression(std::string_view bytes);

// A file is refused at a place in it, or gives columns of one length, of finite numbers and gaps.
std::string CheckCsv(std::string_view bytes);

}  // namespace hooke::fuzz
