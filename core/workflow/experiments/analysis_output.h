#pragma once

// Estimates, their forecast and their comparison with the real records, as people and scripts get
// them.

#include "core/analyses/rehearsal.h"
#include "core/evaluate/analysis_comparison.h"

class QJsonArray;

namespace understudy {

/// Such as "0.057 to 0.062".
QString intervalText(const Coefficient& term);

// In each table the first row holds the headings.

std::vector<QStringList> estimateTable(const Estimates& estimates);
/// What the reader of that table needs to know, in sentences.
QString describeEstimates(const Estimates& estimates, bool hasRows);
QString describeWeights(const QString& column, const WeightTotal& weights);

// The rest is for the data holder only.

std::vector<QStringList> forecastTable(const AnalysisForecast& forecast);
QJsonArray forecastsToJson(const std::vector<AnalysisForecast>& forecasts);

std::vector<QStringList> comparisonTable(const AnalysisComparison& comparison);
QString describeComparison(const AnalysisComparison& comparison);
QJsonArray comparisonsToJson(const std::vector<AnalysisComparison>& comparisons);

} // namespace understudy
