#pragma once

#include "core/workflow/experiments/replay.h"
#include "core/workflow/linked/linked_source.h"
#include "tests/support/exported.h"

namespace understudy::testing {

/// From the "tables" of a file of links, in JSON with ' for ". The first holds the people.
Links linksOf(const QString& tables);

/// Practice tables that are named as in the links, in order.
Source linkedSource(const Links& links, std::vector<Dataset> tables);

/// A seeded practice run that passed the checks of a private one, after saving and loading it.
Run linkedRun(const Source& source, const Links& links, double epsilon = 3);

/// The private tables of an export, as read back from its folder, each joined to its parent.
std::map<QString, ExportedRows> exportedTables(const Run& run, ExportRequest request = {});

/// The most by which the exact answers to one question differ, as a share of its sensitivity.
double largestDistance(const Transcript& original, const Transcript& replay);

} // namespace understudy::testing
