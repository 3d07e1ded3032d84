#include "core/numeric/shrinkage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

/// The isotonic regression of a matrix's diagonal: the nearest falling sequence, by pooling
/// adjacent violators.
std::vector<double> isotonicRegression(Rows<const double> matrix) {
    struct Stretch {
        double sum = 0;
        std::size_t length = 0;

        double mean() const { return sum / static_cast<double>(length); }
    };
    std::vector<Stretch> stretches;
    for (std::size_t j = 0; j < matrix.rows(); ++j) {
        Stretch last{matrix(j, j), 1};
        for (; !stretches.empty() && stretches.back().mean() < last.mean(); stretches.pop_back())
            last = {last.sum + stretches.back().sum, last.length + stretches.back().length};
        stretches.push_back(last);
    }
    std::vector<double> values;
    for (const Stretch& stretch : stretches)
        values.insert(values.end(), stretch.length, stretch.mean());
    return values;
}

} // namespace

Eigensystem cleanedEigen(Rows<const double> symmetric, double noise) {
    Eigensystem system = symmetricEigen(symmetric);
    const std::vector<double> noisy = system.values;
    const double variance = noise * noise;
    constexpr std::size_t enoughForADensity = 8;
    for (double& value : system.values) {
        if (noisy.size() < enoughForADensity) {
            // Pure noise has eigenvalues up to 2σ√d.
            const double excess = value * value - 4 * variance * static_cast<double>(noisy.size());
            value = std::copysign(std::sqrt(std::max(0.0, excess)), value);
        } else if (variance > 0) {
            // Each pair of eigenvalues repels by σ²/gap, and the mixing of their eigenvectors costs
            // as much again. Gaps below the noise are smoothed over.
            double repulsion = 0;
            for (const double other : noisy)
                repulsion += (value - other) / ((value - other) * (value - other) + 2 * variance);
            value -= 2 * variance * repulsion;
        }
    }
    return system;
}

Eigensystem taperedEigen(Rows<const double> symmetric, double noise) {
    // The square of the correlation that two values are taken to be able to have.
    constexpr double related = 0.3;
    const auto trusted = [noise](double signal, double times) {
        return signal > 0 ? signal / (signal + times * noise * noise) : 0;
    };
    std::vector<double> variances = isotonicRegression(symmetric);
    for (std::size_t j = 0; j < variances.size(); ++j) {
        const double usual = std::max(variances[j], noise / 10);
        variances[j] =
            std::max(usual / 4, std::lerp(usual, symmetric(j, j), trusted(usual * usual, 2)));
    }
    MatrixD tapered = cleanedEigen(symmetric, noise).matrix();
    for (std::size_t i = 0; i < variances.size(); ++i) {
        for (std::size_t j = 0; j < variances.size(); ++j)
            tapered(i, j) *= trusted(related * variances[i] * variances[j], 1);
        tapered(i, i) = variances[i];
    }
    return symmetricEigen(tapered);
}

Covariance shrinkToward(const NoisyCovariance& measured, const Covariance& prior) {
    Covariance difference = measured.values;
    difference.add(prior, -1);
    if (difference.form() == Covariance::Form::Diagonal)
        shrinkToZero(difference.entries().values(), measured.noise);
    else
        difference = Covariance(cleanedEigen(difference.entries(), measured.noise).matrix());
    difference.add(prior);
    return difference;
}

std::vector<Covariance> shrinkTogether(std::span<const NoisyCovariance> measured,
                                       std::span<const double> weights, const Covariance& prior) {
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    NoisyCovariance mean{{prior.form(), std::vector<double>(prior.width())}};
    for (std::size_t g = 0; g < measured.size(); ++g) {
        mean.values.add(measured[g].values, weights[g] / total);
        mean.noise = std::hypot(mean.noise, measured[g].noise * weights[g] / total);
    }
    const Covariance pooled = shrinkToward(mean, prior);
    if (measured.size() == 1)
        return {pooled};
    std::vector<Covariance> result;
    for (const NoisyCovariance& one : measured) {
        // Groups differ in size more than in shape, and a trace is measured well.
        const double usual = pooled.trace();
        double gap = one.values.trace() - usual;
        shrinkToZero({&gap, 1}, 2 * one.noise * std::sqrt(static_cast<double>(prior.width())));
        Covariance target = pooled;
        target *= usual > 0 ? std::clamp(1 + gap / usual, 0.05, 4.0) : 1;
        result.push_back(shrinkToward(one, target));
    }
    return result;
}

void shrinkToZero(std::span<double> values, double noise) {
    const std::size_t runs = std::max<std::size_t>(1, values.size() / 16);
    for (std::size_t r = 0; r < runs; ++r) {
        const std::size_t begin = r * values.size() / runs;
        const auto run = values.subspan(begin, (r + 1) * values.size() / runs - begin);
        const double energy = dot(run, run);
        const double fromNoise = noise * noise * static_cast<double>(run.size());
        for (double& value : run)
            value *= energy > fromNoise ? 1 - fromNoise / energy : 0;
    }
}

} // namespace understudy
