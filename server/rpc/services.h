// The gRPC services. Each method hands its call to the handler of the same name.
#pragma once

#include "hooke/v1/job_service.grpc.pb.h"
#include "hooke/v1/session_service.grpc.pb.h"
#include "hooke/v1/simulation_service.grpc.pb.h"
#include "server/backend.h"
#include "server/jobs/job_handlers.h"
#include "server/rpc/reactors.h"
#include "server/sessions/session_handlers.h"
#include "server/simulation/simulation_handlers.h"

namespace hooke::server {

// The one way from a call to a handler.
template <typename Service, typename Handlers>
class Dispatcher : public Service::CallbackService {
 public:
  Dispatcher(Scheduler& scheduler, Handlers& handlers)
      : scheduler_(scheduler), handlers_(handlers) {}

 protected:
  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Unary(Task<> (Handlers::*handler)(Routine&, const Request&, Response&),
                                  const Request* request, Response* response) {
    return new UnaryReactor(scheduler_, [=, this](Routine& routine) {
      return (handlers_.*handler)(routine, *request, *response);
    });
  }

  template <typename Request, typename Response>
  grpc::ServerWriteReactor<Response>* Streaming(Task<> (Handlers::*handler)(Routine&,
                                                                            const Request&,
                                                                            Stream<Response>&),
                                                const Request* request) {
    return new StreamReactor<Response>(scheduler_,
                                       [=, this](Routine& routine, Stream<Response>& stream) {
                                         return (handlers_.*handler)(routine, *request, stream);
                                       });
  }

 private:
  Scheduler& scheduler_;
  Handlers& handlers_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define HOOKE_UNARY(Handlers, Method)                                         \
  grpc::ServerUnaryReactor* Method(grpc::CallbackServerContext* /*context*/,  \
                                   const v1::Method##Request* request,        \
                                   v1::Method##Response* response) override { \
    return Unary(&Handlers::Method, request, response);                       \
  }

#define HOOKE_STREAMING(Handlers, Method)                                                      \
  grpc::ServerWriteReactor<v1::Method##Response>* Method(                                      \
      grpc::CallbackServerContext* /*context*/, const v1::Method##Request* request) override { \
    return Streaming(&Handlers::Method, request);                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

class SimulationService final : public Dispatcher<v1::SimulationService, SimulationHandlers> {
 public:
  using Dispatcher::Dispatcher;
  HOOKE_UNARY(SimulationHandlers, Check)
  HOOKE_STREAMING(SimulationHandlers, Run)
  HOOKE_UNARY(SimulationHandlers, Compare)
  HOOKE_UNARY(SimulationHandlers, Gradient)
  HOOKE_STREAMING(SimulationHandlers, Optimize)
};

class SessionService final : public Dispatcher<v1::SessionService, SessionHandlers> {
 public:
  using Dispatcher::Dispatcher;
  HOOKE_UNARY(SessionHandlers, CreateSession)
  HOOKE_UNARY(SessionHandlers, GetSession)
  HOOKE_UNARY(SessionHandlers, ListSessions)
  HOOKE_STREAMING(SessionHandlers, SampleSession)
  HOOKE_STREAMING(SessionHandlers, StepSession)
  HOOKE_UNARY(SessionHandlers, SetSession)
  HOOKE_UNARY(SessionHandlers, PlaySession)
  HOOKE_UNARY(SessionHandlers, PauseSession)
  HOOKE_STREAMING(SessionHandlers, WatchSession)
  HOOKE_UNARY(SessionHandlers, ForkSession)
  HOOKE_UNARY(SessionHandlers, RewindSession)
  HOOKE_UNARY(SessionHandlers, DeleteSession)
};

class JobService final : public Dispatcher<v1::JobService, JobHandlers> {
 public:
  using Dispatcher::Dispatcher;
  HOOKE_UNARY(JobHandlers, SubmitJobs)
  HOOKE_UNARY(JobHandlers, GetJob)
  HOOKE_UNARY(JobHandlers, ListJobs)
  HOOKE_STREAMING(JobHandlers, WatchJob)
  HOOKE_UNARY(JobHandlers, WaitJob)
  HOOKE_UNARY(JobHandlers, CancelJob)
  HOOKE_UNARY(JobHandlers, DeleteJob)
};

#undef HOOKE_UNARY
#undef HOOKE_STREAMING

}  // namespace hooke::server
