#include "scene_file/text_file.h"

#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <sys/stat.h>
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
#include "core/base/status_macros.h"

namespace hooke::client {
namespace {

using std::string_view_literals::operator""sv;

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

// Turns one encoding into UTF-8.
class Decoder {
 public:
  explicit Decoder(const char* encoding) : handle_(iconv_open("UTF-8", encoding)) {}
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() {
    if (Available()) iconv_close(handle_);
  }

  // Appends the longest valid prefix of `bytes` to `text`, and returns the length of that prefix.
  size_t Append(std::string_view bytes, std::string& text) {
    char* in = const_cast<char*>(bytes.data());  // iconv only reads it.
    size_t in_left = bytes.size();
    for (bool more = Available(); more;) {
      char* out = buffer_.data();
      size_t out_left = buffer_.size();
      more = iconv(handle_, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) &&
             errno == E2BIG;
      text.append(buffer_.data(), out);
    }
    return bytes.size() - in_left;
  }

 private:
  bool Available() const { return reinterpret_cast<intptr_t>(handle_) != -1; }

  iconv_t handle_;
  std::array<char, 4096> buffer_{};
};

// The name of the UTF-16 or UTF-32 encoding that `bytes` is in, or null.
const char* WideEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  if (bytes.size() < 4) return nullptr;
  if (bytes[0] != 0 && bytes[1] == 0 && bytes[3] == 0) return "UTF-16LE";
  if (bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0) return "UTF-16BE";
  return nullptr;
}

// The first offset from `from` at which a character past U+10FFFF would start, or the end. Those
// are not UTF-8, but iconv lets them through.
size_t FindBeyondUnicode(std::string_view bytes, size_t from) {
  const auto at = [&](size_t i) {
    return i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0;
  };
  while (from < bytes.size() && at(from) < 0xF5 && (at(from) != 0xF4 || at(from + 1) < 0x90))
    ++from;
  return from;
}

std::string DecodeNarrow(std::string bytes) {
  if (std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; })) return bytes;
  Decoder utf8("UTF-8");
  Decoder windows("WINDOWS-1252");
  std::string text;
  const std::string_view all = bytes;
  for (size_t at = 0, end = 0; at < all.size(); ++at) {
    if (end <= at) end = FindBeyondUnicode(all, at);
    at += utf8.Append(all.substr(at, end - at), text);
    if (at < all.size() && windows.Append(all.substr(at, 1), text) == 0) text += "\uFFFD";
  }
  return text;
}

absl::Status CannotRead(const std::string& path, const std::string& cause) {
  return absl::InvalidArgumentError(absl::StrCat("cannot read ", path, ": ", cause));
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
    if (bytes.size() > kMostFileMebibytes << 20) {
      return CannotRead(path, absl::StrCat("it is past the limit of ", kMostFileMebibytes, " MiB"));
    }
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

std::string Printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return text;
}

size_t CountCharacters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, ContinuesCharacter);
}

bool IsPlacedInFile(const absl::Status& status) {
  return status.GetPayload(kPlacedPayload).has_value();
}

absl::StatusOr<TextFile> DecodeText(std::string name, std::string bytes) {
  TextFile file{.name = std::move(name)};
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    return file.Error("this is a workbook, a document or an archive; save it as CSV or plain text");
  }
  if (const char* encoding = WideEncoding(bytes)) {
    if (Decoder(encoding).Append(bytes, file.text) < bytes.size()) {
      return file.ErrorAt(file.text.size(),
                          absl::StrCat("the file is not valid ", encoding, "; save it as UTF-8"));
    }
  } else {
    file.text = DecodeNarrow(std::move(bytes));
  }
  while (file.text.starts_with("\uFEFF")) file.text.erase(0, 3);
  if (file.text.ends_with('\x1A')) file.text.pop_back();  // The end-of-file mark of DOS tools.
  if (file.text.find('\r') != std::string::npos) {
    file.crlf = file.text.find("\r\n") != std::string::npos;
    absl::StrReplaceAll({{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}}, &file.text);
  }
  // The YAML parser takes an end-of-transmission character for the end of the file.
  if (const size_t at = std::min(file.text.find('\0'), file.text.find('\4'));
      at != std::string::npos) {
    return file.ErrorAt(at, "the file holds binary data, not text");
  }
  return file;
}

absl::StatusOr<TextFile> ReadTextFile(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const std::string name = path == "-" ? "<stdin>" : path;
  if (descriptor < 0) return CannotRead(name, std::strerror(errno));
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  HOOKE_ASSIGN_OR_RETURN(std::string bytes, ReadAll(descriptor, name));
  return DecodeText(name, std::move(bytes));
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
