#pragma once

#include "core/data/domain.h"

namespace understudy {

/// A rule in a few words, such as "admitted ≤ discharged".
QString describeRule(const Rule& rule);

/// The columns that it reads. Throws BadInput for an expression that cannot be read.
QStringList columnsOf(const Rule& rule);

/// Whether the rule's columns are all there and, for AtMost, have a common order.
bool ruleFits(const Rule& rule, const std::vector<Column>& columns);

/// Whether both are numbers, both dates or date-times, or both times or durations.
bool haveCommonOrder(ColumnType first, ColumnType second);

/// The cells of each combination of a rule that fits the columns, with NaN for a missing one. Those
/// with a value that its column lacks are left out.
std::vector<std::vector<double>> combinationCells(const Rule& rule,
                                                  const std::vector<Column>& columns);

/// The index of the column of this name, or the number of columns if there is none.
std::size_t indexOf(const std::vector<Column>& columns, const QString& name);

} // namespace understudy
