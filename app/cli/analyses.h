#pragma once

#include "app/cli/command.h"
#include "core/workflow/run/run.h"
#include "core/workflow/run/run_forecast.h"

namespace understudy {
struct AnalysisComparison;
}

namespace understudy::cli {

/// --analysis and --weight.
Flags analysisFlags();

// Each adds its field "analyses" to a command's JSON, and its tables to the text.

void addEstimates(Output& output, const Statement& statement);
void addForecasts(Output& output, const std::vector<AnalysisForecast>& forecasts);
void addComparisons(Output& output, const std::vector<AnalysisComparison>& comparisons);

} // namespace understudy::cli
