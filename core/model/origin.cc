// Model::From: runs that start where another stands, as for optimizing a session.
#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/guarded.h"
#include "core/integrate/driver/driver.h"
#include "core/model/model.h"

namespace hooke {
namespace {

// States and parameters past those of `origin`, which only a cost has, start as they did.
RunRequest StartingAt(const Origin& origin, int64_t parameters, RunRequest request) {
  Definition system = **request.system;
  std::vector<double> state = origin.state;
  state.resize(system.states);
  const View start = system.graph->NewConstant(std::move(state));
  system.initial = TraceLike(system.initial, system.states,
                             [&](Builder& out, const std::vector<View>& arguments) {
                               out.Copy(arguments[kResult], start);
                             });
  const Function settings = system.settings;
  system.settings =
      TraceLike(settings, kSettingCount, [&](Builder& out, std::vector<View> arguments) {
        const View result = std::exchange(arguments[kResult], out.Temporary(kSettingCount));
        out.Call(settings, arguments);
        out.Assign(result, [&](Expr k) {
          return Select(Equal(k, kStart), origin.time, arguments[kResult][k]);
        });
      });
  std::copy_n(origin.parameters.begin(), parameters, system.parameters.begin());
  system.set_up.body.clear();
  system.resumes = true;
  request.system = std::make_shared<const System>(std::move(system));
  return request;
}

void KeepReadingsAhead(const Origin& origin, Measurements& fit) {
  const Timeline timeline{.start = origin.time, .direction = origin.direction};
  const auto outside = [&](double time) {
    return timeline.Before(time, origin.time) ||
           (origin.until && timeline.Before(*origin.until, time));
  };
  for (Measurements::Experiment& experiment : fit.experiments) {
    std::erase_if(experiment.times, outside);
    std::erase_if(experiment.readings,
                  [&](const Measurements::Reading& reading) { return outside(reading.time); });
  }
  std::erase_if(fit.experiments, [](const auto& each) { return each.readings.empty(); });
  if (!fit.experiments.empty()) return;
  const bool ends = origin.until && timeline.Before(origin.time, *origin.until);
  throw BadInput({"optimize.fit"},
                 absl::StrCat("nothing is measured from t = ", origin.time,
                              ends ? absl::StrCat(" to ", *origin.until) : " on"));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> Model::From(const Origin& origin) const {
  const System& system = *request_->system;
  if (std::ssize(origin.state) != system->states ||
      origin.parameters.size() != system->parameters.size())
    return absl::InvalidArgumentError("the simulation belongs to another scene");
  // The widths of smoothed norms come last, and each run chooses its own.
  const int64_t parameters =
      system->smoothed_norms ? system->first_smoothing_width : std::ssize(system->parameters);
  return Guarded([&]() -> absl::StatusOr<std::shared_ptr<const Model>> {
    std::shared_ptr<Model> model(new Model);
    *model->request_ = StartingAt(origin, parameters, *request_);
    if (cost_request_)
      model->cost_request_ =
          std::make_unique<RunRequest>(StartingAt(origin, parameters, *cost_request_));
    model->objective_ = objective_;
    if (objective_ && objective_->fit) KeepReadingsAhead(origin, *model->objective_->fit);
    model->summary_ = summary_;
    model->summary_.set_start(origin.time);
    return model;
  });
}

}  // namespace hooke
