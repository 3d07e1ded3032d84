#pragma once

#include "core/discovery/column_budget.h"

namespace understudy {

enum class BoundsOutcome {
    Found,
    Serial, ///< Found, and nearly each number between them is held by one record.

    NearlyEmpty,
    Hidden, ///< The column may be filled, but the noise hides where its values lie.
};

struct BoundsTask {
    std::size_t index = 0; ///< Of the column.
    const Question& question;
    double records = 0;
    double usual = 0; ///< The share of the pool that is worth paying as a rule.
};

/// Settles the open bounds of a number or date, and its missing cells, from noisy histograms: one
/// over magnitudes, then finer ones over the two outermost cells that hold many records. A code for
/// no answer that lies far from the rest, such as 9999, becomes the missing marker if there is
/// none. A column of a few whole numbers becomes a category if it is the label, or its codes have
/// gaps between them.
BoundsOutcome findBounds(const BoundsTask& task, ColumnBudget& budget, Column& column);

/// Sets the minimum and maximum of `column`, and nothing else, from cells that have no text, such
/// as the gaps between two columns. NaN is a missing cell. The column's type and resolution() say
/// which bounds are round. The outcome is never Serial.
BoundsOutcome findBoundsOf(const PerRecord<double>& cells, double records, double usual,
                           ColumnBudget& budget, Column& column);

} // namespace understudy
