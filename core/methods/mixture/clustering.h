#pragma once

#include "core/encoders/private_moments.h"

namespace understudy::mixture {

/// What clustering starts from in one class, whose points are centred on 0.
struct ClassOutline {
    double size = 0;
    /// Of the leading coordinates, which are the ones that are clustered. All classes have as many.
    std::vector<double> variances;
    std::size_t clusters = 1;
};

/// The clusters of all classes, in the order of the classes. Each class has at least one.
struct Clusters {
    std::vector<Group> groups;
    std::vector<std::size_t> starts; ///< Where each class's groups start, and then their number.

    std::span<const Group> of(std::size_t c) const {
        return std::span(groups).subspan(starts[c], starts[c + 1] - starts[c]);
    }
};

struct ClusteringSteps {
    bool tree = true; ///< Without it, the start is drawn from the classes' outlines for free.
    int lloyd = 0;
    Radius radius;
    std::function<void(const Clusters&)> show; ///< Sees the clusters after each step, if it is set.
};

/// Private k-means in every class at once. The points' groups are their classes.
Clusters privateKMeans(Curator& curator, Allowance allowance, const Points& points,
                       const std::vector<ClassOutline>& classes, const ClusteringSteps& steps);

/// The same vectors, grouped by the nearest cluster of their class.
Points assignToClusters(Curator& curator, const Points& points, const Clusters& clusters);

} // namespace understudy::mixture
