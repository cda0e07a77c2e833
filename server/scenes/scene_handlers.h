// The methods of hooke.v1.SceneService, which documents them.
#pragma once

#include <mutex>
#include <string>

#include "hooke/v1/scene_service.pb.h"
#include "server/base/scheduler.h"

namespace hooke::server {

class SimulationHandlers;

// Thread-safe.
class SceneHandlers {
 public:
  explicit SceneHandlers(SimulationHandlers& simulations) : simulations_(simulations) {}

  // What LocateViewer answers from now on.
  void SetViewerUrl(std::string url);

  Task<> ReadScene(Routine& routine, const v1::ReadSceneRequest& request,
                   v1::ReadSceneResponse& response);
  Task<> WriteScene(Routine& routine, const v1::WriteSceneRequest& request,
                    v1::WriteSceneResponse& response);
  Task<> ListExamples(Routine& routine, const v1::ListExamplesRequest& request,
                      v1::ListExamplesResponse& response);
  Task<> LocateViewer(Routine& routine, const v1::LocateViewerRequest& request,
                      v1::LocateViewerResponse& response);

 private:
  SimulationHandlers& simulations_;
  std::mutex mutex_;
  std::string viewer_url_;
};

}  // namespace hooke::server
