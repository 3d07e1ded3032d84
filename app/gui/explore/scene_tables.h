#pragma once

// What Explore shows of each of a run's linked tables.

#include "core/privacy/holder_only.h"
#include "core/workflow/linked/linked_model.h"
#include "core/workflow/run/run.h"
#include "core/workflow/sources/source.h"
#include "widgets/timeline_view.h"

namespace understudy {

struct SceneTable {
    DrawnTable drawn;
    std::vector<View> views; ///< Of its own model; a public table has none.
    /// Its rows beside their person's cells. Empty for the people's table and for public ones.
    std::optional<PeopleRows> timelines;
};

/// All tables for the same few people, in the order of the links.
std::vector<SceneTable> drawSceneTables(const LinkedModel& model, const Progress& progress);

/// The table whose timelines say most: the first with an order, or else the first with any.
std::size_t mostTellingTable(const std::vector<SceneTable>& tables, const Links& links);

/// Sentences on what the run lost of each table. Empty where `source` is no longer what it read.
HolderOnly<QStringList> describeLinkedLosses(const Source& source, const Run& run,
                                             const LinkedModel& model);

} // namespace understudy
