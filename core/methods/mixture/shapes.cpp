#include "core/methods/mixture/shapes.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {
namespace {

double totalSize(std::span<const Group> groups) {
    double total = 0;
    for (const Group& group : groups)
        total += group.size + 1e-3;
    return total;
}

/// Turns sizes into shares. No class is left with none, so that each can still be asked for.
Gaussians normalised(Gaussians gaussians) {
    double total = 0;
    for (Gaussian& gaussian : gaussians) {
        gaussian.weight += 1e-3;
        total += gaussian.weight;
    }
    for (Gaussian& gaussian : gaussians)
        gaussian.weight /= total;
    return gaussians;
}

/// The class's covariance along its first `width` axes, less that between its clusters.
Covariance withinClusters(const Frame& frame, std::span<const Group> clusters, std::size_t width) {
    Covariance within(frame.form(), std::span(frame.variances).first(width));
    for (const Group& cluster : clusters)
        within.addGram({cluster.centre.data(), 1, width}, -cluster.size / totalSize(clusters));
    return within;
}

/// For each cluster, factors that even out its class's axes halfway. Noise is the same in all
/// directions, and would otherwise drown the narrow ones.
Matrix evenScales(const std::vector<Frame>& frames, const Clusters& clusters, std::size_t width) {
    Matrix scales(0, width);
    std::vector<float> row(width);
    for (std::size_t c = 0; c < frames.size(); ++c) {
        const auto variances = std::span(frames[c].variances).first(width);
        double before = 0;
        double after = 0;
        const double power = 0.25;
        for (const double variance : variances) {
            before += variance;
            after += std::pow(variance, 1 - 2 * power);
        }
        for (std::size_t j = 0; j < width; ++j)
            row[j] = static_cast<float>(std::pow(variances[j], -power) * std::sqrt(before / after));
        for (std::size_t copy = 0; copy < clusters.of(c).size(); ++copy)
            scales.append(row);
    }
    return scales;
}

std::vector<NoisyCovariance> measureScaled(Curator& curator, Allowance allowance,
                                           const Points& members, std::vector<Group> groups,
                                           const Matrix& scales, Covariance::Form form,
                                           Radius radius) {
    const auto scaled =
        curator.derive<float>(scales.cols(), [&](const Block& block, Rows<float> out) {
            const Rows<const float> vectors = block[members.vectors];
            const Rows<const int> clusters = block[members.groups];
            for (std::size_t i = 0; i < block.size(); ++i) {
                for (std::size_t j = 0; clusters(i) >= 0 && j < out.cols(); ++j)
                    out(i, j) = vectors(i, j) * scales(clusters(i), j);
            }
        });
    for (std::size_t g = 0; g < groups.size(); ++g) {
        std::vector<float>& centre = groups[g].centre;
        centre.resize(scales.cols());
        std::ranges::transform(centre, scales.row(g), centre.begin(), std::multiplies<>());
    }
    return measureCovariances(curator, std::move(allowance), form, {scaled, members.groups}, groups,
                              radius);
}

CovarianceRoot unscaledRoot(const Covariance& covariance, double noise, double spread,
                            std::span<const float> scales) {
    const double usual = spread * spread / static_cast<double>(covariance.width());
    CovarianceRoot root(covariance, std::min(0.3 * covariance.eigenvalueNoise(noise), usual / 4));
    root.unscaleAxes(scales);
    return root;
}

} // namespace

Gaussians measureShapes(Curator& curator, MomentBudget budget, const Points& points,
                        const std::vector<Frame>& frames, Clusters clusters, Radius radius) {
    const std::size_t width = clusters.groups.front().centre.size();
    const Points members = assignToClusters(curator, points, clusters);
    for (Group& cluster : clusters.groups)
        cluster.centre.resize(points.vectors.width());
    const double emptyBelow = 3 * budget.means.countNoise();
    recentre(curator, std::move(budget.means), members, clusters.groups, radius);

    // A stated radius is in the units of the data, so those are kept.
    const Matrix scales =
        radius ? Matrix(clusters.groups.size(), width, 1) : evenScales(frames, clusters, width);
    const std::vector<NoisyCovariance> measured =
        measureScaled(curator, std::move(budget.covariances), members, clusters.groups, scales,
                      frames.front().form(), radius);

    Gaussians gaussians;
    for (std::size_t c = 0; c < frames.size(); ++c) {
        const std::span<const Group> own = clusters.of(c);
        const std::size_t first = clusters.starts[c];
        std::vector<double> sizes(own.size());
        std::ranges::transform(own, sizes.begin(), [](const Group& g) { return g.size + 1e-3; });
        Covariance expected = withinClusters(frames[c], own, width);
        expected.scaleAxes(scales.row(first));
        const std::vector<Covariance> covariances =
            shrinkTogether(std::span(measured).subspan(first, own.size()), sizes, expected);
        std::ranges::replace_if(
            sizes,
            [limit = std::min(emptyBelow, std::ranges::max(sizes))](double size) {
                return size < limit;
            },
            0);
        double kept = 0;
        for (const double size : sizes)
            kept += size;
        for (std::size_t g = 0; g < own.size(); ++g) {
            if (sizes[g] > 0)
                gaussians.push_back(frames[c].gaussian(
                    static_cast<int>(c), frames[c].whole.size * sizes[g] / kept, own[g].centre,
                    unscaledRoot(covariances[g], measured[first + g].noise, own[g].spread,
                                 scales.row(first))));
        }
    }
    return normalised(std::move(gaussians));
}

Gaussians expectedShapes(const std::vector<Frame>& frames, const Clusters& clusters) {
    const std::size_t width = clusters.groups.front().centre.size();
    Gaussians gaussians;
    for (std::size_t c = 0; c < frames.size(); ++c) {
        const Frame& frame = frames[c];
        const CovarianceRoot root(withinClusters(frame, clusters.of(c), width),
                                  0.02 * frame.variances[width - 1]);
        for (const Group& cluster : clusters.of(c))
            gaussians.push_back(frame.gaussian(
                static_cast<int>(c), frame.whole.size * cluster.size / totalSize(clusters.of(c)),
                cluster.centre, root));
    }
    return normalised(std::move(gaussians));
}

Gaussians wholeClasses(const std::vector<Frame>& frames) {
    Gaussians gaussians;
    for (const Frame& frame : frames)
        gaussians.push_back(frame.gaussian(static_cast<int>(gaussians.size()), frame.whole.size, {},
                                           CovarianceRoot(frame.form())));
    return normalised(std::move(gaussians));
}

} // namespace understudy::mixture
