#pragma once

#include "core/workflow/run/run.h"

namespace understudy {

/// A sentence for each thing that a run took without noise, because it was declared or is public.
QStringList publicFacts(const Run& run);

} // namespace understudy
