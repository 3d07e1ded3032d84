#pragma once

#include "core/workflow/experiments/evaluation_output.h"
#include "core/workflow/sweep.h"

class QJsonObject;

namespace understudy {

// A sweep's results as plots and files. All of it is for the data holder only.

enum class SweepView { Utility, Fidelity, Risk, UtilityAgainstRisk };

struct SweepChart {
    /// Each curve has the mean of its repeats in a band from the least to the greatest. The risk of
    /// a single run has its 95% interval instead.
    Chart chart;
    /// For each series and each of its points, the indices into SweepResults::points that it stands
    /// for. The no-privacy reference stands for none.
    std::vector<std::vector<std::vector<std::size_t>>> runs;

    /// The series and the point that stand for a run; empty when it is not shown.
    std::optional<std::pair<int, int>> placeOf(std::size_t run) const;
};

SweepChart sweepChart(const SweepResults& results, SweepView view);

/// The main scores of each run, and last those without privacy.
ScoreTable sweepTable(const SweepResults& results);

/// The run to offer for export, which no attack found to leak. Paid runs all state the sweep's ε,
/// so it is the one that scores best. Of free runs it is the most private that comes close to that.
std::optional<std::size_t> suggestedPoint(const SweepResults& results);
/// Which that is and why, in a sentence or two.
QString describeSuggestion(const SweepResults& results);

/// One row for each run.
QByteArray sweepCsv(const SweepResults& results);
QJsonObject sweepToJson(const SweepResults& results);

/// What the sweep costs, or that it is free, in a sentence.
QString describeCost(const SweepResults& results);
/// The same, and what it adds to an account if that is more; see Sweep::quote().
QString describeCost(const SweepResults& results, const Quote& quote);
/// Such as "aim, ε = 1, run 2".
QString pointTitle(const SweepResults& results, const SweepPoint& point);

} // namespace understudy
