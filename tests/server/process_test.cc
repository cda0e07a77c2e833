// How hooke-server starts and ends.

#include <fcntl.h>
#include <grpcpp/create_channel_posix.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <string>

#include "tests/server/scenes.h"
#include "tests/server/server_process.h"

namespace hooke::server {
namespace {

using ::testing::HasSubstr;

using ProcessTest = ServerTest;

void ExpectRefusal(const std::vector<std::string>& arguments, int status, const std::string& why) {
  ServerProcess process(arguments);
  EXPECT_EQ(process.Wait(), status);
  EXPECT_THAT(process.log(), HasSubstr(why));
}

TEST_F(ProcessTest, SigtermEndsItCleanlyWhateverItsCallsAreDoing) {
  Streamed busy(simulations_, &Simulations::Run,
                WithScene<v1::RunRequest>(Oscillator(kEndless), "last: true"));
  Streamed stalled(simulations_, &Simulations::Run,
                   WithScene<v1::RunRequest>(Oscillator("time { until: '1e9' every: '1e-4' }")));
  ASSERT_TRUE(busy.Read() && stalled.Read());
  server_->Signal(SIGTERM);
  EXPECT_EQ(busy.ReadAll().code(), grpc::UNAVAILABLE);
  EXPECT_EQ(server_->Wait(), 0) << server_->log();
  EXPECT_NE(stalled.ReadAll().code(), grpc::OK);
}

TEST_F(ProcessTest, SigtermDoesNotWaitForASuspendedClient) {
  // It warns at once that `x` is not conserved, which shows that samples are flowing.
  directory_.Write("scene.yaml", R"(
      equations: [x' = 1]
      initial: {x: 1}
      conserved: [x]
      integrator: {dt: 0.01}
      time: {until: 1e9, every: 0.01})");
  const ServerProcess client({"run", directory_ / "scene.yaml", "--server", address_}, -1,
                             HOOKE_CLIENT_PATH);
  ASSERT_TRUE(Eventually([&] { return !client.log().empty(); }));
  client.Signal(SIGSTOP);
  ASSERT_THAT(client.log(), HasSubstr("warning"));
  ASSERT_TRUE(server_->AwaitIdle());
  EXPECT_EQ(server_->Stop(SIGTERM), 0);
}

TEST_F(ProcessTest, TheHealthCheckFollowsTheServer) {
  EXPECT_EQ(ServerProcess({"--health-check", address_}).Wait(), 0);
  server_->Stop(SIGKILL);
  ExpectRefusal({"--health-check", address_}, 1, "not healthy");
}

TEST_F(ProcessTest, ASecondServerTakesNeitherTheSocketNorTheData) {
  ExpectRefusal({"--listen", address_}, 1, "in use");
  ExpectRefusal({"--listen", address_ + "2", "--data", directory_ / "data"}, 1,
                "another hooke-server");
  EXPECT_EQ(ServerProcess({"--health-check", address_}).Wait(), 0);
}

TEST(ListeningTest, APortIsNotShared) {
  const ServerProcess first({"--listen", "127.0.0.1:0"});
  ExpectRefusal({"--listen", first.AwaitAddress()}, 1, "in use");
}

TEST(ListeningTest, ABadAddressIsExplained) {
  const TemporaryDirectory directory;
  directory.Write("notes", "precious");
  ExpectRefusal({"--listen", "unix:" + directory / "notes"}, 1, "not a socket");
  EXPECT_EQ(ReadFile(directory / "notes"), "precious");
  ExpectRefusal({"--listen", "unix:" + directory / "absent/socket"}, 1, "No such file");
  ExpectRefusal({"--listen", "50051"}, 2, "host:port");
  ExpectRefusal({"--private-fd", "999"}, 2, "socket");
}

class PrivateServerTest : public testing::Test {
 protected:
  PrivateServerTest() {
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets_.data()), 0);
    EXPECT_EQ(pipe2(input_.data(), O_CLOEXEC), 0);
    fcntl(sockets_[0], F_SETFD, FD_CLOEXEC);
    fcntl(sockets_[0], F_SETFL, O_NONBLOCK);
    server_ = std::make_unique<ServerProcess>(
        std::vector<std::string>{"--private-fd", std::to_string(sockets_[1])}, input_[0]);
    close(sockets_[1]);
    close(input_[0]);
  }

  std::array<int, 2> sockets_{};
  std::array<int, 2> input_{};
  std::unique_ptr<ServerProcess> server_;
};

TEST_F(PrivateServerTest, ItIgnoresSigintAndEndsWithItsInputInTheMiddleOfARun) {
  const auto stub =
      v1::SimulationService::NewStub(grpc::CreateInsecureChannelFromFd("private", sockets_[0]));
  Streamed run(stub, &v1::SimulationService::Stub::Run,
               WithScene<v1::RunRequest>(Oscillator(kEndless), "last: true"));
  ASSERT_TRUE(run.Read());
  server_->Signal(SIGINT);
  ASSERT_TRUE(run.Read() && run.Read());
  close(input_[1]);
  EXPECT_EQ(server_->Wait(), 0);
  EXPECT_EQ(server_->log(), "");
}

TEST_F(PrivateServerTest, ItEndsWhenItsPeerCloses) {
  close(sockets_[0]);
  EXPECT_EQ(server_->Wait(), 0);
  close(input_[1]);
}

}  // namespace
}  // namespace hooke::server
