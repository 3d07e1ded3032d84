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

MatrixD matrixOf(const Eigensystem& system) {
    MatrixD scaled = system.vectors;
    for (std::size_t i = 0; i < scaled.rows(); ++i) {
        for (double& entry : scaled.row(i))
            entry *= system.values[i];
    }
    return product(system.vectors, scaled, Transpose::Yes);
}

/// The falling sequence that is nearest to a matrix's diagonal.
std::vector<double> fallingDiagonal(Rows<const double> matrix) {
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
    std::vector<double> variances = fallingDiagonal(symmetric);
    for (std::size_t j = 0; j < variances.size(); ++j) {
        const double usual = std::max(variances[j], noise / 10);
        variances[j] =
            std::max(usual / 4, std::lerp(usual, symmetric(j, j), trusted(usual * usual, 2)));
    }
    MatrixD tapered = matrixOf(cleanedEigen(symmetric, noise));
    for (std::size_t i = 0; i < variances.size(); ++i) {
        for (std::size_t j = 0; j < variances.size(); ++j)
            tapered(i, j) *= trusted(related * variances[i] * variances[j], 1);
        tapered(i, i) = variances[i];
    }
    return symmetricEigen(tapered);
}

MatrixD shrinkToward(const NoisyCovariance& measured, const MatrixD& prior) {
    MatrixD difference = measured.values;
    addScaled(difference, prior, -1);
    if (difference.rows() == 1) {
        shrinkToZero(difference.values(), measured.noise);
    } else {
        difference = matrixOf(cleanedEigen(difference, measured.noise));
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
