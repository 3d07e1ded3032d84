#pragma once

#include "core/analyses/moments.h"

namespace understudy::analyses {

/// Makes some of a model's units more likely and others less, by as little as gives its moments
/// their wanted averages. It is the logit calibration of survey sampling, whose ratios have a cap.
struct Tilt {
    Moments moments;
    std::vector<double> slopes; ///< One for each moment.
    double perRow = 0;
    double intercept = 0;
    double cap = 1;
    double most = 1; ///< The largest ratio that occurs.
    /// A unit with a moment beyond its limit is never drawn, as it alone would rule a fit. Noise
    /// can make such rows. A limit of 0 is none.
    std::vector<double> limits;

    /// What each moment should average over the rows of one draw, and how much a miss matters: 0
    /// for a moment that a draw may leave to chance.
    std::vector<double> aims;
    std::vector<double> emphases;

    /// How many times as likely the unit with these sums of moments becomes.
    double ratioOf(std::span<const float> sums, std::size_t rows) const;

    QCborMap save() const;
    /// Throws BadInput unless `stored` is whole, and fits the domain.
    static Tilt load(const Domain& domain, const QCborMap& stored);
};

struct FittedTilt {
    Tilt tilt;
    /// For each analysis, whether the tilted rows return its estimates. They come only part of the
    /// way where the model hardly draws the rows that it would take, or analyses contradict others.
    std::vector<bool> reached;
    /// The weighted sums of the tilted rows are within the noise of those that were measured.
    bool reachedWeights = true;
};

/// `pilot` is a large draw from a model of `records` rows. `weighted` belongs to the moments'
/// survey weights.
FittedTilt fitTilt(Moments moments, const WeightedMeans& weighted, const Records& pilot,
                   double records, const Progress& progress);

} // namespace understudy::analyses
