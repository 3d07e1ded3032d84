#pragma once

// What the commands do differently for linked tables.

#include "app/cli/command.h"
#include "core/workflow/linked/linked_checks.h"

namespace understudy::cli {

/// Whether DATA is several tables, of which no flag picks one.
bool namesSeveralTables(const Arguments& arguments);

/// `schema` for those: it writes a file of links.
Output writeLinks(const Arguments& arguments);

/// The outputs of a command for each table, as one.
Output joinOutputs(const std::vector<std::pair<QString, Output>>& tables);

/// `inspect` for each private table.
Output inspectTables(const Source& source, const Request& request,
                     const std::function<Output(const Source&, const Request&)>& inspectOne);

} // namespace understudy::cli
