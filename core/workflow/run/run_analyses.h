#pragma once

// How named analyses and survey weights join a run. core/analyses does the work.

#include "core/analyses/rehearsal.h"
#include "core/workflow/run/prepare.h"

namespace understudy {

struct Statement;

NamedAnalyses namedAnalysesOf(const Request& request);

/// Throws BadInput if the request has analyses or weights. `work` names what cannot take them.
void requireNoAnalyses(const Request& request, const QString& work);

/// The request that gives the private estimates of its analyses, and no rows. It leaves out every
/// column that they do not need. Throws BadInput when it names no analysis.
Request askRequest(const Outline& outline, Request request);

/// How wide the run's intervals will be. Throws BadInput for an analysis that the real records show
/// cannot be fitted; a forced private run gets one forecast with that fault instead. It reads every
/// record, so keep it off the GUI thread.
HolderOnly<std::vector<AnalysisForecast>>
forecastAnalyses(const Source& source, const Prepared& prepared, const Progress& progress);

/// Says beside the estimates and weighted sums where they leave out some of each person's rows.
void noteRowLimit(Statement& statement);

} // namespace understudy
