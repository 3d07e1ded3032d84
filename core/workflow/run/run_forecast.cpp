#include "core/workflow/run/run_forecast.h"

#include "core/workflow/linked/linked_checks.h"
#include "core/workflow/run/run_analyses.h"

#include <algorithm>
#include <cmath>

namespace understudy {

HolderOnly<RunForecast> forecastRun(const Source& source, const Prepared& prepared,
                                    const Progress& progress) {
    if (!prepared.tables.empty())
        return forecastLinked(source, prepared, progress);
    RunForecast result{forecast(source, prepared).showToHolder()};
    Forecast& expected = result.expected;
    result.analyses = forecastAnalyses(source, prepared, progress).showToHolder();
    if (!result.analyses.empty())
        result.objection = result.analyses.front().fault;
    // Other sites' files may hold what this one lacks.
    if (prepared.request.sites.split != Sites::Split::Files)
        result.losses = expectedLosses(source, prepared.request, progress).showToHolder();
    if (prepared.request.estimatesOnly) {
        // The rows only guide the fits, so their own noise is of no interest.
        expected.summary = phrase("No synthetic data will be made.");
        if (std::ranges::all_of(result.analyses, &AnalysisForecast::isSwamped))
            result.objection = phrase("The estimates would be mostly noise.");
        return HolderOnly(std::move(result));
    }
    double lost = 0;
    for (const Loss& loss : result.losses)
        lost += loss.share / static_cast<double>(source.data->columns.size());
    if (source.data->kind == DataKind::Table && lost >= 0.01) {
        expected.noise = std::max(expected.noise, std::min(1.0, expected.noise + lost));
        expected.summary +=
            ' ' + phrase("About %1% of all cells hold values that will not be found.",
                         std::round(100 * lost));
    }
    if (!result.losses.empty() && result.losses.front().losesClass)
        result.objection =
            phrase("The label would lose a class. %1", result.losses.front().sentence());
    else if (expected.noise >= Forecast::mostlyNoise)
        result.objection = phrase("The result would be mostly noise. %1", expected.summary);
    return HolderOnly(std::move(result));
}

} // namespace understudy
