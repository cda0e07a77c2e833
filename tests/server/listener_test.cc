#include "server/http/listener.h"

#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "tests/server/support.h"

namespace hooke::server {
namespace {

// Says nothing for two seconds, and then a word.
class LateWord final : public HttpStream {
 public:
  bool Next(std::string& out) override {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (++turns_ < 20) return true;
    out += "late";
    return false;
  }

 private:
  int turns_ = 0;
};

TEST(HttpListenerTest, AClientThatWaitsForAStreamIsNotIdle) {
  const auto listener = Unwrap(HttpListener::Start(
      {.listen = "127.0.0.1:0", .idle_seconds = 1},
      [](const HttpRequest&) { return HttpReply{.stream = std::make_unique<LateWord>()}; }));
  const TemporaryDirectory folder;
  const std::string curl =
      "curl -s --noproxy '*' -o " + folder / "body" + " " + listener->address();
  EXPECT_EQ(std::system(curl.c_str()), 0);
  EXPECT_EQ(ReadFile(folder / "body"), "late");
}

}  // namespace
}  // namespace hooke::server
