#include "core/numeric/neighbours.h"

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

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

/// Puts a point in a query's sorted list of the lowest scores, if it belongs there.
inline void offer(float score, int index, std::span<float> lowest, std::span<int> indices) {
    if (!(score < lowest.back()))
        return;
    std::size_t place = lowest.size() - 1;
    for (; place > 0 && score < lowest[place - 1]; --place) {
        lowest[place] = lowest[place - 1];
        indices[place] = indices[place - 1];
    }
    lowest[place] = score;
    indices[place] = index;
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
        for (std::size_t j = begin; better > 0 && j < end; ++j)
            offer(scores[j], first + static_cast<int>(j), lowest, indices);
    }
}

/// The same for a list of one, where a plain minimum is faster than branches.
UNDERSTUDY_VECTORISED void keepLeast(std::span<const float> scores, int first, float& lowest,
                                     int& index) {
    float least = lowest;
#pragma omp simd reduction(min : least)
    for (std::size_t j = 0; j < scores.size(); ++j)
        least = scores[j] < least ? scores[j] : least;
    if (!(least < lowest))
        return;
    const int count = static_cast<int>(scores.size());
    int place = count - 1;
#pragma omp simd reduction(min : place)
    for (int j = 0; j < count; ++j)
        place = std::min(place, scores[j] == least ? j : count);
    lowest = least;
    index = first + place;
}

/// A tree visits more of the points with each dimension, and a product is cheap for each point.
bool suitsTree(Rows<const float> points) {
    return points.cols() > 0 && points.rows() >= 24 * std::pow(3.0, points.cols()) &&
           std::ranges::all_of(points.values(), [](float value) { return std::isfinite(value); });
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

/// A balanced k-d tree. Node i has the children 2i and 2i + 1, and the leaves follow the last node.
class NeighbourSearch::Tree {
public:
    explicit Tree(Rows<const float> points) : m_width(points.cols()) {
        while (m_leaves * lanes < points.rows())
            m_leaves *= 2;
        m_cuts.resize(m_leaves);
        m_indices.resize(m_leaves * lanes);
        m_values.assign(m_indices.size() * m_width, std::numeric_limits<float>::infinity());
        std::vector<int> order(points.rows());
        std::iota(order.begin(), order.end(), 0);
        grow(1, points, order);
    }

    void search(const float* query, std::span<float> lowest, std::span<int> indices) const {
        struct Visit {
            std::size_t node;
            float bound; ///< No point below the node is nearer than this.
        };
        std::array<Visit, 64> stack;
        stack[0] = {1, 0};
        for (std::size_t depth = 1; depth > 0;) {
            auto [node, bound] = stack[--depth];
            if (!(bound < lowest.back()))
                continue;
            while (node < m_leaves) {
                const float gap = query[m_cuts[node].axis] - m_cuts[node].value;
                node = 2 * node + (gap < 0 ? 0 : 1);
                stack[depth++] = {node ^ 1, std::max(gap * gap, bound)};
            }
            searchLeaf(node - m_leaves, query, lowest, indices);
        }
    }

private:
    struct Cut {
        std::size_t axis = 0;
        float value = 0;
    };

    void grow(std::size_t node, Rows<const float> points, std::span<int> members) {
        if (node >= m_leaves) {
            const std::size_t leaf = node - m_leaves;
            for (std::size_t lane = 0; lane < members.size(); ++lane) {
                m_indices[leaf * lanes + lane] = members[lane];
                for (std::size_t axis = 0; axis < m_width; ++axis)
                    m_values[(leaf * m_width + axis) * lanes + lane] = points(members[lane], axis);
            }
            return;
        }
        Cut& cut = m_cuts[node];
        float widest = 0;
        for (std::size_t axis = 0; axis < m_width; ++axis) {
            const auto [least, most] =
                std::ranges::minmax(members, {}, [&](int i) { return points(i, axis); });
            if (const float extent = points(most, axis) - points(least, axis); extent > widest) {
                widest = extent;
                cut.axis = axis;
            }
        }
        const std::size_t half = members.size() / 2;
        std::nth_element(members.data(), &members[half], members.data() + members.size(),
                         [&](int a, int b) { return points(a, cut.axis) < points(b, cut.axis); });
        cut.value = points(members[half], cut.axis);
        grow(2 * node, points, members.first(half));
        grow(2 * node + 1, points, members.subspan(half));
    }

    void searchLeaf(std::size_t leaf, const float* query, std::span<float> lowest,
                    std::span<int> indices) const {
        float distances[lanes] = {};
        const float* values = &m_values[leaf * m_width * lanes];
        for (std::size_t axis = 0; axis < m_width; ++axis, values += lanes) {
#pragma omp simd
            for (std::size_t lane = 0; lane < lanes; ++lane)
                distances[lane] += (values[lane] - query[axis]) * (values[lane] - query[axis]);
        }
        if (lowest.size() > 1) {
            for (std::size_t lane = 0; lane < lanes; ++lane)
                offer(distances[lane], m_indices[leaf * lanes + lane], lowest, indices);
            return;
        }
        float least = lowest[0];
        int index = indices[0];
        for (std::size_t lane = 0; lane < lanes; ++lane) {
            const int nearer = -static_cast<int>(distances[lane] < least);
            index = (m_indices[leaf * lanes + lane] & nearer) | (index & ~nearer);
            least = std::min(least, distances[lane]);
        }
        lowest[0] = least;
        indices[0] = index;
    }

    std::size_t m_width;
    std::size_t m_leaves = 1;
    std::vector<Cut> m_cuts;
    std::vector<int> m_indices;
    std::vector<float>
        m_values; ///< Leaf by leaf, then axis by axis; infinite where there is no point.
};

float squaredDistance(std::span<const float> a, std::span<const float> b) {
    return sumOfSquaredGaps(a.data(), b.data(), a.size());
}

float squaredLength(std::span<const float> vector) {
    return sumOfSquares(vector.data(), vector.size());
}

NeighbourSearch::NeighbourSearch(Rows<const float> points)
    : m_points(points.rows(), points.cols()), m_centre(points.cols()) {
    std::copy(points.values().begin(), points.values().end(), m_points.data());
    if (suitsTree(points)) {
        m_tree = std::make_shared<const Tree>(points);
        return;
    }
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
    if (m_tree) {
        std::vector<float> lowest;
        for (std::size_t i = 0; i < queries.rows(); ++i) {
            lowest.assign(indices.cols(), std::numeric_limits<float>::infinity());
            m_tree->search(queries.row(i).data(), lowest, indices.row(i));
        }
        return;
    }
    std::vector<float> buffer(std::min(queriesInBlock, queries.rows()) *
                              std::min(pointsInBlock, size()));
    for (std::size_t begin = 0; begin < queries.rows(); begin += queriesInBlock) {
        const std::size_t count = std::min(queriesInBlock, queries.rows() - begin);
        const Matrix block = centred(queries.slice(begin, begin + count), m_centre);
        Matrix lowest(count, indices.cols(), std::numeric_limits<float>::infinity());
        for (std::size_t part = 0; part < m_scores.size(); ++part) {
            const Rows<float> scores(buffer.data(), count, m_scores[part].outputs());
            m_scores[part].apply(block, scores);
            const auto first = static_cast<int>(part * pointsInBlock);
            for (std::size_t i = 0; i < count; ++i) {
                if (indices.cols() == 1)
                    keepLeast(scores.row(i), first, lowest(i), indices(begin + i));
                else
                    keepLowest(scores.row(i), first, lowest.row(i), indices.row(begin + i));
            }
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
