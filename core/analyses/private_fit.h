#pragma once

#include "core/analyses/design.h"
#include "core/analyses/unit_sums.h"

namespace understudy::analyses {

struct PrivateFit {
    Parameters parameters;
    /// For each parameter, the standard deviation of its score over all rows, divided by the root
    /// of their number.
    std::vector<double> scoreDeviations;
    /// The noise moves the linear predictor so far that the estimates say next to nothing.
    bool isSwamped = false;
    /// The predictors of which that is true, by index.
    std::vector<std::size_t> swampedPredictors;
};

/// Fits a likelihood by Newton steps on noisy sums of clipped scores, and spends all of `sums`
/// (after Avella-Medina, Bradshaw and Loh, arXiv 2103.11003).
///
/// The `pilot` rows are synthetic. They give a start, a whitening and the way in which the Hessian
/// changes with the parameters, at no cost. Noisy Hessians correct them. `records` is the noisy
/// number of rows. It gives finite values whatever the noisy answers are.
PrivateFit fitPrivately(const Likelihood& likelihood, const Sample& pilot, double records,
                        UnitSums& sums);

} // namespace understudy::analyses
