// Text files in the encodings that editors and spreadsheets save, and errors placed in them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace hooke::client {

// A decoded file. Offsets throughout this folder count bytes of `text`.
struct TextFile {
  // What messages call it.
  std::string name;
  // Valid UTF-8 with no byte order mark, in which every line ends with a bare LF.
  std::string text;
  // Whether its lines ended with CRLF.
  bool crlf = false;

  // The line of `offset`, counted from 1.
  size_t LineOf(size_t offset) const;

  // `NAME:LINE:COLUMN`. Columns count characters. Requires an offset within the text or at its end.
  std::string PlaceOf(size_t offset) const;

  // INVALID_ARGUMENT that reads `NAME:LINE:COLUMN: cause`, followed by the line and a caret. An
  // offset past the end means the end.
  absl::Status ErrorAt(size_t offset, std::string_view cause) const;

  // The same for the file as a whole: placed at 1:1, and with no line shown.
  absl::Status Error(std::string_view cause) const;
};

// `text` with a space for each control character, so that it cannot steer a terminal or reorder a
// line.
std::string Printable(std::string_view text);

// The characters in UTF-8 `text`.
size_t CountCharacters(std::string_view text);

// UTF-8 `text` in Unicode's normal form C, in which an accented letter has just one spelling.
std::string Composed(std::string_view text);

// Whether the message of `status` starts with its place in a file.
bool IsPlacedInFile(const absl::Status& status);

// Decodes UTF-8, UTF-16 or UTF-32. Bytes that are not UTF-8 are read as Windows-1252, one by one.
// INVALID_ARGUMENT if `bytes` is not text.
absl::StatusOr<TextFile> DecodeText(std::string name, std::string_view bytes);

// Reads and decodes a file, or standard input for `-`. INVALID_ARGUMENT if that fails.
absl::StatusOr<TextFile> ReadTextFile(const std::string& path);

// Writes `file` to `path` as UTF-8. An existing file is replaced whole or left untouched, and keeps
// its permissions. ABORTED if that fails.
absl::Status WriteTextFile(const std::string& path, const TextFile& file);

// Writes all of `bytes`, or returns false and sets errno. Safe in a signal handler.
[[nodiscard]] bool WriteAll(int descriptor, std::string_view bytes);

}  // namespace hooke::client
