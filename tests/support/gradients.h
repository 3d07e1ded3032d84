#pragma once

#include "core/privacy/gradients/gradients.h"

#include <algorithm>
#include <array>

namespace understudy::testing {

/// The next noisy sum of a stream in which every record's gradient is (0, 0.75), clipped to 1.
inline double nextConstantSum(GradientStream& stream) {
    const Network network({1, 1});
    const std::array<float, 2> parameters{};
    std::array<float, 2> sum{};
    stream.next({network, parameters, 1, 0, [](const Block&, auto, auto, auto) {},
                 [](auto, auto, Rows<float> deltas) { std::ranges::fill(deltas.values(), 0.75F); }},
                sum);
    return sum[1];
}

} // namespace understudy::testing
