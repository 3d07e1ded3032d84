#include "core/methods/mixture/clustering.h"

#include "core/numeric/kmeans.h"
#include "core/numeric/neighbours.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace understudy::mixture {
namespace {

double totalOf(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

Matrix drawFromOutline(const ClassOutline& outline, std::size_t count, Random& random) {
    Matrix points(count, outline.variances.size());
    random.fillNormal(points.values());
    for (std::size_t j = 0; j < points.cols(); ++j) {
        const auto deviation = static_cast<float>(std::sqrt(outline.variances[j]));
        for (std::size_t i = 0; i < count; ++i)
            points(i, j) *= deviation;
    }
    return points;
}

/// Gives the next class the k-means centres of points that stand for it.
void appendCentres(Clusters& clusters, const ClassOutline& outline, const Matrix& points,
                   std::span<const double> weights, int restarts, Random& random) {
    const KMeans found = kMeans(points, weights, outline.clusters, random, restarts, 12);
    const double spread = std::sqrt(totalOf(outline.variances));
    for (std::size_t c = 0; c < found.centres.rows(); ++c) {
        const auto centre = found.centres.row(c);
        clusters.groups.push_back({{centre.begin(), centre.end()},
                                   outline.size * found.weights[c] / totalOf(found.weights),
                                   spread});
    }
    clusters.starts.push_back(clusters.groups.size());
}

Clusters freeStart(const std::vector<ClassOutline>& classes, Random& random) {
    Clusters clusters{{}, {0}};
    for (const ClassOutline& outline : classes) {
        const Matrix points = drawFromOutline(outline, 64 * outline.clusters, random);
        appendCentres(clusters, outline, points, {}, 1, random);
    }
    return clusters;
}

/// For each record, its side of each of `depth` random hyperplanes of its class, one in each bit.
PerRecord<int> hashPoints(Curator& curator, const Points& points,
                          const std::vector<ClassOutline>& classes, std::size_t depth) {
    // A hyperplane lies halfway between two draws from the class's outline. So it cuts across the
    // directions in which the class varies, and not always through the middle.
    std::vector<Matrix> pairs;
    pairs.reserve(classes.size());
    for (const ClassOutline& outline : classes) {
        Matrix& ends = pairs.emplace_back(drawFromOutline(outline, 2 * depth, curator.random()));
        for (float& value : ends.values())
            value *= 0.7F;
    }
    return curator.derive<int>(1, [&](const Block& block, Rows<int> hashes) {
        const Rows<const float> vectors = block[points.vectors];
        const Rows<const int> labels = block[points.groups];
        for (std::size_t i = 0; i < block.size(); ++i) {
            for (std::size_t bit = 0; labels(i) >= 0 && bit < depth; ++bit) {
                const Matrix& ends = pairs[labels(i)];
                if (squaredDistance(ends.row(2 * bit), vectors.row(i)) <
                    squaredDistance(ends.row(2 * bit + 1), vectors.row(i)))
                    hashes(i) |= 1 << bit;
            }
        }
    });
}

/// Binary trees over the bits of a hash. The first nodes are the roots, one for each class.
struct Forest {
    struct Node {
        int group = 0;
        double size = 0;
        int children = -1; ///< The first of two.
    };
    std::vector<Node> nodes;

    int leafOf(int group, int hash) const {
        int node = group;
        for (; node >= 0 && nodes[node].children >= 0; hash >>= 1)
            node = nodes[node].children + (hash & 1);
        return node;
    }
};

/// Splits, level by level, each leaf whose noisy count is at least its class's `splitFrom`.
Forest growForest(Curator& curator, Allowance& allowance, const Points& points,
                  const PerRecord<int>& hashes, const std::vector<ClassOutline>& classes,
                  const std::vector<double>& splitFrom, std::size_t depth) {
    Forest forest;
    for (std::size_t c = 0; c < classes.size(); ++c)
        forest.nodes.push_back({static_cast<int>(c), classes[c].size});
    std::size_t levelStart = 0;
    for (std::size_t level = 0; level < depth; ++level) {
        const std::size_t levelEnd = forest.nodes.size();
        for (std::size_t n = levelStart; n < levelEnd; ++n) {
            const Forest::Node node = forest.nodes[n];
            if (level > 0 && node.size < splitFrom[node.group])
                continue;
            forest.nodes[n].children = static_cast<int>(forest.nodes.size());
            forest.nodes.insert(forest.nodes.end(), 2, {node.group});
        }
        if (forest.nodes.size() == levelEnd)
            break;
        levelStart = levelEnd;
        const NoisyCounts counts = curator.counts(
            allowance.take(0.15 / static_cast<double>(depth)), forest.nodes.size() - levelStart,
            [&](const Block& block, std::span<int> cells) {
                const Rows<const int> labels = block[points.groups];
                const Rows<const int> bits = block[hashes];
                for (std::size_t i = 0; i < block.size(); ++i)
                    cells[i] = forest.leafOf(labels(i), bits(i)) - static_cast<int>(levelStart);
            });
        for (std::size_t n = levelStart; n < forest.nodes.size(); ++n)
            forest.nodes[n].size = counts.values[n - levelStart];
    }
    return forest;
}

/// Chang and Kamath's method: the noisy means of a tree's leaves stand in for the points.
Clusters treeStart(Curator& curator, Allowance allowance, const Points& points,
                   const std::vector<ClassOutline>& classes, Radius radius) {
    const std::size_t width = classes.front().variances.size();
    const double blur = allowance.countNoise() * std::sqrt(static_cast<double>(width));
    const std::size_t most = std::ranges::max(classes, {}, &ClassOutline::clusters).clusters;
    const std::size_t depth = std::bit_width(most) + 7;
    std::vector<double> splitFrom;
    splitFrom.reserve(classes.size());
    for (const ClassOutline& outline : classes) {
        const double share = outline.size / static_cast<double>(outline.clusters);
        splitFrom.push_back(std::max({std::min(8 * blur, share), share / 4, 2.0,
                                      3 * allowance.countNoise() * std::sqrt(depth / 0.15)}));
    }
    const PerRecord<int> hashes = hashPoints(curator, points, classes, depth);
    const Forest forest = growForest(curator, allowance, points, hashes, classes, splitFrom, depth);

    std::vector<Group> leaves;
    std::vector<int> leafNumbers;
    std::vector<std::vector<std::size_t>> leavesOfClass(classes.size());
    for (const Forest::Node& node : forest.nodes) {
        leafNumbers.push_back(static_cast<int>(leaves.size()));
        if (node.children >= 0)
            continue;
        leavesOfClass[node.group].push_back(leaves.size());
        leaves.push_back({std::vector<float>(width), node.size,
                          std::sqrt(totalOf(classes[node.group].variances))});
    }
    const auto members = curator.derive<int>(1, [&](const Block& block, Rows<int> out) {
        const Rows<const int> labels = block[points.groups];
        const Rows<const int> bits = block[hashes];
        for (std::size_t i = 0; i < block.size(); ++i)
            out(i) = labels(i) < 0 ? -1 : leafNumbers[forest.leafOf(labels(i), bits(i))];
    });
    recentre(curator, std::move(allowance), {points.vectors, members}, leaves, radius);

    Clusters clusters{{}, {0}};
    for (std::size_t c = 0; c < classes.size(); ++c) {
        Matrix coreset;
        std::vector<double> weights;
        for (const std::size_t leaf : leavesOfClass[c]) {
            coreset.append(leaves[leaf].centre);
            weights.push_back(std::max(1e-3, leaves[leaf].size - 2 * blur));
        }
        appendCentres(clusters, classes[c], coreset, weights, 5, curator.random());
    }
    return clusters;
}

/// Brings each class to its number of clusters. One that is missing or nearly empty takes over
/// half of the cluster with the largest squared error.
Clusters refilled(const Clusters& clusters, const std::vector<ClassOutline>& classes,
                  Random& random) {
    Clusters result{{}, {0}};
    for (std::size_t c = 0; c < classes.size(); ++c) {
        const ClassOutline& outline = classes[c];
        const double least = std::ranges::max(clusters.of(c), {}, &Group::size).size / 20;
        std::vector<Group> kept;
        std::ranges::copy_if(clusters.of(c), std::back_inserter(kept),
                             [&](const Group& group) { return group.size >= least; });
        while (kept.size() < outline.clusters) {
            Group& worst = *std::ranges::max_element(
                kept, {}, [](const Group& g) { return g.size * g.spread * g.spread; });
            worst.size /= 2;
            Group twin = worst;
            const Matrix step = drawFromOutline(outline, 1, random);
            const auto length =
                static_cast<float>(0.2 * worst.spread / std::sqrt(totalOf(outline.variances)));
            for (std::size_t j = 0; j < step.cols(); ++j) {
                worst.centre[j] += length * step(0, j);
                twin.centre[j] -= length * step(0, j);
            }
            kept.push_back(std::move(twin));
        }
        std::ranges::move(kept, std::back_inserter(result.groups));
        result.starts.push_back(result.groups.size());
    }
    return result;
}

} // namespace

Clusters privateKMeans(Curator& curator, Allowance allowance, const Points& points,
                       const std::vector<ClassOutline>& classes, const ClusteringSteps& steps) {
    // The tree costs as much as two of Lloyd's steps.
    Clusters clusters = steps.tree ? treeStart(curator, allowance.take(2.0 / (2 + steps.lloyd)),
                                               points, classes, steps.radius)
                                   : freeStart(classes, curator.random());
    for (int left = steps.lloyd;; --left) {
        if (steps.show)
            steps.show(clusters);
        if (left == 0)
            return clusters;
        clusters = refilled(clusters, classes, curator.random());
        recentre(curator, allowance.take(1.0 / left), assignToClusters(curator, points, clusters),
                 clusters.groups, steps.radius);
    }
}

Points assignToClusters(Curator& curator, const Points& points, const Clusters& clusters) {
    const auto nearest = [&](int group, std::span<const float> vector) {
        std::size_t best = clusters.starts[group];
        float least = HUGE_VALF;
        for (std::size_t c = best; c < clusters.starts[group + 1]; ++c) {
            const float distance = squaredDistance(clusters.groups[c].centre, vector);
            best = distance < least ? c : best;
            least = std::min(least, distance);
        }
        return static_cast<int>(best);
    };
    return {points.vectors, curator.derive<int>(1, [&](const Block& block, Rows<int> out) {
                const Rows<const float> vectors = block[points.vectors];
                const Rows<const int> labels = block[points.groups];
                for (std::size_t i = 0; i < block.size(); ++i)
                    out(i) = labels(i) < 0 ? -1 : nearest(labels(i), vectors.row(i));
            })};
}

} // namespace understudy::mixture
