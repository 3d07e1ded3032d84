#include "core/numeric/shrinkage.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

void addScaled(MatrixD& total, const MatrixD& part, double factor) {
    for (std::size_t i = 0; i < total.values().size(); ++i)
        total.values()[i] += factor * part.values()[i];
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

MatrixD shrinkToward(const NoisyCovariance& measured, const MatrixD& prior) {
    MatrixD difference = measured.values;
    addScaled(difference, prior, -1);
    if (difference.rows() == 1) {
        shrinkToZero(difference.values(), measured.noise);
    } else {
        const Eigensystem system = cleanedEigen(difference, measured.noise);
        MatrixD scaled = system.vectors;
        for (std::size_t i = 0; i < scaled.rows(); ++i) {
            for (double& entry : scaled.row(i))
                entry *= system.values[i];
        }
        difference = product(system.vectors, scaled, Transpose::Yes);
    }
    addScaled(difference, prior, 1);
    return difference;
}

std::vector<MatrixD> shrinkTogether(std::span<const NoisyCovariance> measured,
                                    std::span<const double> weights, const MatrixD& prior) {
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    NoisyCovariance mean{MatrixD(prior.rows(), prior.cols())};
    for (std::size_t g = 0; g < measured.size(); ++g) {
        addScaled(mean.values, measured[g].values, weights[g] / total);
        mean.noise = std::hypot(mean.noise, measured[g].noise * weights[g] / total);
    }
    const MatrixD pooled = shrinkToward(mean, prior);
    if (measured.size() == 1)
        return {pooled};
    std::vector<MatrixD> result;
    for (const NoisyCovariance& one : measured) {
        // Groups differ in size more than in shape, and a trace is measured well.
        const double usual = totalVariance(pooled);
        double gap = totalVariance(one.values) - usual;
        shrinkToZero({&gap, 1}, 2 * one.noise * std::sqrt(static_cast<double>(prior.cols())));
        MatrixD target(prior.rows(), prior.cols());
        addScaled(target, pooled, usual > 0 ? std::clamp(1 + gap / usual, 0.05, 4.0) : 1);
        result.push_back(shrinkToward(one, target));
    }
    return result;
}

void shrinkToZero(std::span<double> values, double noise) {
    const std::size_t runs = std::max<std::size_t>(1, values.size() / 16);
    for (std::size_t r = 0; r < runs; ++r) {
        const std::size_t begin = r * values.size() / runs;
        const auto run = values.subspan(begin, (r + 1) * values.size() / runs - begin);
        const double energy = std::inner_product(run.begin(), run.end(), run.begin(), 0.0);
        const double fromNoise = noise * noise * static_cast<double>(run.size());
        for (double& value : run)
            value *= energy > fromNoise ? 1 - fromNoise / energy : 0;
    }
}

double totalVariance(const MatrixD& covariance) {
    double total = 0;
    for (std::size_t j = 0; j < covariance.cols(); ++j)
        total += covariance(covariance.rows() == 1 ? 0 : j, j);
    return total;
}

} // namespace understudy
