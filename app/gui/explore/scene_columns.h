#pragma once

// The histograms that Explore opens on.

#include "core/workflow/linked/linked_model.h"
#include "core/workflow/sources/column_contrast.h"
#include "core/workflow/sources/source.h"

namespace understudy {

struct SceneColumns {
    std::vector<ColumnContrast> columns;
    bool areReal = false; ///< They stand beside the real ones, and so are for the holder only.
};

/// `real` is the data that the model was fitted to, filtered and grouped, or null.
SceneColumns columnsOf(const Model& model, const Dataset* real, const Progress& progress);

/// The same for each private table, by name. `source` is null unless it is the run's data.
std::map<QString, SceneColumns> columnsOfTables(const LinkedModel& model, const Source* source,
                                                const Progress& progress);

} // namespace understudy
