#pragma once

#include "core/workflow/run/prepare.h"

namespace understudy {

/// What prepare() does for a request with links. The plan has one step for each private table, and
/// Prepared::tables has a run for each, which shares out that step.
Prepared prepareLinked(const Source& source, const Request& request);

/// For work that scores each run against one table. Throws BadInput for a request with links.
void requireOneTable(const Request& request);

/// Does `work`, and names the table in any BadInput that it throws.
void inTable(const QString& name, const std::function<void()>& work);

} // namespace understudy
