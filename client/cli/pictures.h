// What `--plot` and `--frames` write.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/options.h"
#include "client/picture/result_plots.h"
#include "client/picture/run_plot.h"
#include "client/picture/vtk_frames.h"
#include "hooke/v1/simulation_service.pb.h"

namespace hooke::client {

class Connection;

// The arguments of these constructors must outlive the object.

// Takes the samples of a run, in order.
class RunPictures {
 public:
  RunPictures(const Options& options, const v1::Scene& scene, Connection& server);

  // Whether the options ask for any.
  bool wanted() const { return !options_.plot.empty() || frames_.has_value(); }

  // Writes the frames that `chunk` completes.
  absl::Status Add(const v1::SampleChunk& chunk);

  // The header and the last row, if there is one.
  v1::SampleChunk Last() const;

  // Has no panels before the first row.
  Chart Plot() const;

  // Writes what there is. The plot of a run whose `outcome` is an error says so.
  absl::Status Finish(const absl::Status& outcome) const;

 private:
  absl::Status Take(Row row);
  std::vector<double> ValuesOf(const std::string& expression, const Ranges& ranges) const;

  const Options& options_;
  const v1::Scene& scene_;
  Connection& server_;
  RowReader rows_;
  std::optional<Figure> figure_;
  std::optional<RunPlot> plot_;
  std::optional<VtkFrames> frames_;
};

// Takes the responses of a sweep, in order. Does nothing without `--plot`.
class SweepPicture {
 public:
  SweepPicture(const Options& options, const v1::SweepRequest& request)
      : options_(options), request_(request) {}

  // INVALID_ARGUMENT if the sweep is too large to draw.
  absl::Status Add(const v1::SweepResponse& response);

  // As for a run.
  absl::Status Finish(const absl::Status& outcome) const;

 private:
  const Options& options_;
  const v1::SweepRequest& request_;
  RowReader rows_;
  std::optional<SweepPlot> plot_;
};

// These do nothing without `--plot`.
absl::Status PlotComparison(const Options& options, const v1::Scene& scene,
                            const v1::Comparison& comparison);

// Also runs `scene` with the optimum in it and, unless it is a fit, as it is.
absl::Status PlotOptimum(const Options& options, const v1::Scene& scene, const v1::Optimum& optimum,
                         const std::vector<Point>& history, Connection& server);

}  // namespace hooke::client
