#include "core/numeric/neighbours.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <limits>

namespace understudy {
namespace {

constexpr std::size_t pointsInBlock = 512;
constexpr std::size_t queriesInBlock = 96;
constexpr std::size_t lanes = 16;

/// Adds up term(i) in a fixed order that vectorises, whatever the alignment of the values.
template <class Term>
inline float laneSum(std::size_t count, Term term) {
    float total = 0;
    std::size_t i = 0;
    if (count >= lanes) {
        float sums[lanes] = {};
        for (; i + lanes <= count; i += lanes) {
            for (std::size_t lane = 0; lane < lanes; ++lane)
                sums[lane] += term(i + lane);
        }
        for (const float sum : sums)
            total += sum;
    }
    for (; i < count; ++i)
        total += term(i);
    return total;
}

UNDERSTUDY_VECTORISED float sumOfSquaredGaps(const float* a, const float* b, std::size_t count) {
    return laneSum(count, [&](std::size_t i) { return (a[i] - b[i]) * (a[i] - b[i]); });
}

UNDERSTUDY_VECTORISED float sumOfSquares(const float* a, std::size_t count) {
    return laneSum(count, [&](std::size_t i) { return a[i] * a[i]; });
}

/// Merges the scores of the points from `first` on into a query's sorted list of the lowest.
UNDERSTUDY_VECTORISED void keepLowest(std::span<const float> scores, int first,
                                      std::span<float> lowest, std::span<int> indices) {
    constexpr std::size_t stretch = 64;
    for (std::size_t begin = 0; begin < scores.size(); begin += stretch) {
        const std::size_t end = std::min(scores.size(), begin + stretch);
        const float bar = lowest.back();
        int better = 0;
        for (std::size_t j = begin; j < end; ++j)
            better += scores[j] < bar ? 1 : 0;
        for (std::size_t j = begin; better > 0 && j < end; ++j) {
            if (!(scores[j] < lowest.back()))
                continue;
            std::size_t place = lowest.size() - 1;
            for (; place > 0 && scores[j] < lowest[place - 1]; --place) {
                lowest[place] = lowest[place - 1];
                indices[place] = indices[place - 1];
            }
            lowest[place] = scores[j];
            indices[place] = first + static_cast<int>(j);
        }
    }
}

Matrix centred(Rows<const float> rows, std::span<const float> centre) {
    Matrix result = Matrix::copyOf(rows);
    if (rows.cols() == 0)
        return {rows.rows(), 0};
    for (std::size_t i = 0; i < result.rows(); ++i) {
        for (std::size_t j = 0; j < centre.size(); ++j)
            result(i, j) -= centre[j];
    }
    return result;
}

} // namespace

float squaredDistance(std::span<const float> a, std::span<const float> b) {
    return sumOfSquaredGaps(a.data(), b.data(), a.size());
}

float squaredLength(std::span<const float> vector) {
    return sumOfSquares(vector.data(), vector.size());
}

NeighbourSearch::NeighbourSearch(Rows<const float> points)
    : m_points(points.rows(), points.cols()), m_centre(points.cols()) {
    std::copy(points.values().begin(), points.values().end(), m_points.data());
    // Points are ranked by ‖p‖² − 2q·p, which loses least precision about their own mean.
    for (std::size_t i = 0; i < size(); ++i) {
        for (std::size_t j = 0; j < points.cols(); ++j)
            m_centre[j] += points(i, j) / static_cast<float>(size());
    }
    for (std::size_t begin = 0; begin < size(); begin += pointsInBlock) {
        const std::size_t end = std::min(size(), begin + pointsInBlock);
        Matrix weights = centred(points.slice(begin, end), m_centre);
        std::vector<float> bias(weights.rows());
        for (std::size_t i = 0; i < bias.size(); ++i)
            bias[i] = squaredLength(weights.row(i));
        for (float& weight : weights.values())
            weight *= -2;
        m_scores.emplace_back(weights, bias);
    }
}

void NeighbourSearch::rank(Rows<const float> queries, Rows<int> indices) const {
    expect(queries.cols() == m_points.cols(), "queries as wide as the points");
    std::fill(indices.values().begin(), indices.values().end(), 0);
    std::vector<float> buffer(std::min(queriesInBlock, queries.rows()) *
                              std::min(pointsInBlock, size()));
    for (std::size_t begin = 0; begin < queries.rows(); begin += queriesInBlock) {
        const std::size_t count = std::min(queriesInBlock, queries.rows() - begin);
        const Matrix block = centred(queries.slice(begin, begin + count), m_centre);
        Matrix lowest(count, indices.cols(), std::numeric_limits<float>::infinity());
        for (std::size_t part = 0; part < m_scores.size(); ++part) {
            const Rows<float> scores(buffer.data(), count, m_scores[part].outputs());
            m_scores[part].apply(block, scores);
            for (std::size_t i = 0; i < count; ++i)
                keepLowest(scores.row(i), static_cast<int>(part * pointsInBlock), lowest.row(i),
                           indices.row(begin + i));
        }
    }
}

void NeighbourSearch::nearest(Rows<const float> queries, std::span<int> indices,
                              std::span<float> squaredDistances) const {
    expect(indices.size() == queries.rows(), "an index for each query");
    if (size() == 0) {
        std::fill(indices.begin(), indices.end(), -1);
        return;
    }
    rank(queries, {indices.data(), indices.size(), 1});
    for (std::size_t i = 0; i < squaredDistances.size(); ++i)
        squaredDistances[i] = squaredDistance(queries.row(i), m_points.row(indices[i]));
}

Neighbours NeighbourSearch::search(Rows<const float> queries, std::size_t k,
                                   const Progress& progress) const {
    k = std::min(k, size());
    Neighbours found{Grid<int>(queries.rows(), k), Matrix(queries.rows(), k)};
    if (k == 0)
        return found;
    parallelRuns(queries.rows(), queriesInBlock, [&](std::size_t begin, std::size_t end, int) {
        progress.checkpoint();
        rank(queries.slice(begin, end), found.indices.view().slice(begin, end));
        std::vector<std::pair<float, int>> ranked(k);
        for (std::size_t i = begin; i < end; ++i) {
            for (std::size_t j = 0; j < k; ++j) {
                const int index = found.indices(i, j);
                ranked[j] = {squaredDistance(queries.row(i), m_points.row(index)), index};
            }
            std::sort(ranked.begin(), ranked.end());
            for (std::size_t j = 0; j < k; ++j)
                std::tie(found.squaredDistances(i, j), found.indices(i, j)) = ranked[j];
        }
    });
    return found;
}

} // namespace understudy
