#pragma once

#include "core/discovery/bounds.h"

namespace understudy {

/// Settles a column of small whole numbers, such as flags, codes and counts. Those numbers and the
/// usual codes for no answer are public candidates, so each has a cell and needs no threshold. The
/// column becomes a category if it is the label or its values have gaps.
///
/// Returns the counts of its values and then of its missing cells; none if the noise hides the
/// values, or larger ones or fractions occur too.
std::vector<NoisyValue> findSmallNumbers(const BoundsTask& task, ColumnBudget& budget,
                                         Column& column);

} // namespace understudy
