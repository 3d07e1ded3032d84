#pragma once

#include "core/discovery/discovery.h"

namespace understudy {

/// The step that bounds the columns which count a table's rows in this many child tables.
PlanStep childCountsStep(std::size_t children);

/// Narrows the bounds of such a column to the counts that stand out from the noise. So where every
/// real parent has a child, or none has two, the same holds for the synthetic ones.
void boundChildCounts(Curator& curator, Allowance allowance, std::size_t index, Column& column);

} // namespace understudy
