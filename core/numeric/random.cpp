#include "core/numeric/random.h"

#include <QRandomGenerator>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

double positiveSum(std::span<const double> weights) {
    double sum = 0;
    for (const double weight : weights)
        sum += weight > 0 ? weight : 0;
    return sum;
}

} // namespace

Random::Random(std::uint64_t seed) {
    // SplitMix64, so that nearby seeds give unrelated states.
    for (std::uint64_t& word : m_state) {
        std::uint64_t z = seed += 0x9e3779b97f4a7c15;
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
        z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
        word = z ^ (z >> 31);
    }
}

Random Random::fresh() {
    return Random(QRandomGenerator::system()->generate64());
}

double Random::normal() {
    if (std::exchange(m_hasSpareNormal, false))
        return m_spareNormal;
    // Marsaglia's polar method.
    for (;;) {
        const double x = uniform(-1, 1);
        const double y = uniform(-1, 1);
        const double square = x * x + y * y;
        if (square > 0 && square < 1) {
            const double scale = std::sqrt(-2 * std::log(square) / square);
            m_spareNormal = y * scale;
            m_hasSpareNormal = true;
            return x * scale;
        }
    }
}

void Random::fillNormal(std::span<float> values) {
    for (float& value : values)
        value = static_cast<float>(normal());
}

std::size_t Random::pick(std::span<const double> weights) {
    const double sum = positiveSum(weights);
    if (sum <= 0)
        return below(weights.size());
    double left = uniform() * sum;
    std::size_t chosen = 0;
    for (std::size_t i = 0; i < weights.size() && left >= 0; ++i) {
        if (weights[i] > 0) {
            chosen = i;
            left -= weights[i];
        }
    }
    return chosen;
}

std::vector<std::size_t> Random::apportion(std::span<const double> weights, std::size_t total) {
    // Systematic sampling: marks one unit apart, from a random offset, along the running sum.
    const double sum = positiveSum(weights);
    const double whole = sum > 0 ? sum : static_cast<double>(weights.size());
    const double offset = uniform();
    std::vector<std::size_t> counts(weights.size());
    double running = 0;
    std::size_t given = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        running += sum <= 0 ? 1 : weights[i] > 0 ? weights[i] : 0;
        const double marks = running / whole * static_cast<double>(total) + offset;
        counts[i] = std::min(total, static_cast<std::size_t>(marks)) - given;
        given += counts[i];
    }
    return counts;
}

std::vector<std::size_t> Random::permutation(std::size_t count) {
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    shuffle(order);
    return order;
}

} // namespace understudy
