#pragma once

#include "core/encoders/private_pca.h"
#include "core/numeric/covariance.h"
#include "core/numeric/random.h"

#include <optional>

namespace understudy::mixture {

/// One cluster of the mixture.
struct Gaussian {
    int group = 0;     ///< Its class.
    double weight = 0; ///< Its share of all records, above 0.
    std::vector<float> mean;
    CovarianceRoot root;
    /// The standard normal draws that passed the vote filter; empty when there was none.
    Matrix survivors;
    /// The part of its mean that the subspace leaves out, as a code; empty if it was not measured.
    std::vector<float> detail;

    /// The points that these standard normal draws stand for.
    Matrix place(Rows<const float> draws) const;
    Matrix sample(std::size_t count, Random& random) const;
};

/// In the order of their classes.
using Gaussians = std::vector<Gaussian>;

/// Draws from the Gaussians of one class, or from all for -1. The rows are not shuffled.
Matrix sampleGroup(const Gaussians& gaussians, int group, std::size_t count, Random& random);

/// The same as codes, each with its Gaussian's detail and a fresh draw of the remainder.
Matrix sampleCodes(const Gaussian& gaussian, const Subspace& subspace, std::size_t count,
                   Random& random);
Matrix sampleCodes(const Gaussians& gaussians, const Subspace& subspace, int group,
                   std::size_t count, Random& random);

/// The distance between two means, over the sum of the standard deviations along the line between
/// them. The two halves of one Gaussian are at 1.3, and from 2 on clusters hardly touch.
double separation(const Gaussian& a, const Gaussian& b);

/// The least separation between two clusters of one class; empty when no class has two.
std::optional<double> leastSeparation(const Gaussians& gaussians);

/// Where a class is plainly a few distinct lumps, joins the pieces that clustering cut them into.
Gaussians joinPieces(const Gaussians& gaussians);

} // namespace understudy::mixture
