#pragma once

#include "core/base/progress.h"
#include "core/numeric/row_map.h"

#include <memory>

namespace understudy {

/// For each query, a row of its nearest points, nearest first.
struct Neighbours {
    Grid<int> indices;
    Matrix squaredDistances;
};

/// Exact nearest neighbours in Euclidean distance, in bounded memory: by a k-d tree for many points
/// in few dimensions, and otherwise by blocked matrix products.
///
/// A query's answer depends on that query alone, so it may be used on private records. Points whose
/// distances differ by less than single precision can tell may be ranked either way; the distances
/// that are reported are computed directly, so a copy of a point is at exactly 0.
class NeighbourSearch {
public:
    NeighbourSearch() = default;
    explicit NeighbourSearch(Rows<const float> points);

    std::size_t size() const { return m_points.rows(); }
    /// The nearest point of each query, or -1 when there are no points. It runs on the calling
    /// thread, and several threads may call it at once. `squaredDistances` may be empty.
    void nearest(Rows<const float> queries, std::span<int> indices,
                 std::span<float> squaredDistances = {}) const;
    /// The min(k, size()) nearest points of each query, on all cores.
    Neighbours search(Rows<const float> queries, std::size_t k = 1,
                      const Progress& progress = {}) const;

private:
    class Tree;

    void rank(Rows<const float> queries, Rows<int> indices) const;

    Matrix m_points;
    std::shared_ptr<const Tree> m_tree;
    std::vector<float> m_centre;
    std::vector<RowMap> m_scores;
};

/// Over the values of `a`; `b` may be longer.
float squaredDistance(std::span<const float> a, std::span<const float> b);
float squaredLength(std::span<const float> vector);

} // namespace understudy
