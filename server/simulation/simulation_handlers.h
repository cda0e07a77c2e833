// The methods of hooke.v1.SimulationService, which documents them.
#pragma once

#include <functional>
#include <utility>

#include "core/model/limits.h"
#include "hooke/v1/simulation_service.pb.h"
#include "server/base/stream.h"

namespace hooke {
class Sweep;
}

namespace hooke::server {

class SweepWriter;

// Thread-safe: all the state of a call is in its own Task.
class SimulationHandlers {
 public:
  // Has other machines run as many of a sweep's members as they can, and writes their rows.
  using ShareSweep =
      std::function<Task<>(Routine&, const v1::SweepRequest&, const hooke::Sweep&, SweepWriter&)>;

  SimulationHandlers(const Limits& limits, ShareSweep share_sweep)
      : limits_(limits), share_sweep_(std::move(share_sweep)) {}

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
  const ShareSweep share_sweep_;
};

}  // namespace hooke::server
