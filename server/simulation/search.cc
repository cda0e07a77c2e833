#include "server/simulation/search.h"

#include <chrono>
#include <cstdint>
#include <utility>

#include "core/model/model.h"

namespace hooke::server {
namespace {

constexpr std::chrono::milliseconds kTick(100);

}  // namespace

absl::StatusOr<std::unique_ptr<Optimization>> StartSearch(const v1::Scene& scene,
                                                          const Limits& limits) {
  HOOKE_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model, Model::Build(scene, limits));
  return Optimization::Start(std::move(model));
}

TaskOr<v1::Optimum> Search(Routine& routine, const v1::Scene& scene, const Limits& limits,
                           const SearchObserver& observer) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto optimization, StartSearch(scene, limits));
  int64_t last_iteration = -1;
  Clock::time_point next_tick = Clock::now() + kTick;
  const auto advance = [&](const Slice& slice) -> absl::StatusOr<bool> {
    do {
      HOOKE_ASSIGN_OR_RETURN(const bool done, optimization->Advance(slice));
      const v1::Optimum best = optimization->Best();
      if (best.parameters_size() > 0 && best.iterations() > last_iteration) {
        if (last_iteration < 0) next_tick = Clock::now();
        last_iteration = best.iterations();
        observer.on_iteration(best);
      }
      if (done) return true;
    } while (!slice.Expired());
    if (Clock::now() >= next_tick) {
      HOOKE_RETURN_IF_ERROR(observer.on_tick());
      next_tick = Clock::now() + kTick;
    }
    return false;
  };
  HOOKE_CO_RETURN_IF_ERROR(co_await routine.RunInSlices(advance));
  co_return optimization->Best();
}

}  // namespace hooke::server
