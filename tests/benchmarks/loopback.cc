// Measures hooke-server over loopback TCP, beside a bare gRPC server that the same client drives.
// Usage: hooke_loopback [control | sessions | stream]...

#include <algorithm>
#include <chrono>
#include <ctime>
#include <deque>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "tests/benchmarks/peers/bare_grpc.h"
#include "tests/benchmarks/verdict.h"
#include "tests/server/scenes.h"
#include "tests/server/server_process.h"

namespace hooke::server {
namespace {

constexpr int kRounds = 5;
constexpr int kSessions = 1000;

double SecondsOn(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

void Require(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error(what + " failed");
}

// Seconds for each unit of work: by the clock, and of the processor in both processes.
struct Cost {
  double wall = 1e300;
  double processor = 1e300;
};

// A server, and a connection to it.
class Target {
 public:
  explicit Target(bool bare)
      : process_(bare ? std::vector<std::string>{"--bare"}
                      : std::vector<std::string>{"--listen", "127.0.0.1:0", "--data",
                                                 directory_ / "data"},
                 -1, bare ? "/proc/self/exe" : HOOKE_SERVER_PATH) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    const auto channel = grpc::CreateCustomChannel(process_.AwaitAddress(),
                                                   grpc::InsecureChannelCredentials(), arguments);
    sessions = v1::SessionService::NewStub(channel);
    simulations = v1::SimulationService::NewStub(channel);
    clock_getcpuclockid(process_.pid(), &clock_);
  }

  // Repeats `work`, which returns how much it did, for `seconds`.
  Cost Measure(double seconds, const std::function<double()>& work) const {
    const auto used = [&] { return SecondsOn(clock_) + SecondsOn(CLOCK_PROCESS_CPUTIME_ID); };
    const double start = SecondsOn(CLOCK_MONOTONIC);
    const double used_before = used();
    double done = 0;
    while (SecondsOn(CLOCK_MONOTONIC) < start + seconds) done += work();
    return {(SecondsOn(CLOCK_MONOTONIC) - start) / done, (used() - used_before) / done};
  }

  void Signal(int signal) const { process_.Signal(signal); }

  double ResidentMegabytes() const {
    const std::string status = ReadFile(absl::StrCat("/proc/", process_.pid(), "/status"));
    return std::stod(status.substr(status.find("VmRSS:") + 6)) * 1024e-6;
  }

  std::string Create(const v1::Scene& scene) const {
    const auto reply = Call(sessions, &v1::SessionService::Stub::CreateSession,
                            WithScene<v1::CreateSessionRequest>(scene));
    Require(reply.status.ok(), "CreateSession");
    return reply.response.session().name();
  }

  std::unique_ptr<v1::SessionService::Stub> sessions;
  std::unique_ptr<v1::SimulationService::Stub> simulations;

 private:
  TemporaryDirectory directory_;
  ServerProcess process_;
  clockid_t clock_{};
};

// The least cost of each, over rounds in which they take turns.
std::vector<Cost> Best(const std::vector<std::function<Cost()>>& rivals) {
  std::vector<Cost> best(rivals.size());
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < rivals.size(); ++i) {
      const Cost cost = rivals[i]();
      best[i] = {std::min(best[i].wall, cost.wall), std::min(best[i].processor, cost.processor)};
    }
  }
  return best;
}

v1::Scene CartPole() {
  return SceneOf(R"e(
      parameters { name: "push" value { expression: "0" } }
      equations: ["1.1*x'' + 0.05*cos(a)*a'' = push + 0.05*sin(a)*a'^2", "cos(a)*x'' + 2/3*a'' = 9.8*sin(a)"]
      initial [{ name: "x" value: "0" }, { name: "a" value: "3" }]
      integrator { dt: "0.01" })e",
                 "");
}

Cost ControlStep(const Target& target, const v1::ControlOpen& open) {
  grpc::ClientContext context;
  const auto stream = target.sessions->ControlSession(&context);
  v1::ControlSessionRequest request;
  v1::ControlSessionResponse response;
  const auto ask = [&] {
    Require(stream->Write(request) && stream->Read(&response) &&
                response.state() == v1::CONTROL_STATE_RUNNING,
            "a control step");
    return 1;
  };
  *request.mutable_open() = open;
  ask();
  request.mutable_step()->add_inputs(0);
  const auto step = [&] {
    request.mutable_step()->set_inputs(0, -response.outputs(0));
    return ask();
  };
  target.Measure(0.2, step);
  const Cost cost = target.Measure(2, step);  // Long enough to include the storing of a session.
  stream->WritesDone();
  Require(stream->Finish().ok(), "closing the loop");
  return cost;
}

void Control() {
  const Target bare(true);
  const Target hooke(false);
  auto on_scene = FromText<v1::ControlOpen>("inputs: 'push'");
  v1::ControlOpen on_session = on_scene;
  *on_scene.mutable_scene() = CartPole();
  on_session.set_name(hooke.Create(CartPole()));
  const std::vector<Cost> best = Best({[&] { return ControlStep(bare, on_scene); },
                                       [&] { return ControlStep(hooke, on_scene); },
                                       [&] { return ControlStep(hooke, on_session); }});
  for (const int i : {1, 2}) {
    const double ratio = best[i].wall / best[0].wall;
    absl::PrintF(
        "Control step on a %s: %.1f us, bare echo %.1f us, ratio %.2f (at most 1.5: %s); in "
        "processor time %.2f\n",
        i == 1 ? "scene" : "stored session", best[i].wall * 1e6, best[0].wall * 1e6, ratio,
        Verdict(ratio <= 1.5), best[i].processor / best[0].processor);
  }
}

// Watches each of `names` from one thread. `meanwhile` is called while they are all open.
Cost Frame(const Target& target, const std::vector<std::string>& names,
           const std::function<void()>& meanwhile) {
  struct Watcher {
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncReader<v1::WatchSessionResponse>> reader;
    v1::WatchSessionResponse frame;
  };
  grpc::CompletionQueue queue;
  std::deque<Watcher> watchers(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    watchers[i].reader = target.sessions->AsyncWatchSession(
        &watchers[i].context, WithName<v1::WatchSessionRequest>(names[i]), &queue, &watchers[i]);
  }
  void* tag = nullptr;
  bool ok = false;
  const auto read = [&] {
    Require(queue.Next(&tag, &ok) && ok, "a watch");
    Watcher& watcher = *static_cast<Watcher*>(tag);
    const bool has_row = !watcher.frame.samples().values().empty();
    watcher.reader->Read(&watcher.frame, tag);
    return has_row ? 1 : 0;
  };
  for (int frames = 0; frames < 10 * kSessions;) frames += read();
  const Cost cost = target.Measure(2, read);
  meanwhile();
  for (Watcher& watcher : watchers) watcher.context.TryCancel();
  queue.Shutdown();
  while (queue.Next(&tag, &ok)) {
  }
  return cost;
}

void Sessions() {
  using Stub = v1::SessionService::Stub;
  const Target bare(true);
  const Target hooke(false);
  const double empty = hooke.ResidentMegabytes();
  double full = 0;
  std::vector<std::string> names(kSessions);
  for (std::string& name : names) name = hooke.Create(CartPole());
  {
    constexpr int kCallers = 100;
    const auto play = [&](int first) {
      for (int i = first; i < kSessions; i += kCallers) {
        Call(hooke.sessions, &Stub::PlaySession, WithName<v1::PlaySessionRequest>(names[i]))
            .value();
      }
    };
    std::vector<std::jthread> callers(kCallers);
    for (int i = 0; i < kCallers; ++i) callers[i] = std::jthread(play, i);
  }
  const auto playing = [&] {
    hooke.Signal(SIGCONT);
    const Cost cost =
        Frame(hooke, names, [&] { full = std::max(full, hooke.ResidentMegabytes()); });
    hooke.Signal(SIGSTOP);  // It would play on in its rivals' turns.
    return cost;
  };
  const auto streaming = [&](const char* name) {
    return Frame(bare, std::vector<std::string>(kSessions, name), [] {});
  };
  const std::vector<Cost> best =
      Best({playing, [&] { return streaming("flat out"); }, [&] { return streaming("paced"); }});
  for (const int i : {1, 2}) {
    const double ratio = best[i].wall / best[0].wall;
    absl::PrintF(
        "1,000 watched sessions: %.0f frames/s, bare streams %s %.0f, ratio %.2f (at least 0.5: "
        "%s); in processor time %.2f\n",
        1 / best[0].wall, i == 1 ? "flat out" : "at 60 a second", 1 / best[i].wall, ratio,
        Verdict(ratio >= 0.5), best[i].processor / best[0].processor);
  }
  const double each = (full - empty) / kSessions;
  absl::PrintF("Memory of a watched session: %.2f MB (under 1: %s)\n", each, Verdict(each < 1));
}

Cost Byte(const Target& target, const v1::Scene& scene) {
  grpc::ClientContext context;
  const auto reader = target.simulations->Run(&context, WithScene<v1::RunRequest>(scene));
  v1::RunResponse response;
  const auto read = [&] {
    Require(reader->Read(&response), "a run");
    return 8.0 * response.samples().values_size();
  };
  target.Measure(0.5, read);
  const Cost cost = target.Measure(1, read);
  context.TryCancel();
  reader->Finish();
  return cost;
}

void Stream() {
  const Target bare(true);
  const Target hooke(false);
  const v1::Scene wave = SceneOf(R"e(
      equations: ["u[i]'' = u[i-1] - 2*u[i] + u[i+1] for i in 1..1000", "u[0] = 0", "u[1001] = 0"]
      initial { name: "u[i]" value: "sin(i)" }
      integrator { method: "verlet" dt: "0.1" }
      time { until: "1e9" every: "0.1" })e",
                                 "");
  const v1::Scene lorenz =
      Lorenz("integrator { dt: '0.001' } time { until: '1e9' every: '0.001' }");
  const std::vector<Cost> best =
      Best({[&] { return Byte(bare, wave); }, [&] { return Byte(hooke, wave); },
            [&] { return Byte(hooke, lorenz); }});
  for (const int i : {1, 2}) {
    const double ratio = best[0].wall / best[i].wall;
    absl::PrintF(
        "Every step of %s: %.0f MB/s, bare stream %.0f, ratio %.2f (at least 0.5: %s); in "
        "processor time %.2f\n",
        i == 1 ? "a wave of 2,000 states" : "Lorenz's 3 states", 1e-6 / best[i].wall,
        1e-6 / best[0].wall, ratio, Verdict(ratio >= 0.5), best[0].processor / best[i].processor);
  }
}

}  // namespace
}  // namespace hooke::server

int main(int argc, char** argv) try {
  namespace server = hooke::server;
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);  // As hooke-server does.
  std::vector<std::string> wanted(argv + 1, argv + argc);
  if (wanted.empty()) wanted = {"control", "sessions", "stream"};
  if (wanted[0] == "--bare") return hooke::peers::ServeBareGrpc();
  const std::map<std::string, void (*)()> rows = {
      {"control", server::Control}, {"sessions", server::Sessions}, {"stream", server::Stream}};
  for (const std::string& name : wanted) {
    server::Require(rows.contains(name), "finding the benchmark " + name);
    rows.at(name)();
    std::fflush(stdout);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
