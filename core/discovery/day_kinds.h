#pragma once

#include "core/discovery/column_budget.h"

namespace understudy {

/// Counts a date's or date-time's days by their kind, and returns its Column::dayKinds: the
/// weekdays that occur, and the starts and ends of months that are far more common than other days.
/// It is 0 where all days are about equally common.
unsigned findDayKinds(const PerRecord<double>& cells, const Column& column, double records,
                      ColumnBudget& budget);

} // namespace understudy
