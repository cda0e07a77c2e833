#include "scene_file/text_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unicode/normalizer2.h>
#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/control_characters.h"
#include "core/base/status_macros.h"

namespace hooke::client {
namespace {

constexpr char kPlacedPayload[] = "hooke/placed-in-file";
constexpr size_t kMostFileMebibytes = 512;
// How many bytes of a long line are shown on each side of the caret.
constexpr size_t kExcerptReach = 100;

bool ContinuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

absl::Status Placed(const std::string& message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kPlacedPayload, absl::Cord());
  return status;
}

// `line`, or the part of it around `at`, with a caret beneath.
std::string Excerpt(std::string_view line, size_t at) {
  size_t begin = at - std::min(at, kExcerptReach);
  size_t end = std::min(line.size(), at + kExcerptReach);
  while (begin < at && ContinuesCharacter(line[begin])) ++begin;
  while (end < line.size() && ContinuesCharacter(line[end])) ++end;
  const std::string shown = Printable(std::string(line.substr(begin, end - begin)));
  const std::string lead = begin > 0 ? "  ..." : "  ";
  const size_t indent = lead.size() + CountCharacters(line.substr(begin, at - begin));
  return absl::StrCat("\n", lead, shown, end < line.size() ? "..." : "", "\n",
                      std::string(indent, ' '), "^");
}

// ICU calls this with each run of bytes that is not valid in the file's encoding.
void ReadAsWindows1252(const void* /*context*/, UConverterToUnicodeArgs* output, const char* bytes,
                       int32_t count, UConverterCallbackReason reason, UErrorCode* error) {
  if (reason > UCNV_IRREGULAR) return;
  const icu::UnicodeString text(bytes, count, "windows-1252");
  *error = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(output, text.getBuffer(), text.length(), 0, error);
}

// The form of Unicode that ICU finds at the start of `bytes`. Its guesses at older encodings are
// left aside, as the few letters of a table are too little for them.
const char* UnicodeForm(std::string_view bytes) {
  constexpr size_t kSampledBytes = 256;
  constexpr int kLeastConfidence = 30;  // Of 100. Two Latin letters in UTF-16 reach it.
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&error));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is given.
  ucsdet_setText(detector.getAlias(), bytes.data(), std::min(bytes.size(), kSampledBytes), &error);
  int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &error);
  for (int i = 0; i < count && ucsdet_getConfidence(matches[i], &error) >= kLeastConfidence; ++i) {
    const char* name = ucsdet_getName(matches[i], &error);
    if (std::string_view(name).starts_with("UTF-")) return name;
  }
  return "UTF-8";
}

absl::StatusOr<std::string> ToUtf8(std::string_view bytes) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(UnicodeForm(bytes), &error));
  ucnv_setToUCallBack(converter.getAlias(), ReadAsWindows1252, nullptr, nullptr, nullptr, &error);
  const icu::UnicodeString decoded(bytes.data(), bytes.size(), converter.getAlias(), error);
  if (U_FAILURE(error)) return absl::InternalError(absl::StrCat("ICU: ", u_errorName(error)));
  std::string text;
  decoded.toUTF8String(text);
  return text;
}

absl::Status CannotRead(const std::string& path, const std::string& cause) {
  return absl::InvalidArgumentError(absl::StrCat("cannot read ", path, ": ", cause));
}

absl::Status TooLarge(const std::string& path) {
  return CannotRead(path, absl::StrCat("it is past the limit of ", kMostFileMebibytes, " MiB"));
}

absl::Status CannotWrite(const std::string& path) {
  return absl::AbortedError(absl::StrCat("cannot write ", path, ": ", std::strerror(errno)));
}

absl::StatusOr<std::string> ReadAll(int descriptor, const std::string& path) {
  std::string bytes;
  std::array<char, 1 << 16> buffer{};
  while (const ssize_t count = read(descriptor, buffer.data(), buffer.size())) {
    if (count < 0) return CannotRead(path, std::strerror(errno));
    bytes.append(buffer.data(), count);
    if (bytes.size() > kMostFileMebibytes << 20) return TooLarge(path);
  }
  return bytes;
}

}  // namespace

size_t TextFile::LineOf(size_t offset) const {
  return 1 + std::ranges::count(std::string_view(text).substr(0, offset), '\n');
}

std::string TextFile::PlaceOf(size_t offset) const {
  const std::string_view before = std::string_view(text).substr(0, offset);
  return absl::StrCat(name, ":", LineOf(offset), ":",
                      1 + CountCharacters(before.substr(before.rfind('\n') + 1)));
}

absl::Status TextFile::ErrorAt(size_t offset, std::string_view cause) const {
  if (offset >= text.size()) offset = text.find_last_not_of(" \t\n") + 1;
  const size_t begin = std::string_view(text).substr(0, offset).rfind('\n') + 1;
  const std::string_view line =
      std::string_view(text).substr(begin, text.find('\n', offset) - begin);
  return Placed(
      absl::StrCat(PlaceOf(offset), ": ", std::string(cause), Excerpt(line, offset - begin)));
}

absl::Status TextFile::Error(std::string_view cause) const {
  return Placed(absl::StrCat(name, ":1:1: ", std::string(cause)));
}

std::string Printable(std::string_view text) {
  return ReplaceControlCharacters(text, [](uint32_t /*code*/) { return " "; });
}

size_t CountCharacters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, ContinuesCharacter);
}

std::string Composed(std::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  std::string composed;
  icu::StringByteSink sink(&composed);
  if (const icu::Normalizer2* form = icu::Normalizer2::getNFCInstance(error))
    form->normalizeUTF8(0, text, sink, nullptr, error);
  return U_FAILURE(error) ? std::string(text) : composed;
}

bool IsPlacedInFile(const absl::Status& status) {
  return status.GetPayload(kPlacedPayload).has_value();
}

absl::StatusOr<TextFile> DecodeText(std::string name, std::string_view bytes) {
  TextFile file{.name = std::move(name)};
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    return file.Error("this is a workbook, a document or an archive; save it as CSV or plain text");
  }
  if (bytes.size() > kMostFileMebibytes << 20) return TooLarge(file.name);
  HOOKE_ASSIGN_OR_RETURN(file.text, ToUtf8(bytes));
  while (file.text.starts_with("\uFEFF")) file.text.erase(0, 3);
  if (file.text.ends_with('\x1A')) file.text.pop_back();  // The end-of-file mark of DOS tools.
  if (file.text.find('\r') != std::string::npos) {
    file.crlf = file.text.find("\r\n") != std::string::npos;
    absl::StrReplaceAll({{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}}, &file.text);
  }
  if (const size_t at = file.text.find('\0'); at != std::string::npos) {
    return file.ErrorAt(at, "the file holds binary data, not text");
  }
  return file;
}

absl::StatusOr<TextFile> ReadTextFile(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const std::string name = path == "-" ? "<stdin>" : path;
  if (descriptor < 0) return CannotRead(name, std::strerror(errno));
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  HOOKE_ASSIGN_OR_RETURN(const std::string bytes, ReadAll(descriptor, name));
  return DecodeText(name, bytes);
}

absl::Status WriteTextFile(const std::string& path, const TextFile& file) {
  const std::string bytes =
      file.crlf ? absl::StrReplaceAll(file.text, {{"\n", "\r\n"}}) : file.text;
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  // A device or a pipe must stay what it is, so it is written in place.
  const bool in_place = exists && !S_ISREG(old.st_mode);
  std::error_code unresolved;
  const std::string resolved = std::filesystem::canonical(path, unresolved);
  const std::string target = unresolved ? path : resolved;
  const std::string draft = in_place ? path : absl::StrCat(target, ".", getpid(), ".tmp");
  const int descriptor =
      open(draft.c_str(), O_WRONLY | O_CLOEXEC | (in_place ? 0 : O_CREAT | O_EXCL), 0666);
  if (descriptor < 0) return CannotWrite(path);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  if (in_place) return WriteAll(descriptor, bytes) ? absl::OkStatus() : CannotWrite(path);
  if ((!exists || fchmod(descriptor, old.st_mode & 0777) == 0) && WriteAll(descriptor, bytes) &&
      fsync(descriptor) == 0 && rename(draft.c_str(), target.c_str()) == 0) {
    return absl::OkStatus();
  }
  absl::Status failure = CannotWrite(path);
  unlink(draft.c_str());
  return failure;
}

bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {  // Some parents hand down a pipe that does not block.
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace hooke::client
