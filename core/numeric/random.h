#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace understudy {

/// A fast generator (xoshiro256++) for choices that need not be secret: starting centres, samples
/// from a model, shuffles. It gives the same values on every platform. Privacy noise never comes
/// from here; see core/privacy/noise.h.
class Random {
public:
    explicit Random(std::uint64_t seed);
    /// Seeded by the operating system.
    static Random fresh();

    std::uint64_t next() {
        const auto rotate = [](std::uint64_t x, int k) { return (x << k) | (x >> (64 - k)); };
        const std::uint64_t result = rotate(m_state[0] + m_state[3], 23) + m_state[0];
        const std::uint64_t shifted = m_state[1] << 17;
        m_state[2] ^= m_state[0];
        m_state[3] ^= m_state[1];
        m_state[1] ^= m_state[2];
        m_state[0] ^= m_state[3];
        m_state[2] ^= shifted;
        m_state[3] = rotate(m_state[3], 45);
        return result;
    }
    /// In [0, 1).
    double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
    double uniform(double low, double high) { return low + (high - low) * uniform(); }
    /// In [0, bound), for a positive bound below 2⁵³.
    std::size_t below(std::size_t bound) {
        return static_cast<std::size_t>(uniform() * static_cast<double>(bound));
    }
    double normal();
    void fillNormal(std::span<float> values);
    /// An index drawn in proportion to its weight; uniformly when no weight is positive.
    std::size_t pick(std::span<const double> weights);
    /// Shares out `total` in proportion to the weights (evenly when none is positive). Each count
    /// is its exact share rounded up or down, and is right on average.
    std::vector<std::size_t> apportion(std::span<const double> weights, std::size_t total);
    /// An independent generator, for example for one task of a parallel loop.
    Random fork() { return Random(next()); }

    template <class Range>
    void shuffle(Range&& range) {
        for (std::size_t i = range.size(); i > 1; --i)
            std::swap(range[i - 1], range[below(i)]);
    }
    /// The numbers below `count` in random order.
    std::vector<std::size_t> permutation(std::size_t count);

private:
    std::uint64_t m_state[4]{};
    double m_spareNormal = 0;
    bool m_hasSpareNormal = false;
};

} // namespace understudy
