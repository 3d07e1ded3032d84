#include "core/methods/redraw/intensity_law.h"

#include "core/base/dispatch.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace understudy::redraw {
namespace {

using ByBin = std::array<float, intensityBins>;

/// The least distance in each bin, and then one beyond the last bin.
constexpr std::array<float, intensityBins + 1> binStarts{
    -255, -203, -163, -131, -105, -83, -65, -50, -38, -28, -20, -14, -9,  -5,  -2,  0,
    1,    3,    6,    10,   15,   21,  29,  39,  51,  66,  84,  106, 132, 164, 204, 256};

/// exp(sharpness · score), up to a common factor. The library's exp() would take as long as the
/// network does, so this raises a short series to the 64th power.
UNDERSTUDY_VECTORISED ByBin binWeights(std::span<const float> scores, float sharpness) {
    const float top = *std::max_element(scores.begin(), scores.end());
    ByBin weights;
    for (std::size_t bin = 0; bin < intensityBins; ++bin) {
        const float x = std::max((scores[bin] - top) * sharpness, -30.0F) / 64;
        float power = 1 + x * (1 + x * (0.5F + x * (1.0F / 6 + x * (1.0F / 24))));
        for (int squaring = 0; squaring < 6; ++squaring)
            power *= power;
        weights[bin] = power;
    }
    return weights;
}

/// The part of each bin's weight that lies on the distances from `low` up to, but without, `high`.
UNDERSTUDY_VECTORISED ByBin weightsBetween(const ByBin& weights, float low, float high) {
    ByBin parts;
    for (std::size_t bin = 0; bin < intensityBins; ++bin) {
        const float overlap = std::min(high, binStarts[bin + 1]) - std::max(low, binStarts[bin]);
        parts[bin] = weights[bin] * std::max(0.0F, overlap) / (binStarts[bin + 1] - binStarts[bin]);
    }
    return parts;
}

} // namespace

float intensityLoss(std::span<const float> scores, int suggested, int intensity,
                    std::span<float> slopes) {
    const ByBin weights = binWeights(scores, 1);
    const auto distance = static_cast<float>(intensity - suggested);
    const ByBin parts = weightsBetween(weights, intensity == 0 ? binStarts.front() : distance,
                                       intensity == 255 ? binStarts.back() : distance + 1);
    const float perWeight = 1 / std::reduce(weights.begin(), weights.end());
    const float perPart = 1 / std::reduce(parts.begin(), parts.end());
    for (std::size_t bin = 0; bin < intensityBins; ++bin)
        slopes[bin] = weights[bin] * perWeight - parts[bin] * perPart;
    return perWeight / perPart;
}

int drawIntensity(std::span<const float> scores, int suggested, float temperature, Random& random) {
    const ByBin weights = binWeights(scores, 1 / temperature);
    float left = static_cast<float>(random.uniform()) * std::reduce(weights.begin(), weights.end());
    std::size_t bin = 0;
    for (; bin + 1 < intensityBins && left >= weights[bin]; ++bin)
        left -= weights[bin];
    const auto width = static_cast<std::size_t>(binStarts[bin + 1] - binStarts[bin]);
    return std::clamp(suggested + static_cast<int>(binStarts[bin]) +
                          static_cast<int>(random.below(width)),
                      0, 255);
}

} // namespace understudy::redraw
