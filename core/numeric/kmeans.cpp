#include "core/numeric/kmeans.h"

#include "core/base/error.h"
#include "core/numeric/neighbours.h"

#include <algorithm>

namespace understudy {
namespace {

Matrix spreadCentres(Rows<const float> points, std::span<const double> weights, std::size_t k,
                     Random& random) {
    Matrix centres(0, points.cols());
    std::vector<double> chances(weights.begin(), weights.end());
    while (centres.rows() < k) {
        const auto chosen = points.row(random.pick(chances));
        centres.append(chosen);
        for (std::size_t i = 0; i < points.rows(); ++i) {
            const double chance = weights[i] * squaredDistance(points.row(i), chosen);
            chances[i] = centres.rows() == 1 ? chance : std::min(chances[i], chance);
        }
    }
    return centres;
}

/// Returns whether any point changed its centre.
bool assign(Rows<const float> points, std::span<const double> weights, KMeans& state) {
    const Neighbours found = NeighbourSearch(state.centres).search(points);
    const bool changed = !std::ranges::equal(found.indices.values(), state.assignment);
    state.assignment.assign(found.indices.values().begin(), found.indices.values().end());
    state.weights.assign(state.centres.rows(), 0);
    state.cost = 0;
    for (std::size_t i = 0; i < points.rows(); ++i) {
        state.weights[state.assignment[i]] += weights[i];
        state.cost += weights[i] * found.squaredDistances(i);
    }
    return changed;
}

void moveCentres(Rows<const float> points, std::span<const double> weights, KMeans& state) {
    MatrixD sums(state.centres.rows(), points.cols());
    for (std::size_t i = 0; i < points.rows(); ++i) {
        for (std::size_t j = 0; j < points.cols(); ++j)
            sums(state.assignment[i], j) += weights[i] * points(i, j);
    }
    for (std::size_t c = 0; c < sums.rows(); ++c) {
        for (std::size_t j = 0; state.weights[c] > 0 && j < points.cols(); ++j)
            state.centres(c, j) = static_cast<float>(sums(c, j) / state.weights[c]);
    }
}

} // namespace

KMeans kMeans(Rows<const float> points, std::span<const double> weights, std::size_t k,
              Random& random, int restarts, int iterations) {
    expect(weights.empty() || weights.size() == points.rows(), "a weight for each point");
    const std::vector<double> ones(weights.empty() ? points.rows() : 0, 1.0);
    if (weights.empty())
        weights = ones;
    k = std::min(k, points.rows());
    KMeans best{Matrix(0, points.cols())};
    for (int run = 0; k > 0 && run < std::max(1, restarts); ++run) {
        KMeans state{spreadCentres(points, weights, k, random)};
        for (int step = 0; assign(points, weights, state) && step < iterations; ++step)
            moveCentres(points, weights, state);
        if (run == 0 || state.cost < best.cost)
            best = std::move(state);
    }
    return best;
}

} // namespace understudy
