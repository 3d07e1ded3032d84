#include "core/evaluate/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace understudy {
namespace {

/// For each sorted value, the share of the sorted others that lie below it. Ties count half.
std::vector<double> sharesBelow(const std::vector<double>& values,
                                const std::vector<double>& others) {
    std::vector<double> shares;
    shares.reserve(values.size());
    std::size_t below = 0;
    std::size_t upTo = 0;
    for (const double value : values) {
        while (below < others.size() && others[below] < value)
            ++below;
        while (upTo < others.size() && others[upTo] <= value)
            ++upTo;
        shares.push_back(0.5 * (below + upTo) / others.size());
    }
    return shares;
}

} // namespace

double Estimate::share() const {
    return std::clamp(value, 0.0, 1.0);
}

double Estimate::low() const {
    return std::clamp(value - reachDown * error, 0.0, 1.0);
}

double Estimate::high() const {
    // A value below zero is chance, and must not shrink the interval to nothing.
    return std::min(share() + z * error, 1.0);
}

Estimate successRate(double successes, std::size_t trials) {
    constexpr double zz = Estimate::z * Estimate::z;
    const auto n = static_cast<double>(trials);
    return {(successes + zz / 2) / (n + zz),
            std::sqrt(successes * (n - successes) / n + zz / 4) / (n + zz)};
}

Estimate excessRate(const Estimate& attack, const Estimate& control) {
    const double room = 1 - control.value;
    return {(attack.value - control.value) / room,
            std::hypot(attack.error / room, control.error * (1 - attack.value) / (room * room))};
}

std::optional<Estimate> areaUnderCurve(std::span<const double> positives,
                                       std::span<const double> negatives) {
    if (positives.empty() || negatives.empty())
        return std::nullopt;
    std::vector<double> high(positives.begin(), positives.end());
    std::vector<double> low(negatives.begin(), negatives.end());
    std::ranges::sort(high);
    std::ranges::sort(low);
    const Estimate area = meanOf(sharesBelow(high, low));
    return Estimate{area.value, std::hypot(area.error, meanOf(sharesBelow(low, high)).error)};
}

double variationByChance(std::span<const double> shares, std::size_t first, std::size_t second) {
    double deviations = 0;
    for (const double share : shares)
        deviations += std::sqrt(std::max(0.0, share * (1 - share)) * (1.0 / first + 1.0 / second));
    // The mean size of a normal error is √(2/π) of its deviation, and the distance is half the sum.
    return 1.5 * std::sqrt(2 / std::numbers::pi) * deviations / 2;
}

Estimate meanOf(std::span<const double> values) {
    const auto n = static_cast<double>(values.size());
    const double mean = std::reduce(values.begin(), values.end()) / n;
    double squares = 0;
    for (const double value : values)
        squares += (value - mean) * (value - mean);
    return {mean, std::sqrt(squares / std::max(n - 1, 1.0) / n)};
}

} // namespace understudy
