#include "tests/client/process.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <system_error>
#include <utility>

namespace hooke::client {
namespace {

std::string ReadUntil(FILE* file, int end) {
  std::string text;
  for (int c = std::fgetc(file); c != EOF && c != end; c = std::fgetc(file)) {
    text += static_cast<char>(c);
  }
  return text;
}

}  // namespace

Process::Process(const std::string& command) : err_(std::tmpfile()) {
  std::array<int, 2> out{};
  if (err_ == nullptr || pipe2(out.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(err_), STDERR_FILENO);
  std::array<std::string, 3> words = {
      "sh", "-c", "unset HOOKE_SERVER; PATH='" HOOKE_BIN_DIR "':$PATH; " + command};
  const std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data()};
  const int error = posix_spawnp(&pid_, "sh", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(out[1]);
  out_ = fdopen(out[0], "r");
  if (error != 0) throw std::system_error(error, std::generic_category());
}

Process::~Process() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  std::fclose(out_);
  std::fclose(err_);
}

std::string Process::ReadLine() { return ReadUntil(out_, '\n'); }

Outcome Process::Finish() {
  Outcome outcome{.out = ReadUntil(out_, EOF)};
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  if (std::fseek(err_, 0, SEEK_SET) == 0) outcome.err = ReadUntil(err_, EOF);
  return outcome;
}

Outcome Shell(const std::string& command) { return Process(command).Finish(); }

std::string Output(const std::string& command) {
  Outcome outcome = Shell(command);
  EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
  if (outcome.out.ends_with('\n')) outcome.out.pop_back();
  return outcome.out;
}

double JsonNumber(const std::string& json, const std::string& key) {
  const std::string label = '"' + key + "\": ";
  const size_t at = json.find(label);
  return at == std::string::npos ? std::nan("") : std::stod(json.substr(at + label.size()));
}

}  // namespace hooke::client
