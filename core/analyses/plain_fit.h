#pragma once

// Ordinary fits with no privacy: of synthetic rows, and of real ones for the holder's eyes.

#include "core/analyses/design.h"
#include "core/base/progress.h"

namespace understudy::analyses {

struct PlainFit {
    /// A predictor that earlier ones decide has the value NaN. The covariance is the sandwich,
    /// clustered by the sample's units.
    Parameters parameters;
    /// False when the likelihood has no finite maximum, as when a term separates the outcomes.
    bool converged = false;
    bool explainsAll = false; ///< No row's outcome is left to chance.
};

/// What statistical software gives: maximum likelihood, and for Cox the partial likelihood with
/// Breslow's rule for ties.
PlainFit fitPlainly(const Likelihood& likelihood, const Sample& sample,
                    const Progress& progress = {});

/// The maximum of the likelihood less ½ · `ridge` · ‖θ‖², which is always finite.
std::vector<double> fitWithRidge(const Likelihood& likelihood, const Sample& sample, double ridge);

/// Where that score has fallen by as much as it would along `step` from `theta`, were it linear. A
/// Newton step from another sample's score so follows the curve that this sample shows.
std::vector<double> followCurve(const Likelihood& likelihood, const Sample& sample, double ridge,
                                std::vector<double> theta, std::span<const double> step);

/// The Fisher information of all of a sample's rows at `theta`.
MatrixD informationOf(const Likelihood& likelihood, const Sample& sample,
                      std::span<const double> theta);

} // namespace understudy::analyses
