#pragma once

#include "core/numeric/matrix.h"
#include "core/numeric/random.h"

namespace understudy {

struct KMeans {
    Matrix centres;
    std::vector<int> assignment; ///< The centre of each point.
    std::vector<double> weights; ///< The total weight of each centre's points.
    double cost = 0;             ///< The weighted sum of squared distances.
};

/// Ordinary k-means, which is not private: the best of `restarts` runs of Lloyd's algorithm from
/// k-means++ starts. `weights` is empty or has a value of at least 0 for each point. There are
/// min(k, points) centres.
KMeans kMeans(Rows<const float> points, std::span<const double> weights, std::size_t k,
              Random& random, int restarts = 3, int iterations = 30);

} // namespace understudy
