#include "tests/server/server_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace hooke::server {

ServerProcess::ServerProcess(std::vector<std::string> arguments, int input, const char* program) {
  arguments.insert(arguments.begin(), program);
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  const int log = open((directory_ / "log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  pid_ = fork();
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    if (input >= 0) dup2(input, STDIN_FILENO);
    execv(pointers[0], pointers.data());
    _exit(127);
  }
  close(log);
  if (pid_ < 0) exit_status_ = 127;
}

int ServerProcess::Wait() {
  if (int status = 0; exit_status_ < 0 && waitpid(pid_, &status, 0) == pid_) {
    exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return exit_status_;
}

void ServerProcess::Signal(int signal) const {
  if (exit_status_ < 0) kill(pid_, signal);
}

int ServerProcess::Stop(int signal) {
  Signal(signal);
  return Wait();
}

std::string ServerProcess::AwaitAddress() const {
  const std::string marker = "listening on ";
  EXPECT_TRUE(Eventually([&] { return log().find(marker) != std::string::npos; })) << log();
  const std::string rest = log().substr(log().find(marker) + marker.size());
  return rest.substr(0, rest.find('\n'));
}

bool ServerProcess::AwaitIdle() const {
  int quiet_polls = 0;
  return Eventually([&] {
    ++quiet_polls;
    const std::string threads = "/proc/" + std::to_string(pid_) + "/task";
    for (const auto& thread : std::filesystem::directory_iterator(threads)) {
      if (ReadFile(thread.path() / "stat").find(") R ") != std::string::npos) quiet_polls = 0;
    }
    return quiet_polls == 20;
  });
}

void Table::Add(const v1::SampleChunk& chunk) {
  columns.insert(columns.end(), chunk.columns().begin(), chunk.columns().end());
  values.insert(values.end(), chunk.values().begin(), chunk.values().end());
}

v1::ErrorInfo Ending::info() const {
  v1::ErrorTrailer trailer;
  const bool found = trailer.ParseFromString(status.error_details()) && trailer.details_size() == 1;
  return found ? trailer.details(0).info() : v1::ErrorInfo();
}

std::string Ending::blamed() const {
  const v1::ErrorInfo error = info();
  const auto field = error.metadata().find("field");
  if (code() == grpc::INVALID_ARGUMENT && field != error.metadata().end()) return field->second;
  return "no field, but code " + std::to_string(code()) + ": " + message();
}

void ServerTest::Start(const std::vector<std::string>& flags) {
  std::vector<std::string> all = {"--listen",  address_, "--data",          directory_ / "data",
                                  "--threads", "2",      "--drain-seconds", "0"};
  all.insert(all.end(), flags.begin(), flags.end());
  server_ = std::make_unique<ServerProcess>(all);
  // A connection of its own, which knows nothing of the last server's end.
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  const auto channel = grpc::CreateCustomChannel(server_->AwaitAddress(),
                                                 grpc::InsecureChannelCredentials(), arguments);
  simulations_ = v1::SimulationService::NewStub(channel);
  sessions_ = v1::SessionService::NewStub(channel);
  jobs_ = v1::JobService::NewStub(channel);
}

}  // namespace hooke::server
