#pragma once

#include "core/workflow/run/synthesize.h"

namespace understudy {

/// What runCleared() does for linked tables. It fits each table after its parent, under parents
/// that the parent's model draws.
Run runLinked(const Source& source, const Prepared& prepared, Clearance clearance,
              const Progress& progress, const ViewCallback& show);

} // namespace understudy
