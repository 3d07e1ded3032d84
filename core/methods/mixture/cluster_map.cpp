#include "core/methods/mixture/cluster_map.h"

#include "core/base/phrase.h"

#include <cmath>

namespace understudy::mixture {
namespace {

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

Plane planeOf(const Gaussians& gaussians, const FittedSpace& space, const Subspace& subspace) {
    std::vector<NamedAxis> named = space.namedAxes();
    Random random(1);
    if (named.size() != 2 || !subspace.axes.empty())
        return Plane::ofPrincipalAxes(sampleGroup(gaussians, -1, 2000, random));
    for (std::size_t j = 0; j < 2; ++j)
        named[j].offset += named[j].scale * subspace.centre[j];
    return Plane::ofOwnAxes(named[0], named[1]);
}

ClusterMap clusterMap(const Gaussians& gaussians, const Plane& plane, const QStringList& classes) {
    const auto& axes = plane.axes;
    ClusterMap map{axes[0].title, axes[1].title, classes, {}, describe(gaussians)};
    const auto covariance = [&](const Gaussian& gaussian, std::size_t a, std::size_t b) {
        return axes[a].scale * axes[b].scale *
               gaussian.root.covariance(plane.directions.row(a), plane.directions.row(b));
    };
    for (const Gaussian& gaussian : gaussians) {
        const Matrix centre = plane.project({gaussian.mean.data(), 1, gaussian.mean.size()});
        map.clusters.push_back({static_cast<int>(map.clusters.size()), gaussian.group,
                                gaussian.weight, centre(0, 0), centre(0, 1),
                                covariance(gaussian, 0, 0), covariance(gaussian, 0, 1),
                                covariance(gaussian, 1, 1)});
    }
    return map;
}

} // namespace understudy::mixture
