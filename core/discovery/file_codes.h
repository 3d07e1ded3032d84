#pragma once

// Votes on the codes that a statistics package's file declares.

#include "core/discovery/column_budget.h"

namespace understudy {

/// A category with the values of the column's public labels, if nearly all its cells have one.
/// Labels often name only a few special values of a quantity.
std::optional<Column> voteOnCodebook(const Question& question, const Poll& poll);

/// Finds which of the file's codes for a missing cell are common enough to keep in a column.
void findMissingKinds(std::size_t index, const Question& question, double records,
                      ColumnBudget& budget, Column& column);

} // namespace understudy
