#include "server/base/scheduler.h"

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <new>
#include <string>
#include <vector>

#include "server/base/wait_list.h"
#include "tests/server/run_routine.h"
#include "tests/server/support.h"

namespace hooke::server {
namespace {

Task<> SpinForever(Routine& routine) {
  return routine.RunInSlices([](const Slice& slice) {
    while (!slice.Expired()) {
    }
    return false;
  });
}

Task<> ParkForever(Routine& routine) {
  while (true) HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
}

Task<> YieldOften(Routine& routine) {
  for (int i = 0; i < 100; ++i) HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
  co_return absl::OkStatus();
}

TEST(SchedulerTest, EndlessRoutinesStarveNoLane) {
  for (const Priority hogs : {Priority::kInteractive, Priority::kBackground}) {
    Scheduler scheduler(1);
    scheduler.Spawn(hogs, SpinForever);
    scheduler.Spawn(hogs, SpinForever);
    EXPECT_TRUE(SpawnForResult(scheduler, YieldOften, Priority::kInteractive).result.get().ok());
    EXPECT_TRUE(SpawnForResult(scheduler, YieldOften, Priority::kBackground).result.get().ok());
  }
}

TEST(SchedulerTest, ACallGoesBeforeAJobThatCameFirst) {
  Scheduler scheduler(1);
  std::string order;
  const auto note = [&order](char letter) {
    return [&order, letter](Routine&) -> Task<> {
      order += letter;
      co_return absl::OkStatus();
    };
  };
  Spawned job;
  Spawned call;
  const auto spawn_both = [&](Routine&) -> Task<> {
    job = SpawnForResult(scheduler, note('j'), Priority::kBackground);
    call = SpawnForResult(scheduler, note('c'), Priority::kInteractive);
    co_return absl::OkStatus();
  };
  SpawnForResult(scheduler, spawn_both, Priority::kBackground).result.wait();
  job.result.wait();
  call.result.wait();
  EXPECT_EQ(order, "cj");
}

TEST(SchedulerTest, TurnsThatCannotBeSlicedStarveNobody) {
  Scheduler scheduler(1);
  std::promise<void> release;
  const auto hold = [released = release.get_future().share()](Routine&) -> Task<> {
    released.wait();
    co_return absl::OkStatus();
  };
  for (int i = 0; i < 3; ++i) scheduler.Spawn(Priority::kInteractive, hold);
  EXPECT_TRUE(SpawnForResult(scheduler, YieldOften).result.get().ok());
  EXPECT_EQ(scheduler.threads(), 1);
  EXPECT_GE(scheduler.load().threads, 4);
  release.set_value();
}

TEST(SchedulerTest, ABriefRoutineIsWokenInTheCallingThread) {
  Scheduler scheduler(2);
  std::atomic<std::thread::id> ran_in;
  Spawned spawned = SpawnForResult(scheduler, [&](Routine& routine) -> Task<> {
    while (true) {
      HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park());
      ran_in = std::this_thread::get_id();
    }
  });
  EXPECT_TRUE(Eventually([&] {
    spawned.routine->WakeHere();
    return ran_in == std::this_thread::get_id();
  }));
  scheduler.Join();
  EXPECT_TRUE(absl::IsUnavailable(spawned.result.get()));
}

TEST(SchedulerTest, AnInterruptionEndsComputingAndWaiting) {
  Scheduler scheduler(2);
  for (const auto body : {SpinForever, ParkForever}) {
    std::promise<void> started;
    Spawned spawned = SpawnForResult(scheduler, [&](Routine& routine) {
      started.set_value();
      return body(routine);
    });
    started.get_future().wait();
    spawned.routine->Interrupt(absl::CancelledError());
    EXPECT_TRUE(absl::IsCancelled(spawned.result.get()));
  }
}

TEST(SchedulerTest, StoppingEndsPresentAndFutureRoutines) {
  Scheduler scheduler(2);
  Spawned before = SpawnForResult(scheduler, ParkForever);
  scheduler.Stop();
  EXPECT_TRUE(absl::IsUnavailable(before.result.get()));
  EXPECT_TRUE(absl::IsUnavailable(SpawnForResult(scheduler, YieldOften).result.get()));
}

TEST(SchedulerTest, AParkEndsAtItsDeadlineOrForAnEarlierWake) {
  Scheduler scheduler(1);
  const auto body = [](Routine& routine) -> Task<> {
    const Clock::time_point deadline = Clock::now() + std::chrono::milliseconds(2);
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Park(deadline));
    EXPECT_GE(Clock::now(), deadline);
    routine.Wake();
    co_return co_await routine.Park();
  };
  EXPECT_TRUE(SpawnForResult(scheduler, body).result.get().ok());
}

TEST(SchedulerTest, AnExceptionBecomesAStatus) {
  Scheduler scheduler(1);
  const auto in_a_slice = [](Routine& routine) {
    return routine.RunInSlices([](const Slice&) -> bool { throw std::bad_alloc(); });
  };
  EXPECT_TRUE(absl::IsResourceExhausted(SpawnForResult(scheduler, in_a_slice).result.get()));
  const auto at_once = [](Routine&) -> Task<> { throw std::runtime_error("oops"); };
  EXPECT_TRUE(absl::IsInternal(SpawnForResult(scheduler, at_once).result.get()));
}

TEST(WaitListTest, OneMemberIsFirstAtATime) {
  Scheduler scheduler(4);
  WaitList turns;
  int count = 0;
  const auto add_one = [&](Routine& routine) -> Task<> {
    WaitList::Member turn(turns, routine);
    HOOKE_CO_RETURN_IF_ERROR(co_await turn.WaitUntilFirst());
    const int before = count;
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
    count = before + 1;
    co_return absl::OkStatus();
  };
  std::vector<Spawned> all(500);
  for (Spawned& each : all) each = SpawnForResult(scheduler, add_one);
  for (Spawned& each : all) EXPECT_TRUE(each.result.get().ok());
  EXPECT_EQ(count, 500);
}

TEST(WaitListTest, ClosingEndsPresentAndFutureMembers) {
  Scheduler scheduler(2);
  WaitList list;
  std::atomic<bool> joined = false;
  const auto wait = [&](Routine& routine) -> Task<> {
    const WaitList::Member member(list, routine);
    joined = true;
    co_return co_await ParkForever(routine);
  };
  Spawned before = SpawnForResult(scheduler, wait);
  ASSERT_TRUE(Eventually([&] { return joined.load(); }));
  list.Close(absl::NotFoundError("gone"));
  EXPECT_TRUE(absl::IsNotFound(before.result.get()));
  EXPECT_TRUE(absl::IsNotFound(SpawnForResult(scheduler, wait).result.get()));
}

}  // namespace
}  // namespace hooke::server
