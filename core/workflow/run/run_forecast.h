#pragma once

#include "core/analyses/rehearsal.h"
#include "core/workflow/run/prepare.h"
#include "core/workflow/sources/losses.h"

namespace understudy {

/// What the holder should know before a run is paid for.
struct RunForecast {
    Forecast expected; ///< The method's, with what discovery loses counted as noise.
    std::vector<Loss> losses;
    /// Why a private run needs Request::force; empty when it does not.
    QString objection;
    std::vector<AnalysisForecast> analyses;
};

/// It reads every record a few times, so keep it off the GUI thread.
HolderOnly<RunForecast> forecastRun(const Source& source, const Prepared& prepared,
                                    const Progress& progress = {});

} // namespace understudy
