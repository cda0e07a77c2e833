// Replays the fuzzers' seeds, among which is every input that once broke a parser.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/targets.h"

namespace hooke::fuzz {
namespace {

void Replay(const char* folder, std::string (*check)(std::string_view)) {
  int seeds = 0;
  for (const auto& seed :
       std::filesystem::directory_iterator(std::filesystem::path(HOOKE_SEEDS) / folder)) {
    std::ostringstream bytes;
    bytes << std::ifstream(seed.path(), std::ios::binary).rdbuf();
    EXPECT_EQ(check(bytes.str()), "") << seed.path();
    ++seeds;
  }
  EXPECT_GT(seeds, 0);
}

TEST(FuzzSeedsTest, Scenes) { Replay("scene", CheckScene); }
TEST(FuzzSeedsTest, Expressions) { Replay("expression", CheckExpression); }
TEST(FuzzSeedsTest, Tables) { Replay("csv", CheckCsv); }

}  // namespace
}  // namespace hooke::fuzz
