#include <algorithm>
#include <cctype>
#include <vector>

#include "tests/client/cli_fixture.h"

namespace hooke::client {
namespace {

std::vector<std::string> ExampleNames() {
  std::vector<std::string> names;
  std::error_code ignored;  // With no examples, GoogleTest fails the suite.
  for (const auto& entry : std::filesystem::directory_iterator(HOOKE_EXAMPLES_DIR, ignored)) {
    if (entry.path().extension() == ".yaml") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class ExampleTest : public CliTest, public testing::WithParamInterface<std::string> {};

TEST_P(ExampleTest, Runs) {
  const std::string scene = "'" HOOKE_EXAMPLES_DIR "/" + GetParam() + ".yaml'";
  const Outcome outcome = Shell("hooke run " + scene);
  const bool unstable = GetParam().find("unstable") != std::string::npos;
  EXPECT_EQ(outcome.status, unstable ? 1 : 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::StartsWith("t,"));
  EXPECT_GE(std::ranges::count(outcome.out, '\n'), 3) << "a heading and two samples";
}

INSTANTIATE_TEST_SUITE_P(Examples, ExampleTest, testing::ValuesIn(ExampleNames()),
                         [](const testing::TestParamInfo<std::string>& example) {
                           std::string name = example.param;
                           std::ranges::replace_if(
                               name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
                           return name;
                         });

}  // namespace
}  // namespace hooke::client
