#pragma once

#include "core/numeric/covariance.h"

namespace understudy {

/// A covariance with independent Gaussian noise on its entries.
struct NoisyCovariance {
    Covariance values;
    double noise = 0; ///< The standard deviation on each entry; √2 of it on a matrix's diagonal.
};

/// The eigenvectors of a noisy symmetric matrix, each with the best guess at the true matrix's
/// value in its direction. Noise spreads eigenvalues apart, and this draws them together again.
/// They keep the order of the noisy eigenvalues, and may be negative.
Eigensystem cleanedEigen(Rows<const double> symmetric, double noise);

/// Like cleanedEigen(), for values whose variances tend to fall with their place, as those of
/// rising frequencies do. Noise would lend the weak values variance from the strong ones, so it
/// fades each covariance that is too small to stand out.
Eigensystem taperedEigen(Rows<const double> symmetric, double noise);

/// `prior`, plus as much of the difference from it as stands out from the noise.
Covariance shrinkToward(const NoisyCovariance& measured, const Covariance& prior);

/// Shrinks the weighted mean of several covariances toward `prior`, and each toward that mean.
std::vector<Covariance> shrinkTogether(std::span<const NoisyCovariance> measured,
                                       std::span<const double> weights, const Covariance& prior);

/// The James-Stein estimate of values that have independent noise and are expected to be near 0.
/// It treats short runs of them separately, so it does best when they are ordered by usual size.
void shrinkToZero(std::span<double> values, double noise);

} // namespace understudy
