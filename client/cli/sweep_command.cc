#include <deque>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "client/cli/grid.h"
#include "client/cli/pictures.h"
#include "client/cli/sample_formatter.h"
#include "client/cli/scene_input.h"
#include "scene_file/json_text.h"

namespace hooke::client {
namespace {

constexpr int64_t kMostFailuresShown = 20;

// Prints the members as they arrive.
class SweepPrinter {
 public:
  explicit SweepPrinter(Format format) : format_(format), formatter_(format, /*single=*/false) {}

  absl::Status Add(const v1::SweepResponse& response) {
    members_ += response.member_count();
    width_ = std::max(width_, response.samples().column_count());
    for (const v1::MemberFailure& failure : response.failures()) {
      if (format_ == Format::kJson) waiting_.push_back(failure);
      if (++failures_ <= kMostFailuresShown)
        Say(absl::StrCat("row ", failure.member() + 1, " failed: ", failure.message()));
    }
    HOOKE_ASSIGN_OR_RETURN(const std::string lines, formatter_.Add(response.samples()));
    HOOKE_RETURN_IF_ERROR(Print(waiting_.empty() ? lines : WithErrors(lines)));
    values_ += response.samples().values_size();
    Warn(response.warnings());
    SetProgress(absl::StrCat(rows(), " of ", members_, " members"));
    return absl::OkStatus();
  }

  absl::Status Outcome() const {
    if (failures_ == 0) return absl::OkStatus();
    return absl::AbortedError(absl::StrCat(failures_, " of the ", members_, " members failed"));
  }

 private:
  int64_t rows() const { return values_ / width_; }

  // In JSON, the error of a member takes the place of its sample.
  std::string WithErrors(const std::string& lines) {
    std::string out;
    int64_t member = rows();
    for (const absl::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
      if (waiting_.empty() || waiting_.front().member() != member) {
        absl::StrAppend(&out, line, "\n");
      } else {
        absl::StrAppend(&out, line.substr(0, line.find(R"(, "t": )")), R"(, "error": )",
                        JsonString(waiting_.front().message()), "}\n");
        waiting_.pop_front();
      }
      ++member;
    }
    return out;
  }

  const Format format_;
  SampleFormatter formatter_;
  int64_t members_ = 0;
  int64_t width_ = 1;
  int64_t values_ = 0;
  int64_t failures_ = 0;
  std::deque<v1::MemberFailure> waiting_;  // For their rows.
};

}  // namespace

absl::Status SweepScene(const Options& options, Connection& server) {
  v1::SweepRequest request;
  for (const std::string& text : options.axes) {
    HOOKE_ASSIGN_OR_RETURN(*request.add_axes(), ParseAxis(text));
  }
  HOOKE_ASSIGN_OR_RETURN(const SceneFile file, LoadScene(options.scenes.front(), options));
  *request.mutable_scene() = file.scene();
  request.mutable_columns()->Add(options.columns.begin(), options.columns.end());
  SweepPrinter printer(options.format);
  SetProgress("starting");
  SweepPicture picture(options, request);
  const auto receive = [&](const v1::SweepResponse& response) -> absl::Status {
    HOOKE_RETURN_IF_ERROR(picture.Add(response));
    return printer.Add(response);
  };
  absl::Status outcome = PlaceError(server.Stream<v1::SweepResponse>(request, receive), {&file, 1});
  outcome.Update(picture.Finish(outcome));
  outcome.Update(printer.Outcome());
  return outcome;
}

}  // namespace hooke::client
