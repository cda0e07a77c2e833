#include "client/cli/private_server.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"

namespace hooke::client {
namespace {

constexpr char kProgram[] = "hooke-server";
constexpr int kSocketInServer = 3;
constexpr auto kGrace = std::chrono::seconds(1);

std::string FindServer() {
  std::error_code error;
  const std::string beside =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename(kProgram);
  return !error && access(beside.c_str(), X_OK) == 0 ? beside : kProgram;
}

// Returns 0 or an errno value.
int Spawn(int socket, int lifeline, std::vector<std::string> flags, pid_t& process) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, lifeline, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, kSocketInServer);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // In a process group of its own, the terminal's Ctrl-C reaches the client alone.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  std::string program = FindServer();
  std::string flag = "--private-fd";
  std::string number = std::to_string(kSocketInServer);
  std::vector<char*> arguments = {program.data(), flag.data(), number.data()};
  for (std::string& word : flags) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const int error =
      posix_spawnp(&process, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

absl::StatusOr<std::unique_ptr<PrivateServer>> PrivateServer::Start(
    const std::vector<std::string>& flags) {
  std::array<int, 2> sockets = {-1, -1};
  std::array<int, 2> lifeline = {-1, -1};
  pid_t process = 0;
  const bool opened =
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, sockets.data()) == 0 &&
      pipe2(lifeline.data(), O_CLOEXEC) == 0;
  const int error = opened ? Spawn(sockets[1], lifeline[0], flags, process) : errno;
  close(sockets[1]);
  close(lifeline[0]);
  if (error != 0) {
    close(sockets[0]);
    close(lifeline[1]);
    return absl::UnavailableError(
        absl::StrCat("cannot start ", kProgram, ": ", std::strerror(error),
                     "; put it beside hooke or on PATH, or name a running server with --server"));
  }
  return std::unique_ptr<PrivateServer>(new PrivateServer(process, sockets[0], lifeline[1]));
}

PrivateServer::~PrivateServer() {
  Stop();
  if (socket_ >= 0) close(socket_);
}

int PrivateServer::TakeSocket() { return std::exchange(socket_, -1); }

std::optional<std::string> PrivateServer::Stop() {
  if (lifeline_ < 0) return std::nullopt;
  close(std::exchange(lifeline_, -1));
  int status = 0;
  const auto deadline = std::chrono::steady_clock::now() + kGrace;
  while (waitpid(process_, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) {
      kill(process_, SIGKILL);
      waitpid(process_, nullptr, 0);
      return std::nullopt;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  if (WIFSIGNALED(status)) {
    return absl::StrCat("was ended by a signal (", strsignal(WTERMSIG(status)), ")",
                        WTERMSIG(status) == SIGKILL ? ", perhaps for want of memory" : "");
  }
  if (WEXITSTATUS(status) != 0) return absl::StrCat("exited with status ", WEXITSTATUS(status));
  return std::nullopt;
}

}  // namespace hooke::client
