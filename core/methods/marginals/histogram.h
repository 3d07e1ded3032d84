#pragma once

#include "core/methods/marginals/value_grid.h"
#include "core/privacy/curator.h"

namespace understudy::marginals {

/// What noisy counts say of one column's values. It is fine where records are many, down to single
/// values, and coarse where they are few.
struct Histogram {
    /// The first point of each piece of the column's ValueGrid. A category is a piece of its own.
    std::vector<double> starts;
    /// The records in each piece, and then those without a value. All are positive.
    std::vector<double> counts;
    std::vector<double> noise; ///< The standard deviation of each count's error.
    /// For each of the grid's round steps, how much such a value is favoured within a piece.
    std::vector<double> favour;

    /// The piece that holds a point of the grid.
    std::size_t pieceOf(double point) const;
};

/// How much of a shared allowance a column's histogram deserves, relative to other columns.
double histogramWeight(const Column& column);

/// Spends the allowance on counts of one modelled column: at once for few values, else in stages
/// that each cut the crowded pieces finer. `records` is the noisy number of records.
Histogram measureHistogram(Curator& curator, Allowance allowance, const Column& column,
                           const PerRecord<double>& cells, double records);

} // namespace understudy::marginals
