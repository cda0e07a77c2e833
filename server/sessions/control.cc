#include "server/sessions/control.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/system/layout.h"
#include "server/base/errors.h"
#include "server/base/metrics.h"
#include "server/sessions/plant.h"
#include "server/sessions/session_registry.h"

namespace hooke::server {
namespace {

const Counter kControlSteps("hooke_control_steps_total", "Steps that control loops asked for.");

using ControlRequest = v1::ControlSessionRequest;
using ControlResponse = v1::ControlSessionResponse;

absl::StatusOr<std::unique_ptr<Plant>> PlantFor(const v1::ControlOpen& open,
                                                const std::string& owner,
                                                SessionRegistry& registry) {
  if (open.has_steps() && open.steps() <= 0) {
    return RequestError("open.steps",
                        absl::StrCat("it is ", open.steps(), " but must be positive"));
  }
  if (open.has_by() && !(open.by() > 0 && std::isfinite(open.by()))) {
    return RequestError("open.by",
                        "it is " + ExactText(open.by()) + " but must be finite and positive");
  }
  if (open.has_scene()) return PrivatePlant(open.scene(), registry.limits());
  if (!open.has_name()) return RequestError("open", "one of `name` and `scene` is required");
  HOOKE_ASSIGN_OR_RETURN(const std::shared_ptr<Session> session, registry.Find(owner, open.name()));
  return session->AsPlant();
}

// Turns the numbers of requests into a plant's changes, and its readings into responses.
class ControlLoop {
 public:
  ControlLoop(Plant& plant, const v1::ControlOpen& open) : plant_(plant), interval_(open) {}

  TaskOr<ControlResponse> Open(Routine& routine, const v1::ControlOpen& open) {
    HOOKE_CO_ASSIGN_OR_RETURN(Reading reading, co_await plant_.Open(routine));
    v1::ControlLayout layout;
    HOOKE_CO_RETURN_IF_ERROR(BlameRequestField("open.inputs", DeclareInputs(open, layout)));
    HOOKE_CO_RETURN_IF_ERROR(BlameRequestField("open.outputs", DeclareOutputs(open, layout)));
    ControlResponse response = Report(std::move(reading));
    *response.mutable_layout() = std::move(layout);
    co_return response;
  }

  TaskOr<ControlResponse> Answer(Routine& routine, const ControlRequest& request) {
    absl::StatusOr<Reading> reading = co_await Act(routine, request);
    if (reading.ok()) co_return Report(*std::move(reading));
    if (!absl::IsInvalidArgument(reading.status()) &&
        !absl::IsFailedPrecondition(reading.status())) {
      co_return reading.status();
    }
    ControlResponse refusal;
    refusal.set_state(v1::CONTROL_STATE_REFUSED);
    refusal.set_time(time_);
    refusal.set_error(std::string(reading.status().message()));
    co_return refusal;
  }

 private:
  static TaskOr<Reading> Refuse(std::string cause) { co_return absl::InvalidArgumentError(cause); }

  TaskOr<Reading> Act(Routine& routine, const ControlRequest& request) {
    if (request.has_reset()) return plant_.Reset(routine, request.reset());
    if (request.has_save()) return plant_.Save(routine);
    if (!request.has_step()) return Refuse("the loop is open, and takes `step`, `reset` or `save`");
    kControlSteps.Add();
    const auto& values = request.step().inputs();
    if (values.empty()) return plant_.Step(routine, no_inputs_, interval_);
    if (values.size() != input_count_) {
      return Refuse(absl::StrCat("the step has ", values.size(),
                                 " values, and the loop's inputs take ", input_count_));
    }
    const double* next = values.data();
    for (v1::Change& input : inputs_) {
      std::copy_n(next, input.values_size(), input.mutable_values()->begin());
      next += input.values_size();
    }
    return plant_.Step(routine, inputs_, interval_);
  }

  absl::Status DeclareInputs(const v1::ControlOpen& open, v1::ControlLayout& shapes) {
    const Layout& layout = plant_.model().layout();
    for (const std::string& name : open.inputs()) {
      const std::optional<Selection> found = layout.Find(name);
      if (!found) {
        return absl::InvalidArgumentError(absl::StrCat(Quoted(name), " is no parameter or state",
                                                       Suggestion(name, layout.KnownNames())));
      }
      if (!found->group->fixed_because.empty()) {
        return absl::InvalidArgumentError(
            absl::StrCat(Quoted(name), " cannot be set, because ", found->group->fixed_because));
      }
      const int size = static_cast<int>(found->cells.size());
      v1::Change& input = *inputs_.Add();
      input.set_name(name);
      input.mutable_values()->Resize(size, 0);
      shapes.add_input_sizes(size);
      input_count_ += size;
    }
    return absl::OkStatus();
  }

  absl::Status DeclareOutputs(const v1::ControlOpen& open, v1::ControlLayout& shapes) {
    const std::span<const std::string> columns = plant_.columns();
    if (open.outputs().empty()) {
      outputs_.resize(columns.size() - 1);
      std::iota(outputs_.begin(), outputs_.end(), 1);
    }
    for (const std::string& pattern : open.outputs()) {
      // The first match is always `t`.
      HOOKE_ASSIGN_OR_RETURN(const std::vector<size_t> matches,
                             MatchColumns(columns, {&pattern, 1}));
      outputs_.insert(outputs_.end(), matches.begin() + (pattern == "t" ? 0 : 1), matches.end());
    }
    for (const size_t column : outputs_) shapes.add_outputs(columns[column]);
    return absl::OkStatus();
  }

  ControlResponse Report(Reading reading) {
    ControlResponse response;
    response.set_state(reading.state);
    response.set_time(time_ = reading.row[0]);
    response.mutable_outputs()->Reserve(static_cast<int>(outputs_.size()));
    for (const size_t column : outputs_) response.add_outputs(reading.row[column]);
    if (!reading.failure.empty()) response.set_error(std::move(reading.failure));
    for (std::string& warning : reading.warnings) response.add_warnings(std::move(warning));
    return response;
  }

  Plant& plant_;
  Interval interval_;
  const ChangeList no_inputs_;
  ChangeList inputs_;
  int64_t input_count_ = 0;
  std::vector<size_t> outputs_;  // Places in a row.
  double time_ = 0;
};

Task<> AnswerAll(Routine& routine, Plant& plant, const v1::ControlOpen& open,
                 Inbox<ControlRequest>& requests, Stream<ControlResponse>& stream) {
  ControlLoop loop(plant, open);
  HOOKE_CO_ASSIGN_OR_RETURN(ControlResponse response, co_await loop.Open(routine, open));
  while (true) {
    HOOKE_CO_RETURN_IF_ERROR(co_await stream.Send(routine, response));
    HOOKE_CO_ASSIGN_OR_RETURN(const ControlRequest* request, co_await requests.Receive(routine));
    if (request == nullptr) co_return absl::OkStatus();
    HOOKE_CO_ASSIGN_OR_RETURN(response, co_await loop.Answer(routine, *request));
  }
}

}  // namespace

Task<> Control(Routine& routine, SessionRegistry& registry, Inbox<ControlRequest>& requests,
               Stream<ControlResponse>& stream) {
  HOOKE_CO_ASSIGN_OR_RETURN(const ControlRequest* first, co_await requests.Receive(routine));
  if (first == nullptr || !first->has_open())
    co_return RequestError("open", "it must be the first request");
  HOOKE_CO_RETURN_IF_ERROR(co_await routine.Yield());
  HOOKE_CO_ASSIGN_OR_RETURN(const auto plant, PlantFor(first->open(), routine.owner(), registry));
  absl::Status end = co_await AnswerAll(routine, *plant, first->open(), requests, stream);
  end.Update(co_await plant->Close(routine));
  co_return end;
}

}  // namespace hooke::server
