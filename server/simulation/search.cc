#include "server/simulation/search.h"

#include <chrono>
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

v1::CostPoint CostPointOf(const v1::Optimum& best) {
  v1::CostPoint point;
  point.set_iteration(best.iterations());
  point.set_evaluations(best.evaluations());
  point.set_cost(best.cost());
  return point;
}

absl::StatusOr<bool> Searcher::Advance(const Slice& slice) {
  do {
    HOOKE_ASSIGN_OR_RETURN(const bool done, optimization_.Advance(slice));
    const v1::Optimum best = optimization_.Best();
    if (best.parameters_size() > 0 && best.iterations() > last_iteration_) {
      last_iteration_ = best.iterations();
      on_iteration_(best);
    }
    if (done) return true;
  } while (!slice.Expired());
  return false;
}

TaskOr<bool> Searcher::RunToTick(Routine& routine) {
  const Clock::time_point tick = Clock::now() + kTick;
  const bool had_a_point = last_iteration_ >= 0;
  while (true) {
    const absl::StatusOr<bool> done = Advance(NextSlice());
    if (!done.ok() || *done) co_return done;
    HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
    if (Clock::now() >= tick || had_a_point != (last_iteration_ >= 0)) co_return false;
  }
}

}  // namespace hooke::server
