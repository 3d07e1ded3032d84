#pragma once

#include "core/base/progress.h"
#include "core/privacy/holder_only.h"
#include "core/workflow/run/run.h"
#include "core/workflow/sources/source.h"

namespace understudy {

/// Whether records of `data` can be put in the terms of `domain`. They may not, if the file was
/// changed or read differently since the run.
bool fitsDomain(const Dataset& data, const Domain& domain);

/// At most `most` real records in the terms of a domain that they fit, without their classes. They
/// are the same ones each time.
HolderOnly<Records> realRecords(const Dataset& data, const Domain& domain, std::size_t most);

/// A run's rounds beside the real data.
struct RoundsCompared {
    /// The error after each of Model::milestones(), if there are any: the 2-way error for a table
    /// of three columns or more, and else the Wasserstein distance.
    std::optional<Chart> error;
    Matrix realPoints; ///< Some real records, by Model::project().
};

/// Records in the ledger that the holder looked, unless the data is for practice.
HolderOnly<RoundsCompared> compareRounds(const Source& source, const Run& run, const Ledger& ledger,
                                         const Progress& progress = {});

} // namespace understudy
