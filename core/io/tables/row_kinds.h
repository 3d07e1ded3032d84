#pragma once

#include "core/io/tables/rows.h"

namespace understudy {

// Rows that people put around records. Each test looks at the one row alone; TableBuilder decides
// by its place whether it is a record after all.

/// Whether the row has nothing but padding from this field on.
bool isBlankFrom(const RowBlock& block, const RowBlock::Row& row, std::size_t field);
bool isBlank(std::string_view rawCell);

/// A comment or a footnote: prose in the first cell, and nothing in the others.
bool isRemark(const RowBlock& block, const RowBlock::Row& row);

/// "Total" or the like, followed by numbers only.
bool isTotals(const RowBlock& block, const RowBlock::Row& row);

/// Nothing but units, such as "kg", "[m]" and "%", dashes and gaps.
bool isUnits(const RowBlock& block, const RowBlock::Row& row);

} // namespace understudy
