#pragma once

#include "core/base/chart.h"
#include "core/base/progress.h"
#include "core/evaluate/comparison.h"

#include <array>

namespace understudy {

/// The palette's colours for the two sides, in every chart that shows both.
inline constexpr int realColour = 0;
inline constexpr int syntheticColour = 1;

struct ColumnFidelity {
    QString name;
    bool numeric = false;
    /// 1 is a perfect match. For categories it is 1 − the total variation distance, with a missing
    /// cell as one more value. For numbers it is 1 − the larger of the Kolmogorov–Smirnov statistic
    /// and the gap between the shares of missing cells. Empty when the column is not scorable.
    std::optional<double> score;
    QString reason; ///< Why it is not.
    /// For numbers, the 1-Wasserstein distance as a share of the real range.
    std::optional<double> wasserstein;
    double realMissing = 0;
    double syntheticMissing = 0;
    Chart histogram;
    double chance = 0; ///< By how much sampling alone may keep the score from 1.
};

struct PairFidelity {
    QString first;
    QString second;
    double score = 0; ///< 1 − the pair's marginal error.
    /// For two numbers that both vary: 1 − half the gap between Pearson's correlations.
    std::optional<double> correlationScore;
    double realAssociation = 0; ///< Cramér's V.
    double syntheticAssociation = 0;
    double chance = 0; ///< As for a column.
    /// Cramér's V among the values that are common on both sides. Over all values, one stray
    /// category changes its scale.
    double realLink = 0;
    double syntheticLink = 0;
};

/// How well columns and their combinations match. The classes of images count as one column.
struct Fidelity {
    std::vector<ColumnFidelity> columns; ///< Worst first; those that are not scorable come last.
    std::vector<PairFidelity> pairs;     ///< Worst first.
    /// The mean total variation distance over sets of 1, 2 and 3 columns, with numbers cut at the
    /// real deciles. Empty when there are too few columns.
    std::array<std::optional<double>, 3> marginalErrors;
    HeatMap realAssociations;
    HeatMap syntheticAssociations;

    std::optional<double> columnScore() const; ///< The mean over columns.
    std::optional<double> pairScore() const;   ///< The mean over pairs.
};

Fidelity measureFidelity(const Comparison& comparison, Random& random,
                         const Progress& progress = {});

/// One column's scores and its overlaid histograms.
ColumnFidelity compareColumn(const Column& column, std::span<const double> real,
                             std::span<const double> synthetic);

} // namespace understudy
