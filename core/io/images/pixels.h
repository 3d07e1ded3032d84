#pragma once

#include <cstdint>
#include <span>

namespace understudy {

/// Brings one image's samples to 0..255 by a rule that looks at this image alone. Reals within 0..1
/// or -1..1 are scaled; other samples count as 8, 12 or 16 bits, whichever first holds them; and
/// any other range is stretched. NaN and infinities become 0.
void scaleSamples(std::span<const float> samples, bool areReal, std::span<std::uint8_t> out);

/// Lays pixels of `channels` values, the last of them alpha, over white. `out` gets the others.
void flattenAlpha(std::span<const std::uint8_t> pixels, int channels, std::span<std::uint8_t> out);

} // namespace understudy
