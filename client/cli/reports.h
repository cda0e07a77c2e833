// The results of commands, as text in the chosen format.
#pragma once

#include <string>

#include "client/cli/options.h"
#include "client/cli/table.h"
#include "hooke/v1/results.pb.h"

namespace hooke::client {

std::string FormatModel(const v1::ModelDescription& model, Format format);

std::string FormatStats(const v1::RunStats& stats, Format format);

std::string FormatComparison(const v1::Comparison& comparison, Format format);

std::string FormatGradient(const v1::Gradient& gradient, Format format);

// In JSON the parameters are one nested object; otherwise each number is an entry of its own.
Record OptimumRecord(const v1::Optimum& optimum, Format format);

// CSV, with a row for each measurement of a fit.
std::string FormatResiduals(const v1::Optimum& optimum);

// One short line, for showing progress.
std::string OptimumProgress(const v1::Optimum& optimum);

}  // namespace hooke::client
