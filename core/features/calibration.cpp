#include "core/features/calibration.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

/// A steep curve, so that the largest indicator nearly always wins, but never 0, so that weights
/// can give any option any share.
double strength(float indicator) {
    const double bounded = std::min(1.5F, std::max(0.02F, indicator));
    return bounded * bounded * bounded * bounded;
}

/// The counts to aim at: the noisy ones where they differ from `expected` by more than noise would,
/// and elsewhere `expected`, scaled to make up the total.
std::vector<double> blendedCounts(const std::vector<double>& expected,
                                  std::span<const double> noisy, double noise, double total) {
    const auto trust = [&](std::size_t bin) {
        const double gap = std::abs(noisy[bin] - expected[bin]) / noise;
        return std::clamp(gap - 2, 0.0, 1.0);
    };
    double measured = 0;
    double kept = 0;
    for (std::size_t bin = 0; bin < noisy.size(); ++bin) {
        measured += trust(bin) * std::max(0.0, noisy[bin]);
        kept += (1 - trust(bin)) * expected[bin];
    }
    const double factor = kept > 0 ? std::clamp((total - measured) / kept, 1e-3, 2.0) : 0;
    std::vector<double> counts(noisy.size());
    for (std::size_t bin = 0; bin < noisy.size(); ++bin)
        counts[bin] = trust(bin) * std::max(0.0, noisy[bin]) +
                      (1 - trust(bin)) * factor * expected[bin] + 1e-12;
    return counts;
}

} // namespace

std::vector<double> feasibleCounts(std::span<const double> noisy, double total) {
    std::vector<double> counts(noisy.begin(), noisy.end());
    std::ranges::sort(counts, std::greater<>());
    double sum = 0;
    double cut = 0;
    for (std::size_t i = 0; i < counts.size() && (i == 0 || counts[i] > cut); ++i) {
        sum += counts[i];
        cut = (sum - total) / static_cast<double>(i + 1);
    }
    std::ranges::transform(noisy, counts.begin(), [&](double c) { return std::max(0.0, c - cut); });
    return counts;
}

NumberBins::NumberBins(double levels, std::size_t most)
    : m_size(levels <= static_cast<double>(most) ? std::max(1L, std::lround(levels)) : most),
      m_exact(levels <= static_cast<double>(most)) {}

std::size_t NumberBins::of(double position) const {
    if (position <= 0 || position >= 1)
        return position <= 0 ? 0 : m_size - 1;
    const auto last = static_cast<double>(m_size - 1);
    return m_exact ? std::lround(position * last)
                   : 1 + static_cast<std::size_t>(position * (last - 1));
}

double NumberBins::at(std::size_t bin, double part) const {
    const auto last = static_cast<double>(m_size - 1);
    if (m_exact)
        return static_cast<double>(bin) / std::max(1.0, last);
    return std::clamp((static_cast<double>(bin) - 1 + part) / (last - 1), 0.0, 1.0);
}

Matrix fitQuantileMap(std::vector<float> drawn, const NumberBins& bins,
                      std::span<const double> noisy, double noise, double total) {
    std::ranges::sort(drawn);
    const auto draws = static_cast<double>(drawn.size());
    std::vector<std::size_t> starts(bins.size() + 1);
    std::vector<double> expected(bins.size());
    for (const float position : drawn) {
        ++starts[bins.of(position) + 1];
        expected[bins.of(position)] += total / draws;
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const std::vector<double> counts = blendedCounts(expected, noisy, noise, total);
    const double sum = std::accumulate(counts.begin(), counts.end(), 0.0);

    Matrix map(2, quantileKnots);
    std::size_t bin = 0;
    double before = 0;
    for (std::size_t knot = 0; knot < quantileKnots; ++knot) {
        const double share = std::clamp(knot / (quantileKnots - 1.0), 2e-4, 1 - 2e-4);
        for (; bin + 1 < bins.size() && before + counts[bin] <= share * sum; ++bin)
            before += counts[bin];
        const double part = std::clamp((share * sum - before) / counts[bin], 0.0, 0.999999);
        const auto inside = static_cast<double>(starts[bin + 1] - starts[bin]);
        const double position = inside >= 20
                                    ? drawn[starts[bin] + static_cast<std::size_t>(part * inside)]
                                    : bins.at(bin, part);
        map(0, knot) = drawn[static_cast<std::size_t>(share * draws)];
        map(1, knot) = static_cast<float>(std::clamp(position, bins.at(bin, 0), bins.at(bin, 1)));
    }
    return map;
}

double applyQuantileMap(const Matrix& map, double position) {
    const auto inputs = map.row(0);
    const std::size_t above = std::ranges::upper_bound(inputs, position) - inputs.begin();
    if (above == 0 || above == inputs.size())
        return map(1, above == 0 ? 0 : above - 1);
    const double part = (position - inputs[above - 1]) / (inputs[above] - inputs[above - 1]);
    return map(1, above - 1) + part * (map(1, above) - map(1, above - 1));
}

std::vector<float> fitOptionWeights(Rows<const float> drawn, std::span<const double> shares) {
    constexpr int mostRounds = 60;
    MatrixD strengths(drawn.rows(), drawn.cols());
    std::ranges::transform(drawn.values(), strengths.data(), strength);
    std::vector<double> weights(shares.begin(), shares.end());
    for (int round = 0; round < mostRounds; ++round) {
        std::vector<double> got(weights.size());
        for (std::size_t i = 0; i < drawn.rows(); ++i) {
            const auto row = strengths.row(i);
            const double each = 1 / (drawn.rows() * std::inner_product(row.begin(), row.end(),
                                                                       weights.begin(), 0.));
            for (std::size_t option = 0; option < got.size(); ++option)
                got[option] += row[option] * weights[option] * each;
        }
        double error = 0;
        bool eachIsNear = true;
        for (std::size_t option = 0; option < got.size(); ++option) {
            const double gap = std::abs(got[option] - shares[option]);
            error += gap;
            eachIsNear = eachIsNear && gap < 0.1 * shares[option] + 1e-6;
        }
        // This comes before the step, which can overshoot a rare option's share ten thousandfold.
        if (error < 1e-3 && eachIsNear)
            break;
        for (std::size_t option = 0; option < got.size(); ++option) {
            // Steep strengths make plain proportional fitting creep, so it is sped up.
            if (got[option] > 0)
                weights[option] *= std::pow(shares[option] / got[option], 1.6);
        }
        const double largest = std::ranges::max(weights);
        for (double& weight : weights)
            weight /= largest;
    }
    return {weights.begin(), weights.end()};
}

std::size_t pickOption(std::span<const float> indicators, std::span<const float> weights,
                       Random& random) {
    std::size_t chosen = 0;
    double total = 0;
    for (std::size_t option = 0; option < weights.size(); ++option) {
        const double chance = weights[option] * strength(indicators[option]);
        total += chance;
        chosen = random.uniform() * total < chance ? option : chosen;
    }
    return chosen;
}

} // namespace understudy
