// The sessions' handlers under many callers at once, with no gRPC between, so that ThreadSanitizer
// sees every lock.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <future>
#include <random>
#include <string>
#include <vector>

#include "server/sessions/session_handlers.h"
#include "server/sessions/session_registry.h"
#include "server/store/database.h"
#include "tests/server/run_routine.h"
#include "tests/server/scenes.h"

namespace hooke::server {
namespace {

// A reader that is always ready.
template <typename Message>
struct Sink : Stream<Message> {
  bool busy() const override { return false; }
  void Start(Message message) override {
    last = std::move(message);
    ++count;
  }

  Message last;
  std::atomic<int> count = 0;
};

// Opens a loop on a session, and asks for `steps` steps, each when the routine is woken.
class StepRequests : public Inbox<v1::ControlSessionRequest> {
 public:
  StepRequests(const std::string& name, int steps) : left_(steps) {
    request_.mutable_open()->set_name(name);
  }

  TaskOr<const v1::ControlSessionRequest*> Receive(Routine& routine) override {
    if (!std::exchange(opened_, true)) co_return &request_;
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
    request_.mutable_step();
    co_return left_-- > 0 ? &request_ : nullptr;
  }

 private:
  v1::ControlSessionRequest request_;
  bool opened_ = false;
  int left_;
};

class SessionRacesTest : public testing::Test {
 protected:
  ~SessionRacesTest() override { scheduler_.Join(); }

  // Runs a handler to its end. If it is `cancelled`, that happens on the way.
  template <typename Request, typename Out, typename Actual>
  absl::Status Do(Task<> (SessionHandlers::*handler)(Routine&, const Request&, Out&),
                  const std::string& name, const std::string& text, Actual& out,
                  bool cancelled = false) {
    auto request = FromText<Request>(text);
    request.set_name(name);
    Spawned call = SpawnForResult(
        scheduler_, [&](Routine& routine) { return (handlers_.*handler)(routine, request, out); });
    if (cancelled) {
      call.result.wait_for(std::chrono::milliseconds(2));
      call.routine->Interrupt(absl::CancelledError());
    }
    return call.result.get();
  }

  template <typename Request, typename Response>
  absl::Status Do(Task<> (SessionHandlers::*handler)(Routine&, const Request&, Response&),
                  const std::string& name, const std::string& text = "") {
    Response response;
    return Do(handler, name, text, response);
  }

  std::string Create() {
    v1::CreateSessionRequest request;
    *request.mutable_scene() = Oscillator(kEndless);
    v1::CreateSessionResponse response;
    const auto create = [&](Routine& routine) {
      return handlers_.CreateSession(routine, request, response);
    };
    EXPECT_TRUE(SpawnForResult(scheduler_, create).result.get().ok());
    return response.session().name();
  }

  absl::Status Step(const std::string& name, const std::string& text, bool cancelled = false) {
    Sink<v1::StepSessionResponse> sink;
    return Do(&SessionHandlers::StepSession, name, text, sink, cancelled);
  }

  // Wakes the loop from this thread, as gRPC does.
  absl::Status Control(const std::string& name, int steps, std::atomic<int>* answered = nullptr) {
    StepRequests requests(name, steps);
    Sink<v1::ControlSessionResponse> sink;
    Spawned loop = SpawnForResult(scheduler_, [&](Routine& routine) {
      return handlers_.ControlSession(routine, requests, sink);
    });
    while (loop.result.wait_for(std::chrono::microseconds(20)) != std::future_status::ready) {
      loop.routine->WakeHere();
      if (answered != nullptr) *answered = std::max(0, sink.count - 1);
    }
    if (answered != nullptr) *answered = std::max(0, sink.count - 1);
    return loop.result.get();
  }

  // Whatever was done, the session must lie on its one trajectory. Returns its steps.
  int64_t CheckedSteps(const std::string& name) {
    Sink<v1::SampleSessionResponse> sink;
    const absl::Status sampled = Do(&SessionHandlers::SampleSession, name, "", sink);
    EXPECT_TRUE(sampled.ok()) << sampled;
    if (!sampled.ok()) return -1;
    EXPECT_NEAR(sink.last.samples().values(1), std::cos(sink.last.samples().values(0)), 1e-9);
    return sink.last.session().steps();
  }

  absl::Status DoAnything(const std::string& name, std::mt19937& random) {
    Sink<v1::WatchSessionResponse> frames;
    switch (random() % 9) {
      case 0:
        return Step(name, "steps: 7");
      case 1:
        return Step(name, "by: 1e8", /*cancelled=*/true);
      case 2:
        return Do(&SessionHandlers::PlaySession, name);
      case 3:
        return Do(&SessionHandlers::PauseSession, name);
      case 4:
        return Do(&SessionHandlers::RewindSession, name, "to: 0.0105");
      case 5:
        return Do(&SessionHandlers::SetSession, name, "changes { name: 'k' values: 1 }");
      case 6:
        return Do(&SessionHandlers::ForkSession, name);
      case 7:
        return Do(&SessionHandlers::WatchSession, name, "", frames, /*cancelled=*/true);
      default:
        return Control(name, 5);
    }
  }

  static void InThreads(int count, const std::function<void(int)>& work) {
    std::vector<std::jthread> threads(count);
    for (int i = 0; i < count; ++i) threads[i] = std::jthread(work, i);
  }

  Database database_{""};
  SessionStore store_{database_};
  Scheduler scheduler_{3};
  SessionRegistry registry_{{scheduler_, store_}, std::chrono::milliseconds(1)};
  SessionHandlers handlers_{registry_, store_};
};

TEST_F(SessionRacesTest, EveryAnsweredStepCountsOnce) {
  const std::string name = Create();
  InThreads(6, [&](int thread) {
    for (int round = 0; round < 10; ++round) {
      const std::string shared = "steps: 1000 request_id: '" + std::to_string(round) + "'";
      EXPECT_TRUE((thread % 2 == 0 ? Control(name, 10) : Step(name, shared)).ok());
      EXPECT_TRUE(absl::IsCancelled(Step(name, "by: 1e8", /*cancelled=*/true)));
    }
  });
  ASSERT_TRUE(Eventually([&] { return registry_.in_memory() == 0; }));
  EXPECT_EQ(CheckedSteps(name), 3 * 10 * 10 + 10 * 1000);
}

TEST_F(SessionRacesTest, AnyMixOfCallsLeavesSoundSessions) {
  const std::vector<std::string> names = {Create(), Create(), Create()};
  InThreads(5, [&](int thread) {
    std::mt19937 random(thread);
    for (int round = 0; round < 60; ++round) {
      if (thread == 0 && round == 30) Do(&SessionHandlers::DeleteSession, names[0]).IgnoreError();
      const absl::Status end = DoAnything(names[random() % names.size()], random);
      EXPECT_TRUE(end.ok() || absl::IsCancelled(end) || absl::IsFailedPrecondition(end) ||
                  absl::IsInvalidArgument(end) || absl::IsNotFound(end))
          << end;
    }
  });
  const std::vector<v1::Session> left = Unwrap(store_.List("", {.size = 1000})).items;
  EXPECT_GT(left.size(), 2);
  for (const v1::Session& session : left) {
    EXPECT_NE(session.name(), names[0]);
    EXPECT_TRUE(Do(&SessionHandlers::PauseSession, session.name()).ok());
  }
  ASSERT_TRUE(Eventually([&] { return registry_.in_memory() == 0; }));
  for (const v1::Session& session : left) CheckedSteps(session.name());
}

TEST_F(SessionRacesTest, StoppingLosesNoAnsweredStep) {
  const std::string name = Create();
  std::array<std::atomic<int>, 4> answered{};
  InThreads(5, [&](int thread) {
    if (thread < 4) {
      EXPECT_TRUE(absl::IsUnavailable(Control(name, 1'000'000'000, &answered[thread])));
      return;
    }
    EXPECT_TRUE(Eventually(
        [&] { return std::ranges::all_of(answered, [](int count) { return count > 20; }); }));
    scheduler_.Stop();
  });
  scheduler_.Join();
  registry_.StoreAll();
  EXPECT_GE(Unwrap(store_.Get("", name)).steps(),
            answered[0] + answered[1] + answered[2] + answered[3]);
}

}  // namespace
}  // namespace hooke::server
