// What the tests of the command line start from.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/client/folder.h"
#include "tests/client/process.h"

namespace hooke::client {

// An empty folder but for `spring.yaml`, in which x is cos(sqrt(k)*t) and the best k is 4/9*pi^2.
class CliTest : public testing::Test {
 protected:
  CliTest() {
    folder_.Write("spring.yaml",
                  "parameters: {k: 1}  # stiffness\n"
                  "equations:\n"
                  "  - x'' = -k*x\n"
                  "initial: {x: 1}\n"
                  "time: {until: 1}\n"
                  "optimize: {vary: [k], minimize: (x + 0.5)^2}\n");
  }

  static void ExpectFailure(const std::string& command, int status, const std::string& words) {
    const Outcome outcome = Shell(command);
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_THAT(outcome.err, testing::HasSubstr(words)) << command;
  }

  ScratchFolder folder_;
};

}  // namespace hooke::client
