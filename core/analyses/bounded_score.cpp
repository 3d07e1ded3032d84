#include "core/analyses/bounded_score.h"

#include <array>
#include <numbers>

namespace understudy::analyses {
namespace {

using Point = std::array<double, Likelihood::mostParameters>;

/// Calls visit(cell, z, weight, reach) for each cell of these rows. `z` holds its whitened
/// predictors, and `reach` is how long its score could be before it is weighted down.
template <class Visit>
void forEachWhitened(const BoundedScore& bounded, Rows<const float> rows, const Visit& visit) {
    const Likelihood& likelihood = bounded.likelihood;
    const std::size_t first = likelihood.intervals();
    const std::size_t size = likelihood.size();
    Point shared;
    Point z;
    for (std::size_t i = 0; i < rows.rows(); ++i) {
        const std::span<const float> row = rows.row(i);
        for (std::size_t a = 0; a < size; ++a) {
            double sum = 0;
            for (std::size_t b = first; b <= a; ++b)
                sum += bounded.whitening(a, b) * row[PredictorSlots + b - first];
            shared[a] = sum;
        }
        likelihood.forEachCell(row, bounded.theta, [&](const Likelihood::Cell& cell) {
            double square = 0;
            for (std::size_t a = 0; a < size; ++a) {
                z[a] = shared[a] + (first > 0 ? bounded.whitening(a, cell.interval) : 0);
                const double stressed = a < first ? z[a] * BoundedScore::intervalEmphasis : z[a];
                square += stressed * stressed;
            }
            // A Cox cell's mean depends on when the record ended, so it must not set the weight.
            const double residual =
                likelihood.isLinear()                  ? bounded.residual
                : likelihood.family == Family::Logit   ? std::max(cell.mean, 1 - cell.mean)
                : likelihood.family == Family::Poisson ? std::max(1.0, 1.5 * std::sqrt(cell.mean))
                                                       : 1;
            const double reach = row[WeightSlot] * residual * std::sqrt(square);
            const double kept = reach > bounded.radius ? bounded.radius / reach : 1;
            visit(cell, std::span<const double>(z.data(), size), row[WeightSlot] * kept, reach);
        });
    }
}

void addPackedSquare(std::span<const double> z, double factor, std::span<double> packed) {
    double* out = packed.data();
    for (std::size_t a = 0; a < z.size(); ++a) {
        const double scaled = factor * z[a] * std::numbers::sqrt2;
        for (std::size_t b = 0; b < a; ++b)
            *out++ += scaled * z[b];
        *out++ += factor * z[a] * z[a];
    }
}

void fillScore(const BoundedScore& bounded, Rows<const float> rows, std::span<double> score) {
    forEachWhitened(bounded, rows, [&](const auto& cell, auto z, double weight, double) {
        for (std::size_t a = 0; a < z.size(); ++a)
            score[a] += weight * cell.residual() * z[a];
    });
    for (std::size_t a = 0; a < bounded.likelihood.intervals(); ++a)
        score[a] *= BoundedScore::intervalEmphasis;
}

std::size_t packedSize(std::size_t size) {
    return size * (size + 1) / 2;
}

} // namespace

UnitVectors BoundedScore::scores() const {
    return {likelihood.size(),
            [this](Rows<const float> rows, std::span<double> out) { fillScore(*this, rows, out); }};
}

UnitVectors BoundedScore::information() const {
    return {packedSize(likelihood.size()), [this](Rows<const float> rows, std::span<double> out) {
                forEachWhitened(*this, rows, [&](const auto& cell, auto z, double weight, double) {
                    addPackedSquare(z, weight * cell.variance, out);
                });
            }};
}

UnitVectors BoundedScore::scoreSquares() const {
    return {packedSize(likelihood.size()), [this](Rows<const float> rows, std::span<double> out) {
                Point zeros{};
                const std::span<double> score(zeros.data(), likelihood.size());
                fillScore(*this, rows, score);
                addPackedSquare(score, 1, out);
            }};
}

double BoundedScore::medianReach(const Sample& sample) const {
    std::vector<std::pair<double, double>> cells;
    double total = 0;
    forEachWhitened(*this, sample.rows, [&](const auto& cell, auto, double, double reach) {
        cells.emplace_back(reach, cell.variance);
        total += cell.variance;
    });
    std::ranges::sort(cells);
    double below = 0;
    for (const auto& [reach, variance] : cells) {
        below += variance;
        if (below >= total / 2)
            return reach;
    }
    return 0;
}

MatrixD unpackSymmetric(std::span<const double> packed, std::size_t size) {
    MatrixD matrix(size, size);
    const double* next = packed.data();
    for (std::size_t a = 0; a < size; ++a) {
        for (std::size_t b = 0; b < a; ++b)
            matrix(a, b) = matrix(b, a) = *next++ / std::numbers::sqrt2;
        matrix(a, a) = *next++;
    }
    return matrix;
}

} // namespace understudy::analyses
