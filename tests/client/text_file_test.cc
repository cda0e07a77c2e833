#include "scene_file/text_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/client/folder.h"

namespace hooke::client {
namespace {

using std::string_literals::operator""s;
using testing::HasSubstr;
using testing::StartsWith;

std::string Decoded(const std::string& bytes) {
  const absl::StatusOr<TextFile> file = DecodeText("f", bytes);
  return file.ok() ? file->text : std::string(file.status().message());
}

TEST(TextFileTest, DecodesWhatEditorsSave) {
  EXPECT_EQ(Decoded("\xEF\xBB\xBFθ: 1\r\nb\r"), "θ: 1\nb\n");
  EXPECT_EQ(Decoded("\xFF\xFE\xB8\x03:\0\r\0\n\0"s), "θ:\n");
  EXPECT_EQ(Decoded("\xFE\xFF\x03\xB8\0:"s), "θ:");
  EXPECT_EQ(Decoded("a\0:\0"s), "a:");
  EXPECT_EQ(Decoded("\xFF\xFE\0\0\xB8\x03\0\0"s), "θ");
  EXPECT_EQ(Decoded("\0\0\0a\0\0\0:\0\0\x03\xB8"s), "a:θ");
  EXPECT_EQ(Decoded("a\0\0\0:\0\0\0\xB8\x03\0\0"s), "a:θ");
  EXPECT_EQ(Decoded("\0#\0 \x03\xB8"s), "# θ");
  EXPECT_EQ(Decoded(""), "");
}

TEST(TextFileTest, KeepsUtf8BesideLatin1) { EXPECT_EQ(Decoded("θ # 20\xB0, \x80"), "θ # 20°, €"); }

TEST(TextFileTest, ReadsWindows1252WhateverElseItCouldBe) {
  EXPECT_EQ(Decoded("t;T (\xB0"
                    "C);\xB5g;caf\xE9\n\xE2\x80;\xE9"),
            "t;T (°C);µg;café\nâ€;é");
}

TEST(TextFileTest, RefusesWhatIsNotText) {
  EXPECT_THAT(Decoded("PK\3\4 and so on"), HasSubstr("workbook"));
  EXPECT_THAT(Decoded("a: 1\nb: \0"s), StartsWith("f:2:4: the file holds binary data"));
}

TEST(TextFileTest, CountsColumnsInCharacters) {
  const TextFile file{.name = "f", .text = "one\nθθ = x\nthree\n"};
  EXPECT_EQ(file.ErrorAt(file.text.find('x'), "why").message(), "f:2:6: why\n  θθ = x\n       ^");
}

TEST(TextFileTest, ShowsOnlyPartOfALongLine) {
  const TextFile file{.name = "f", .text = std::string(5000, 'a') + "X" + std::string(5000, 'b')};
  const std::string message(file.ErrorAt(5000, "why").message());
  EXPECT_THAT(message, StartsWith("f:1:5001: why\n  ...a"));
  EXPECT_LT(message.size(), 400);
  EXPECT_EQ(message.find('X') - message.find('\n'), message.find('^') - message.rfind('\n'));
}

TEST(TextFileTest, ReplacesTheTargetOfALinkAndKeepsItsMode) {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  folder.Write("real", "old");
  fs::permissions("real", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", "link");
  ASSERT_TRUE(WriteTextFile("link", {.text = "a\nb\n", .crlf = true}).ok());
  EXPECT_TRUE(fs::is_symlink("link"));
  EXPECT_EQ(ReadFile("real"), "a\r\nb\r\n");
  EXPECT_EQ(fs::status("real").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator("."), {}), 2);
}

TEST(TextFileTest, ReportsAFailedWrite) {
  EXPECT_THAT(std::string(WriteTextFile("/dev/full", {.text = "a"}).message()),
              HasSubstr("No space"));
}

}  // namespace
}  // namespace hooke::client
