#pragma once

#include "core/features/value_grid.h"
#include "core/numeric/noisy_value.h"
#include "core/privacy/curator.h"

namespace understudy {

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

/// The points of the column's ValueGrid at which its Column::edges lie, in order.
std::vector<double> edgePoints(const Column& column);

/// How much of a shared allowance a column's histogram deserves, relative to other columns.
double histogramWeight(const Column& column);

/// Counts of one column that a HistogramSurvey asks for.
struct HistogramQuery {
    /// The pieces to count, before the missing cells. With none, values are counted by roundness.
    std::vector<double> starts;
    double fraction = 1; ///< Of what is left of the column's allowance.

    std::size_t cells(const ValueGrid& grid) const;
    NoisyCounts answer(Curator& curator, Allowance& allowance, const ValueGrid& grid,
                       const PerRecord<double>& cells) const;
};

/// Learns a modelled column's histogram: at once for few values, else in stages that each cut the
/// crowded pieces finer. It sees only noisy counts, which may be the sums of several sites' counts.
class HistogramSurvey {
public:
    /// `records` is their noisy number, and `noise` that of a count with the whole allowance.
    /// `known` may hold earlier counts of each value, and then of the missing cells. Each point
    /// in `spikes` gets a piece of its own.
    HistogramSurvey(const Column& column, double records, double noise,
                    std::span<const NoisyValue> known = {}, std::span<const double> spikes = {});
    HistogramSurvey(HistogramSurvey&&) noexcept;
    ~HistogramSurvey();

    /// Empty once the allowance is spent.
    std::optional<HistogramQuery> query() const;
    void take(const NoisyCounts& answer);
    Histogram histogram() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

/// Spends the allowance on a whole survey.
Histogram measureHistogram(Curator& curator, Allowance allowance, const Column& column,
                           const PerRecord<double>& cells, double records,
                           std::span<const NoisyValue> known);

} // namespace understudy
