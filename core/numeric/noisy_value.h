#pragma once

#include <cmath>

namespace understudy {

/// A count and the variance of its error.
struct NoisyValue {
    double count = 0;
    double variance = 0;

    /// The best single estimate from this and an independent one of the same count.
    NoisyValue combined(const NoisyValue& other) const {
        const double sum = variance + other.variance;
        const double trust = sum > 0 ? other.variance / sum : 0.5;
        return {other.count + trust * (count - other.count), trust * variance};
    }
    bool standsOut(double deviations) const { return count > deviations * std::sqrt(variance); }
};

} // namespace understudy
