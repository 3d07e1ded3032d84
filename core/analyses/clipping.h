#pragma once

// Chooses the radius of a clipped sum. Noise grows with the radius and bias falls, so the best one
// cuts only a few units. No noisy count can see so few, and the tail is extrapolated.

#include "core/analyses/unit_sums.h"

namespace understudy::analyses {

/// Units counted by the length of their vector, in bins that grow by √2.
struct Lengths {
    double typical = 1; ///< The length in the middle of the bins.
    std::vector<double> counts;
    double noise = 0;
    /// The longest vectors point one way, as those of costs do. Such a tail is taken to be heavy.
    bool isSkewed = false;
};

/// The lengths in a sample, scaled up to `records` rows.
Lengths lengthsIn(const Sample& sample, double records, const UnitVectors& vectors);
/// Spends `share` on the lengths in the table. They may lie hundreds of times from `typical`.
Lengths measureLengths(UnitSums& sums, double share, double typical, const UnitVectors& vectors);

/// The sum of what clipping cuts off a sample's longest vectors, over the sum of its lengths. It is
/// near 0 where they point every way, and of length 1 where they all point one way.
std::vector<double> directionOfTail(const Sample& sample, const UnitVectors& vectors);

/// The mean direction of the table's longest vectors, whose `lengths` were measured. It spends
/// `share`, or nothing where the noise would hide the answer.
std::optional<std::vector<double>> measureTail(UnitSums& sums, double share, const Lengths& lengths,
                                               const UnitVectors& vectors);

struct Clipping {
    double radius = 1;
    double excess = 0;  ///< The sum of the lengths that are cut off.
    double units = 0;   ///< Those whose vector is not 0.
    double squares = 0; ///< The sum of their squared lengths, once clipped.
};

/// The radius with the least squared error for a sum with this noise at a radius of 1.
/// `alignment` is the share of all length cut off that one entry of the sum is taken to lose.
Clipping chooseClipping(const Lengths& lengths, double noise, double alignment);

/// The same for a sum of the vectors' outer products, whose noise grows with the square of the
/// radius. It keeps at least half of the squares that `widest` does.
Clipping chooseClippingOfSquares(const Lengths& lengths, const Clipping& widest, double noise,
                                 double alignment);

} // namespace understudy::analyses
