#pragma once

#include "core/numeric/noisy_value.h"

#include <span>
#include <vector>

namespace understudy {

/// Better estimates of the noisy parts of a whole: none is negative, and they roughly add up.
///
/// A part that stands out from its noise is believed. The others are drawn toward what similar
/// parts hold: their neighbours if they are `ordered`, else all the faint ones. So a long empty
/// stretch stays empty, where clipping at 0 would fill it with noise.
std::vector<NoisyValue> denoise(std::span<const NoisyValue> parts, const NoisyValue& whole,
                                bool ordered);

} // namespace understudy
