#pragma once

#include "core/base/chart.h"
#include "core/base/progress.h"
#include "core/evaluate/findings.h"

namespace understudy {

/// An error, best at 0, beside that of the real rows when they are dealt to people at random.
struct HistoryError {
    double synthetic = 0;
    double shuffled = 0;
};

/// A column that is constant within real people, and the share of people in whom it changes.
struct ConstantColumn {
    QString name;
    HistoryError varying;
};

/// A column that changes within real people.
struct VaryingColumn {
    QString name;
    HistoryError lag; ///< Of its joint table with its own cell in the row before.
    /// Of a number with the one before; empty for categories, and where nothing varies.
    std::optional<double> realCorrelation;
    std::optional<double> syntheticCorrelation;
};

/// How well the rows of synthetic people hang together. Errors of tables are total variation
/// distances.
struct Histories {
    QString person;
    QString order; ///< Empty for the file's order.
    std::size_t realPeople = 0;
    std::size_t syntheticPeople = 0;
    HistoryError sizes; ///< Of the number of rows for each person.
    /// The share of people in whom some constant column changes; empty without such columns.
    std::optional<HistoryError> varying;
    std::optional<HistoryError> cross; ///< The mean over pairs of a constant and a varying column.
    std::optional<HistoryError> lag;   ///< The mean over the varying columns.
    std::vector<ConstantColumn> constantColumns; ///< The worst first.
    std::vector<VaryingColumn> varyingColumns;   ///< The worst first.
    Chart sizeChart;
    std::vector<Finding> findings;
};

/// Empty unless some real person has several rows.
std::optional<Histories> measureHistories(const Comparison& comparison, Random& random,
                                          const Progress& progress = {});

} // namespace understudy
