// SessionHandlers::OptimizeSession.
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/optimize/optimization.h"
#include "server/base/errors.h"
#include "server/sessions/session_handlers.h"
#include "server/sessions/session_registry.h"
#include "server/simulation/build_model.h"
#include "server/simulation/search.h"

namespace hooke::server {
namespace {

// Gives `origin` and `scene` the end that `request` asks for.
absl::Status ChooseEnd(const v1::OptimizeSessionRequest& request, Origin& origin,
                       v1::Scene& scene) {
  const bool by = request.end_case() == v1::OptimizeSessionRequest::kBy;
  const bool given = request.end_case() != v1::OptimizeSessionRequest::END_NOT_SET;
  const char* field = by ? "by" : "to";
  if (!given && !origin.until)
    return RequestError(field, "the scene has no `until`, so `to` or `by` is required");
  const double end = by      ? origin.time + origin.direction * request.by()
                     : given ? request.to()
                             : *origin.until;
  if (!std::isfinite(end) || origin.direction * (end - origin.time) <= 0) {
    return RequestError(field, absl::StrCat("the runs would end at t = ", ExactText(end),
                                            ", which must lie ahead of the session's t = ",
                                            ExactText(origin.time)));
  }
  // The span of a fit must hold all its data, and its runs stop at the last measurement they use.
  const bool cuts_fit =
      scene.optimize().has_fit() && origin.until && origin.direction * (*origin.until - end) > 0;
  if (given) scene.mutable_time()->set_until(ExactText(cuts_fit ? *origin.until : end));
  origin.until = end;
  return absl::OkStatus();
}

ChangeList ChangesOf(const v1::Optimum& optimum) {
  ChangeList changes;
  for (const v1::NamedValues& tuned : optimum.parameters()) {
    v1::Change& change = *changes.Add();
    change.set_name(tuned.name());
    *change.mutable_values() = tuned.values();
  }
  return changes;
}

absl::Status CheckOptimizable(const v1::Scene& scene) {
  if (!scene.has_optimize())
    return absl::FailedPreconditionError(
        "the session's scene has no `optimize`, which says what to `vary` and what to `minimize`");
  if (!scene.optimize().fit().by().empty())
    return absl::FailedPreconditionError(
        "the session's scene fits several experiments, and a session is only one");
  return absl::OkStatus();
}

}  // namespace

Task<> SessionHandlers::OptimizeSession(Routine& routine, const v1::OptimizeSessionRequest& request,
                                        Stream<v1::OptimizeSessionResponse>& stream) {
  HOOKE_CO_ASSIGN_OR_RETURN(const auto session, registry_.Find(routine.owner(), request.name()));
  const WaitList::Member until_deleted(session->watchers(), routine);
  HOOKE_CO_ASSIGN_OR_RETURN(const RequestKey key,
                            RequestKey::Of(routine.owner(), request, request.name()));
  HOOKE_CO_ASSIGN_OR_RETURN(v1::Scene scene, store_.GetScene(request.name()));
  HOOKE_CO_RETURN_IF_ERROR(CheckOptimizable(scene));
  HOOKE_CO_ASSIGN_OR_RETURN(Origin origin, co_await session->Present(routine));
  HOOKE_CO_RETURN_IF_ERROR(ChooseEnd(request, origin, scene));
  HOOKE_CO_ASSIGN_OR_RETURN(const auto whole, BuildModel(scene, session->limits()));
  HOOKE_CO_ASSIGN_OR_RETURN(const auto model, whole->From(origin));
  HOOKE_CO_ASSIGN_OR_RETURN(const auto optimization, Optimization::Start(model));

  v1::OptimizeSessionResponse response;
  Searcher searcher(*optimization,
                    [&](const v1::Optimum& best) { *response.mutable_optimum() = best; });
  while (true) {
    HOOKE_CO_ASSIGN_OR_RETURN(const bool done, co_await searcher.RunToTick(routine));
    if (done) break;
    if (response.has_optimum() && !stream.busy()) stream.Start(std::exchange(response, {}));
  }
  *response.mutable_optimum() = optimization->Best();
  if (request.apply()) {
    const ChangeList changes = ChangesOf(response.optimum());
    HOOKE_CO_ASSIGN_OR_RETURN(const CommandResult result,
                              co_await session->Set(routine, changes, key));
    *response.mutable_session() = result.frame->session;
    response.mutable_optimum()->mutable_warnings()->Add(result.warnings.begin(),
                                                        result.warnings.end());
    if (result.repeated) {
      response.mutable_optimum()->add_warnings(
          "these values were not applied: the session has taken the result of an earlier request "
          "with the same id");
    }
  }
  response.set_done(true);
  co_return co_await stream.Send(routine, response);
}

}  // namespace hooke::server
