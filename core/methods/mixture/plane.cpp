#include "core/methods/mixture/plane.h"

#include "core/base/phrase.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::mixture {
namespace {

/// Makes two rows orthonormal. One that has no length of its own becomes 0.
void orthonormalise(Matrix& rows) {
    for (std::size_t r = 0; r < 2; ++r) {
        const auto row = rows.row(r);
        const float overlap =
            r == 0 ? 0 : std::inner_product(row.begin(), row.end(), rows.data(), 0.0F);
        double squares = 0;
        for (std::size_t j = 0; j < row.size(); ++j) {
            row[j] -= overlap * rows(0, j);
            squares += std::pow(row[j], 2);
        }
        for (float& value : row)
            value =
                squares > 0 && r < row.size() ? static_cast<float>(value / std::sqrt(squares)) : 0;
    }
}

/// By power iteration on draws, which costs little however wide the Gaussians are.
Matrix widestDirections(const Gaussians& gaussians) {
    Random random(1);
    Matrix directions(2, gaussians.front().mean.size());
    random.fillNormal(directions.values());
    const Matrix points = sampleGroup(gaussians, -1, 2000, random);
    for (int round = 0; round < 20; ++round) {
        const Matrix positions = product(directions, points, Transpose::No, Transpose::Yes);
        directions = product(positions, points);
        orthonormalise(directions);
    }
    return directions;
}

QString describe(const Gaussians& gaussians) {
    const std::optional<double> least = leastSeparation(gaussians);
    if (!least)
        return gaussians.size() == 1 ? phrase("One cluster.") : phrase("One cluster a class.");
    const double rounded = std::round(*least * 10) / 10;
    return rounded >= 2 ? phrase("%1 distinct clusters. The closest two have a separation of %2, "
                                 "where 2 or more means that they hardly touch.",
                                 gaussians.size(), rounded)
                        : phrase("%1 clusters, some of which overlap. The closest two have a "
                                 "separation of %2, where 2 or more means that they hardly touch.",
                                 gaussians.size(), rounded);
}

} // namespace

Plane Plane::of(const Gaussians& gaussians, const Space& space, const Subspace& subspace) {
    std::vector<NamedAxis> named = space.namedAxes();
    if (named.size() != 2 || !subspace.axes.empty())
        return {{{{phrase("Direction of most variation")}, {phrase("Second direction")}}},
                widestDirections(gaussians)};
    for (std::size_t j = 0; j < 2; ++j)
        named[j].offset += named[j].scale * subspace.centre[j];
    return {{named[0], named[1]}, Matrix::adopt({1, 0, 0, 1}, 2)};
}

Matrix Plane::project(Rows<const float> points) const {
    Matrix positions = product(points, directions, Transpose::No, Transpose::Yes);
    for (std::size_t i = 0; i < positions.rows(); ++i) {
        for (std::size_t j = 0; j < 2; ++j)
            positions(i, j) = static_cast<float>(axes[j].offset + axes[j].scale * positions(i, j));
    }
    return positions;
}

ClusterMap Plane::map(const Gaussians& gaussians, const QStringList& classes) const {
    ClusterMap map{axes[0].title, axes[1].title, classes, {}, describe(gaussians)};
    const auto covariance = [&](const Gaussian& gaussian, std::size_t a, std::size_t b) {
        return axes[a].scale * axes[b].scale *
               gaussian.covariance(directions.row(a), directions.row(b));
    };
    for (const Gaussian& gaussian : gaussians) {
        const Matrix centre = project({gaussian.mean.data(), 1, gaussian.mean.size()});
        map.clusters.push_back({static_cast<int>(map.clusters.size()), gaussian.group,
                                gaussian.weight, centre(0, 0), centre(0, 1),
                                covariance(gaussian, 0, 0), covariance(gaussian, 0, 1),
                                covariance(gaussian, 1, 1)});
    }
    return map;
}

} // namespace understudy::mixture
