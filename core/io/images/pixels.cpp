#include "core/io/images/pixels.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

SampleRange rangeOf(std::span<const float> samples, bool areReal) {
    const auto [low, high] = extremesOf(samples);
    // Resampling overshoots a little, which must not change the scale.
    constexpr double slack = 1.05;
    if (areReal && low >= -slack && high <= slack)
        return {low < 1 - slack ? -1.0 : 0.0, 1};
    for (const double top : {255.0, 4095.0, 65535.0}) {
        if (low >= (1 - slack) * std::min(high, top) && high <= (areReal ? slack * top : top))
            return {0, top};
    }
    return {low, high};
}

} // namespace

SampleRange extremesOf(std::span<const float> samples) {
    SampleRange range;
    for (const float sample : samples) {
        if (std::isfinite(sample)) {
            range.low = std::min<double>(range.low, sample);
            range.high = std::max<double>(range.high, sample);
        }
    }
    return range;
}

void scaleSamples(std::span<const float> samples, bool areReal, std::span<std::uint8_t> out) {
    scaleSamples(samples, rangeOf(samples, areReal), out);
}

void scaleSamples(std::span<const float> samples, SampleRange range, std::span<std::uint8_t> out) {
    const auto [low, high] = range;
    const double scale = 255 / (high - low);
    for (std::size_t index = 0; index < samples.size(); ++index) {
        const double value = std::isfinite(samples[index]) ? (samples[index] - low) * scale : 0;
        out[index] = static_cast<std::uint8_t>(std::clamp(value + 0.5, 0.0, 255.0));
    }
}

void flattenAlpha(std::span<const std::uint8_t> pixels, int channels, std::span<std::uint8_t> out) {
    std::size_t next = 0;
    for (std::size_t at = 0; at < pixels.size(); at += channels) {
        const int alpha = pixels[at + channels - 1];
        for (int channel = 0; channel < channels - 1; ++channel)
            out[next++] = (pixels[at + channel] * alpha + 255 * (255 - alpha) + 127) / 255;
    }
}

} // namespace understudy
