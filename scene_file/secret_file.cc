#include "scene_file/secret_file.h"

#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "scene_file/text_file.h"

namespace hooke::client {

absl::StatusOr<std::string> ReadSecretFile(const std::string& flag, const std::string& path,
                                           NarrowText narrow) {
  const std::ifstream file(path);
  if (!file)
    return absl::InvalidArgumentError(flag + ": " + std::generic_category().message(errno));
  std::ostringstream content;
  content << file.rdbuf();
  const std::string bytes = content.str();
  if (narrow == NarrowText::kAsWritten && !absl::StrContains(bytes, '\0'))
    return std::string(absl::StripPrefix(bytes, "\xEF\xBB\xBF"));
  absl::StatusOr<TextFile> decoded = DecodeText(flag, bytes);
  if (!decoded.ok()) return absl::InvalidArgumentError(flag + ": the file is not text");
  return std::move(decoded->text);
}

}  // namespace hooke::client
