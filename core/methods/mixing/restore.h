#pragma once

// What is done to the mixes after their release. It uses noisy values only, and so costs nothing.

#include "core/methods/mixing/settings.h"

namespace understudy::mixing {

/// For each class: a mix's covariance is `narrowing` times a record's, plus `noise` squared.
struct Blur {
    std::vector<double> narrowing;
    std::vector<double> noise;
};

/// Maps each class's mixes linearly, so that they have the covariance that its records seem to
/// have. Where noise hides that covariance, it falls back on the other classes' and on `variances`.
void restoreSpread(std::vector<Matrix>& mixes, const Blur& blur,
                   const std::vector<double>& variances, const Progress& progress);

/// Gives each mix one value of each category, in the shares that the class's mean shows. Taking the
/// largest indicator would lose the rare values.
void restoreCategories(std::vector<Matrix>& mixes, const Frame& frame,
                       const std::vector<RowEncoding::Field>& fields, Random& random,
                       const Progress& progress);

} // namespace understudy::mixing
