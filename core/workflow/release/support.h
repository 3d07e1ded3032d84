#pragma once

// What a model's measurements can support. All of it comes from noisy and public values.

#include "core/workflow/run/run.h"

#include <map>

namespace understudy {

/// A link that a run measured, beside the size of the counts that the noise fell on.
struct SupportedLink : MeasuredLink {
    enum class Sharpness { Sharp, Fair, Rough };

    double meanCount = 0; ///< The noisy number of records, spread evenly over the cells.

    /// Sharp while the noise is within a tenth of the mean count, and fair within a half.
    Sharpness sharpness() const;
    /// "sharp", "fair" or "rough", as JSON has it.
    QString sharpnessName() const;
};

/// The sharpest first. Empty for a method that does not choose which links it measures.
std::optional<std::vector<SupportedLink>> supportedLinks(const Model& model);

/// How to read those links, in a paragraph.
QString describeSupport(const std::vector<SupportedLink>& links);
/// The first row holds the headings. Many links get one row for each sharpness.
std::vector<QStringList> supportTable(const std::vector<SupportedLink>& links);

/// The noise on the counts of one table, or of a set of images, as standard deviations in records.
struct CountNoise {
    QString table; ///< Empty unless tables are linked.
    double records = 0;
    int rowsOfUnit = 1; ///< About as many as one unit of privacy has, or counted for.
    /// On the count of one value or range, by column. Empty unless the method counts them.
    std::map<QString, double> columns;
    std::optional<double> link; ///< The median over the measured links.
    /// The median over `columns`. Without those, it is the noise on a single count that got the
    /// run's whole budget, which flatters the run.
    double typical = 0;

    /// Half the width of the 95% interval of a count, from noise and from drawing the rows.
    double margin(double count, double noise) const;
    /// The count below which the typical noise alone can be a fifth of it.
    double smallestGroup() const;
};

/// One for each private table, the people's first.
std::vector<CountNoise> countNoise(const Run& run);

/// A positive number to two digits, rounded up.
QString aboutCount(double count);

} // namespace understudy
