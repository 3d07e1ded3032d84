#pragma once

#include "core/discovery/column_budget.h"

#include <map>

namespace understudy {

/// Finds the columns that are better modelled as their distance from another, and the bounds of
/// those distances: where the holder declared it, and where two columns of time, or two numbers
/// that a rule puts in order, lie close together.
///
/// `cells` has each such column's cells, by its index. `source` pays, and keeps what is left.
void findGaps(Curator& curator, Allowance& source, const std::vector<Question>& questions,
              const std::map<std::size_t, PerRecord<double>>& cells, Discovered& result);

} // namespace understudy
