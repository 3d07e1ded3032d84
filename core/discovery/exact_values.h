#pragma once

// What the values that many records share say about a column of numbers: that they are codes, or
// lie on a step.

#include "core/discovery/categories.h"

namespace understudy {

/// The common values of a column of numbers, in steps of its resolution.
class CommonNumbers {
public:
    /// `counts` are by text, as in FoundCategories.
    CommonNumbers(const std::map<QString, NoisyValue>& counts, const Column& column,
                  const Dialect& dialect);

    /// The largest number that divides them all, if they are enough to suggest one; else 1.
    double commonStep() const;
    /// Whether they lie far apart and are not round, as no measurement's common values do.
    bool mayBeCodes() const;
    /// Whether they also fill so much of the column that it is no continuum.
    bool areCodes(double records) const;

private:
    bool areFarApart() const;

    std::vector<qint64> m_values; ///< Rising, without 0.
    double m_held = 0;
    double m_zeros = 0;
    double m_missing = 0;
    bool m_whole = true;
};

/// Counts whether all but a few of a column's numbers are multiples of `step`.
bool lieOnStep(std::size_t index, const Column& column, double step, double records,
               ColumnBudget& budget);

} // namespace understudy
