#pragma once

#include "core/discovery/column_budget.h"

namespace understudy {

struct FoundCategories {
    QStringList values; ///< Numbers in their order, and then the rest in that of their letters.
    double kept = 0;    ///< The noisy number of records that hold one of them.
    bool missing = false;
    double lost = 0; ///< Records with a value that is too rare, if they stand out from the noise.
    double threshold = 0;
};

/// What the categories of each of `columns` columns are worth, as a rule.
NoiseTarget categoriesWant(double records, std::size_t columns);
/// The same for the classes of images or vectors, of which none should be lost.
NoiseTarget classesWant(double records);
/// The share to spend, of `left`, on looking again after `first` left the fraction `lost` of the
/// records without a category; 0 when that is not worth it.
double secondLook(const NoiseTarget& target, double first, double left, double lost);
/// The chance that a run publishes any value that only one unit holds, whatever its δ.
constexpr double chanceOfAnyUniqueValue = 1e-4;
/// A value needs about this many times the noise on its count, in a table of so many records.
double thresholdInNoise(double records);

/// Finds the values that many of a column's records share. With `persist`, it looks again, harder,
/// when those leave many records out. `countNoise` is that on `records`. The budget must come from
/// a Threshold step.
FoundCategories findCategories(std::size_t index, const ColumnSpec& spec, double records,
                               double countNoise, const NoiseTarget& target, bool persist,
                               ColumnBudget& budget);

/// Whether what was found in the column of this name points to people, and so must not be
/// published. It is judged from the values that passed, which costs nothing more.
bool pointsToPeople(const QString& column, const FoundCategories& found);

void sortCategories(QStringList& values);

} // namespace understudy
