// The gRPC services. Each method hands its call to the handler of the same name.
#pragma once

#include "hooke/v1/job_service.grpc.pb.h"
#include "hooke/v1/scene_service.grpc.pb.h"
#include "hooke/v1/session_service.grpc.pb.h"
#include "hooke/v1/simulation_service.grpc.pb.h"
#include "server/backend.h"
#include "server/jobs/job_handlers.h"
#include "server/rpc/reactors.h"
#include "server/scenes/scene_handlers.h"
#include "server/sessions/session_handlers.h"
#include "server/simulation/simulation_handlers.h"

namespace hooke::server {

Caller CallerOf(const grpc::CallbackServerContext& context);

// The one way from a call to a handler.
template <typename Service, typename Handlers>
class Dispatcher : public Service::CallbackService {
 public:
  Dispatcher(AdmissionControl& admission, Handlers& handlers)
      : admission_(admission), handlers_(handlers) {}

 protected:
  AdmissionControl::Call Enter(const grpc::CallbackServerContext& context,
                               const MethodTraits& method) {
    return admission_.Enter(method, CallerOf(context));
  }

  template <typename Request, typename Response>
  grpc::ServerUnaryReactor* Unary(AdmissionControl::Call call,
                                  Task<> (Handlers::*handler)(Routine&, const Request&, Response&),
                                  const Request* request, Response* response) {
    return new UnaryReactor(admission_, std::move(call), [=, this](Routine& routine) {
      return (handlers_.*handler)(routine, *request, *response);
    });
  }

  template <typename Request, typename Response>
  grpc::ServerWriteReactor<Response>* Streaming(AdmissionControl::Call call,
                                                Task<> (Handlers::*handler)(Routine&,
                                                                            const Request&,
                                                                            Stream<Response>&),
                                                const Request* request) {
    return new StreamReactor<Response>(admission_, std::move(call),
                                       [=, this](Routine& routine, Stream<Response>& stream) {
                                         return (handlers_.*handler)(routine, *request, stream);
                                       });
  }

  template <typename Request, typename Response>
  grpc::ServerBidiReactor<Request, Response>* Duplex(
      AdmissionControl::Call call,
      Task<> (Handlers::*handler)(Routine&, Inbox<Request>&, Stream<Response>&)) {
    return new DuplexReactor<Request, Response>(admission_, std::move(call),
                                                std::bind_front(handler, &handlers_));
  }

 private:
  AdmissionControl& admission_;
  Handlers& handlers_;
};

// What follows the method's name sets further MethodTraits.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define HOOKE_UNARY(Handlers, Method, ...)                                                    \
  grpc::ServerUnaryReactor* Method(grpc::CallbackServerContext* context,                      \
                                   const v1::Method##Request* request,                        \
                                   v1::Method##Response* response) override {                 \
    return Unary(Enter(*context, {.name = #Method, __VA_ARGS__}), &Handlers::Method, request, \
                 response);                                                                   \
  }

#define HOOKE_STREAMING(Handlers, Method, ...)                                             \
  grpc::ServerWriteReactor<v1::Method##Response>* Method(                                  \
      grpc::CallbackServerContext* context, const v1::Method##Request* request) override { \
    return Streaming(Enter(*context, {.name = #Method, .streams = true, __VA_ARGS__}),     \
                     &Handlers::Method, request);                                          \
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
  HOOKE_STREAMING(SimulationHandlers, Sweep)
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
  HOOKE_STREAMING(SessionHandlers, WatchSession, .endless = true)
  HOOKE_UNARY(SessionHandlers, ForkSession)
  HOOKE_UNARY(SessionHandlers, RewindSession)
  HOOKE_STREAMING(SessionHandlers, OptimizeSession)
  HOOKE_UNARY(SessionHandlers, DeleteSession)

  grpc::ServerBidiReactor<v1::ControlSessionRequest, v1::ControlSessionResponse>* ControlSession(
      grpc::CallbackServerContext* context) override {
    return Duplex(Enter(*context, {.name = "ControlSession", .streams = true, .endless = true}),
                  &SessionHandlers::ControlSession);
  }
};

class JobService final : public Dispatcher<v1::JobService, JobHandlers> {
 public:
  using Dispatcher::Dispatcher;
  HOOKE_UNARY(JobHandlers, SubmitJobs)
  HOOKE_UNARY(JobHandlers, GetJob)
  HOOKE_UNARY(JobHandlers, ListJobs)
  HOOKE_STREAMING(JobHandlers, WatchJob, .endless = true)
  HOOKE_UNARY(JobHandlers, WaitJob, .endless = true)
  HOOKE_UNARY(JobHandlers, CancelJob)
  HOOKE_UNARY(JobHandlers, DeleteJob)
};

class SceneService final : public Dispatcher<v1::SceneService, SceneHandlers> {
 public:
  using Dispatcher::Dispatcher;
  HOOKE_UNARY(SceneHandlers, ReadScene)
  HOOKE_UNARY(SceneHandlers, WriteScene)
  HOOKE_UNARY(SceneHandlers, ListExamples)
  HOOKE_UNARY(SceneHandlers, LocateViewer)
};

#undef HOOKE_UNARY
#undef HOOKE_STREAMING

}  // namespace hooke::server
