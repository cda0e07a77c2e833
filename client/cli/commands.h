// The commands. Each prints its data and its warnings, and returns any error for the caller to
// print.
#pragma once

#include "absl/status/status.h"
#include "client/cli/options.h"

namespace hooke::client {

class Connection;

using Command = absl::Status (*)(const Options& options, Connection& server);

// These require exactly one entry in `options.scenes`.
absl::Status RunScene(const Options& options, Connection& server);
absl::Status CheckScene(const Options& options, Connection& server);
absl::Status CompareMethods(const Options& options, Connection& server);
absl::Status DifferentiateScene(const Options& options, Connection& server);
absl::Status OptimizeScene(const Options& options, Connection& server);
absl::Status SweepScene(const Options& options, Connection& server);
absl::Status CreateSession(const Options& options, Connection& server);

// With a private server it returns only when that fails, or on Ctrl-C.
absl::Status ViewScene(const Options& options, Connection& server);

absl::Status StepSession(const Options& options, Connection& server);
absl::Status SetSession(const Options& options, Connection& server);
absl::Status ShowSession(const Options& options, Connection& server);
absl::Status WatchSession(const Options& options, Connection& server);
absl::Status PlaySession(const Options& options, Connection& server);
absl::Status PauseSession(const Options& options, Connection& server);
absl::Status RewindSession(const Options& options, Connection& server);
absl::Status ForkSession(const Options& options, Connection& server);
absl::Status OptimizeSession(const Options& options, Connection& server);
absl::Status ListSessions(const Options& options, Connection& server);
absl::Status DeleteSession(const Options& options, Connection& server);

absl::Status SubmitJobs(const Options& options, Connection& server);
absl::Status WaitForJob(const Options& options, Connection& server);
absl::Status WatchJob(const Options& options, Connection& server);
absl::Status ShowJob(const Options& options, Connection& server);
absl::Status ListJobs(const Options& options, Connection& server);
absl::Status CancelJob(const Options& options, Connection& server);
absl::Status DeleteJob(const Options& options, Connection& server);

}  // namespace hooke::client
