#pragma once

#include <cstdint>
#include <span>

namespace understudy {

/// The samples that become black and white.
struct SampleRange {
    double low = 0;
    double high = 0;
};

/// From the least to the greatest of the finite samples and 0.
SampleRange extremesOf(std::span<const float> samples);

/// Samples beyond the range are clipped. NaN and infinities become 0.
void scaleSamples(std::span<const float> samples, SampleRange range, std::span<std::uint8_t> out);

/// Brings one image's samples to 0..255 by a rule that looks at this image alone. Reals within 0..1
/// or -1..1 are scaled; other samples count as 8, 12 or 16 bits, whichever first holds them; and
/// any other range is stretched.
void scaleSamples(std::span<const float> samples, bool areReal, std::span<std::uint8_t> out);

/// Lays pixels of `channels` values, the last of them alpha, over white. `out` gets the others.
void flattenAlpha(std::span<const std::uint8_t> pixels, int channels, std::span<std::uint8_t> out);

} // namespace understudy
