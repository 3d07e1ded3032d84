#pragma once

// What a model's measurements can support. All of it comes from noisy and public values.

#include "core/methods/model.h"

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
/// The first row holds the headings.
std::vector<QStringList> supportTable(const std::vector<SupportedLink>& links);

} // namespace understudy
