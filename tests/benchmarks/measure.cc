#include "tests/benchmarks/measure.h"

#include <fcntl.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "core/base/numbers.h"
#include "scene_file/scene_file.h"

namespace hooke::benchmarks {
namespace {

constexpr auto kSlice = std::chrono::milliseconds(5);

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Checked(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

}  // namespace

Finished RunCommand(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe can be opened");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  int status = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  Finished finished;
  std::array<char, 4096> buffer = {};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;)
    finished.printed.append(buffer.data(), count);
  close(ends[0]);
  rusage usage = {};
  if (status != 0 || wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error(words[0] + " failed");
  finished.peak_bytes = 1024 * static_cast<double>(usage.ru_maxrss);
  return finished;
}

double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<double> BestSeconds(int rounds, const std::vector<std::function<void()>>& works) {
  std::vector<double> best(works.size(), kInfinity);
  for (int round = 0; round < rounds; ++round) {
    for (size_t k = 0; k < works.size(); ++k) best[k] = std::min(best[k], Seconds(works[k]));
  }
  return best;
}

std::vector<double> RunPeer(const char* python, const std::string& script,
                            std::vector<std::string> arguments) {
  const char* program = std::getenv(python);
  if (program == nullptr)
    throw std::runtime_error(std::string(python) + " is not set; use `./dev bench`");
  arguments.insert(arguments.begin(), {program, HOOKE_SOURCES "/tests/benchmarks/peers/" + script});
  std::istringstream printed(RunCommand(std::move(arguments)).printed);
  return {std::istream_iterator<double>(printed), {}};
}

double HeapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

v1::Scene SceneOf(const std::string& yaml) {
  return Checked(client::SceneFile::Parse({.name = "benchmark", .text = yaml}, "")).scene();
}

std::shared_ptr<const Model> Build(const std::string& yaml) {
  return Checked(Model::Build(SceneOf(yaml)));
}

std::unique_ptr<Simulation> Start(const Model& model) { return Checked(model.StartSession()); }

void Advance(Simulation& simulation, const Goal& goal) {
  while (Checked(simulation.Advance(goal, Slice::For(kSlice), nullptr)) == Progress::kUnfinished) {
  }
}

std::vector<double> Solve(const Model& model, const std::vector<std::string>& columns) {
  const std::unique_ptr<Simulation> simulation = Start(model);
  Advance(*simulation, Goal::End());
  Check(simulation->SelectColumns(columns));
  std::vector<double> row;
  simulation->AppendSample(row);
  return {row.begin() + 1, row.end()};
}

}  // namespace hooke::benchmarks
