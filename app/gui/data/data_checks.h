#pragma once

#include "app/gui/data/table_look.h"
#include "core/workflow/sources/checklist.h"

namespace understudy {

/// The checks of the data, or of all its private tables and their keys, the weightiest first.
/// `known` is the inspection of the table that `look` names, if there is one already. It reads
/// every record, so keep it off the GUI thread.
HolderOnly<std::vector<Check>> checkData(const TableLook& look, const Request& request,
                                         const std::optional<Inspection>& known,
                                         const Progress& progress);

} // namespace understudy
