// Runs one scene under several methods and measures each.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/slice.h"
#include "core/model/model.h"
#include "hooke/v1/results.pb.h"

namespace hooke {

// Use it from one thread at a time.
class MethodComparison {
 public:
  // With no `methods`, it takes every one that suits the scene. A method that fails gets a row
  // that says why; an unknown one is INVALID_ARGUMENT.
  static absl::StatusOr<std::unique_ptr<MethodComparison>> Start(const v1::Scene& scene,
                                                                 std::vector<std::string> methods,
                                                                 const Limits& limits = {});

  // Works for one slice, and returns whether the result is ready.
  absl::StatusOr<bool> Advance(const Slice& slice);

  v1::Comparison Result() const { return result_; }

  ~MethodComparison();

 private:
  class Path;

  MethodComparison(v1::Scene scene, std::vector<std::string> methods, const Limits& limits);
  absl::Status Prepare();
  absl::StatusOr<std::unique_ptr<Path>> StartPath(const v1::Scene& scene, double refinement) const;
  absl::StatusOr<bool> AdvanceReference(const Slice& slice);
  absl::StatusOr<bool> AdvanceMethod(const Slice& slice);

  v1::Scene scene_;
  std::vector<std::string> methods_;
  Limits limits_;
  double every_ = 0;
  std::unique_ptr<Path> reference_;           // Null if the scene has closed forms.
  std::vector<std::unique_ptr<Path>> paths_;  // Of the method in hand.
  v1::Comparison result_;
};

}  // namespace hooke
