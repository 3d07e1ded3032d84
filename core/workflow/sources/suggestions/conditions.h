#pragma once

// The conditions on one column that could tell when another one is left out.

#include "core/workflow/sources/suggestions/sample.h"

namespace understudy::suggestions {

/// A column's rows, sorted into bins that a condition can name.
struct Binning {
    enum class Kind {
        Thresholds, ///< Ranges between round numbers, in order.
        Values,
        Missing, ///< Bin 1 is the missing cells, and bin 0 the others.
    };

    Kind kind = Kind::Values;
    const Field* field = nullptr;
    std::vector<int> bins;      ///< For each row; -1 where a condition has no answer.
    std::vector<double> counts; ///< The rows in each bin.
    /// Each bin's value or lower end, as an expression writes it. Empty for a value that too few
    /// units hold to name it.
    QStringList literals;
    std::vector<int> roundness; ///< Of each threshold; the higher, the rounder.
};

std::vector<Binning> binningsOf(const Sample& sample, const Field& field);

struct Condition {
    const Binning* binning = nullptr;
    QString text;
    std::vector<char> holdsIn; ///< For each bin.

    bool holds(std::size_t row) const {
        return binning->bins[row] >= 0 && holdsIn[binning->bins[row]] != 0;
    }
    bool fails(std::size_t row) const {
        return binning->bins[row] >= 0 && holdsIn[binning->bins[row]] == 0;
    }
};

/// The conditions under which nearly all rows are marked. `marked` counts those in each bin.
std::vector<Condition> conditionsFor(const Binning& binning, const std::vector<double>& marked);

} // namespace understudy::suggestions
