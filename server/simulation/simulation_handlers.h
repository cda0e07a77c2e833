// The methods of hooke.v1.SimulationService, which documents them.
#pragma once

#include "core/model/limits.h"
#include "hooke/v1/simulation_service.pb.h"
#include "server/base/stream.h"

namespace hooke::server {

class JobSystem;

// Thread-safe: all the state of a call is in its own Task.
class SimulationHandlers {
 public:
  // `jobs` has the workers that sweeps are shared with.
  SimulationHandlers(const Limits& limits, JobSystem& jobs) : limits_(limits), jobs_(jobs) {}

  Task<> Check(Routine& routine, const v1::CheckRequest& request, v1::CheckResponse& response);
  Task<> Run(Routine& routine, const v1::RunRequest& request, Stream<v1::RunResponse>& stream);
  Task<> Compare(Routine& routine, const v1::CompareRequest& request,
                 v1::CompareResponse& response);
  Task<> Gradient(Routine& routine, const v1::GradientRequest& request,
                  v1::GradientResponse& response);
  Task<> Optimize(Routine& routine, const v1::OptimizeRequest& request,
                  Stream<v1::OptimizeResponse>& stream);
  Task<> Sweep(Routine& routine, const v1::SweepRequest& request,
               Stream<v1::SweepResponse>& stream);

 private:
  const Limits limits_;
  JobSystem& jobs_;
};

}  // namespace hooke::server
