// Runs of one system with different parameters, each in a lane of the processor's vectors.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/slice.h"
#include "core/integrate/driver/driver.h"

namespace hooke {

// It takes the steps that a Driver would, with the same kernels, and so gets the same bits. But it
// takes no decisions: a lane about which a driver might have anything to say, be it a warning, a
// retry or a failure, is only marked, for a driver to run again. Use it from one thread at a time.
class LaneRun {
 public:
  // Null unless the runs take explicit steps of a fixed size, with no event or switch to stop for.
  // `request` must outlive it. May throw LimitExceeded.
  static std::unique_ptr<LaneRun> Create(const RunRequest& request);

  int32_t count() const { return count_; }

  // A parameter, in each lane. It keeps its value from run to run, unless it follows others.
  std::span<double> Parameter(int64_t offset) { return Row(parameters_, offset); }

  void Start();
  // Works for one slice, and returns whether the runs are over.
  bool Advance(const Slice& slice);

  // Once they are: whether a lane's result stands, the time, and a number of the last sample.
  bool Stands(int32_t lane) const { return doubts_[lane] == 0; }
  double time() const { return until_; }
  double At(Cell cell, int32_t lane) const;

 private:
  struct Kernels;
  // A kernel with a system's arguments, and its result.
  struct Wide {
    Machine machine;
    std::vector<double> result;
  };

  LaneRun(const RunRequest& request, const Kernels& kernels);
  static std::optional<Kernels> KernelsFor(const RunRequest& request);

  std::span<double> Row(std::vector<double>& wide, int64_t entry) const {
    return {&wide[entry * count_], static_cast<size_t>(count_)};
  }
  double GridTime(int64_t steps) const {
    return std::fma(static_cast<double>(steps), h_, timeline_.start);
  }
  Wide Widened(std::shared_ptr<const Kernel> kernel) const;
  std::vector<double>& Evaluate(Wide& function, double time);
  void DoubtUnlessFinite(const std::vector<double>& wide);
  void DoubtUnlessLikeFirst(const std::vector<double>& wide);
  bool PlanSteps();
  void TakeStep();
  void TakeSteps(int64_t end);
  void MeasureSizes(std::vector<double>& sizes) const;
  void CheckPoles(double time);
  void CheckDrift(double time);
  void CheckEnergy(double time);
  void CheckGrowth(double time, bool last);

  const RunRequest& request_;
  const Kernels& kernels_;
  const int32_t count_;
  std::vector<double> parameters_, z_, next_, stages_;
  Wide dependent_parameters_, set_up_, settings_, step_size_, initial_, outputs_, surfaces_,
      conserved_;
  std::optional<Wide> unit_, energy_, fastest_rate_;
  std::optional<Machine> start_, repeat_;
  Machine step_;

  Timeline timeline_;
  Step first_;  // What the steps have in common.
  double h_ = 0;
  double until_ = 0;
  int64_t steps_ = 0;  // The last of which may be short.
  int64_t taken_ = 0;
  double stable_reach_ = 0;     // 0 until it is needed.
  std::vector<double> doubts_;  // For each lane: 0 if there are none.
  std::vector<double> sizes_, usual_sizes_, last_surfaces_, first_conserved_;
  std::vector<double> first_energy_, energy_scales_;
};

}  // namespace hooke
