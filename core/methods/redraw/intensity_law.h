#pragma once

// The law of one intensity, as the pixel network gives it: a softmax over bins of its distance from
// the intensity that its neighbours suggest. Bins widen with the distance, the law is even inside
// each, and whatever lies beyond black or white counts as that.

#include "core/numeric/random.h"

namespace understudy::redraw {

constexpr std::size_t intensityBins = 31;

/// Sets `slopes` to the derivative of −log P(intensity) by `scores`, and returns that chance.
float intensityLoss(std::span<const float> scores, int suggested, int intensity,
                    std::span<float> slopes);

/// A temperature below 1 favours the likelier bins.
int drawIntensity(std::span<const float> scores, int suggested, float temperature, Random& random);

} // namespace understudy::redraw
