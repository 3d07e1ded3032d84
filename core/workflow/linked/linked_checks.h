#pragma once

// What the holder is told of linked tables before a run. It reads the real records without noise,
// so it may stop a run before the charge, and never changes one.

#include "core/workflow/run/run_forecast.h"

namespace understudy {

/// One private table as a data set of its own, to inspect or to forecast. It is joined, filtered
/// and grouped, and its request has about the ε that the table gets.
struct TableRun {
    Source source;
    Request request;
    QStringList
        inherited; ///< Its parent's columns, which the request drops unless a rule reads them.
};
std::vector<TableRun> tableRuns(const Source& source, const Prepared& prepared);

/// A sentence for each table with orphans or repeated keys. Throws BadInput where rows belong to
/// several people, or where most of a table's rows would be left out.
HolderOnly<QStringList> checkKeys(const Source& source, const Links& links);

/// That of all tables together. Each loss's column is named like "visits.ward".
HolderOnly<RunForecast> forecastLinked(const Source& source, const Prepared& prepared,
                                       const Progress& progress);

/// The part of admit() that reads the cells of each table; see preflight().
HolderOnly<QStringList> preflightLinked(const Source& source, const Prepared& prepared,
                                        const Progress& progress);

} // namespace understudy
