#include "core/methods/mixture/gaussians.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {
namespace {

/// The share of a draw near a survivor that is fresh, in standard deviations.
constexpr float survivorJitter = 0.3F;

/// The Gaussian with the mean and covariance of both together.
Gaussian joined(const Gaussian& a, const Gaussian& b) {
    Gaussian both{a.group, a.weight + b.weight, a.mean};
    const double share = b.weight / both.weight;
    Matrix gap(1, a.mean.size());
    for (std::size_t j = 0; j < gap.cols(); ++j) {
        gap(0, j) = b.mean[j] - a.mean[j];
        both.mean[j] += static_cast<float>(share * gap(0, j));
    }
    Covariance covariance = a.root.covariance() *= 1 - share;
    covariance.add(b.root.covariance(), share);
    covariance.addGram(gap, share * (1 - share));
    both.root = {covariance, 0};
    return both;
}

struct Pair {
    std::size_t first = 0;
    std::size_t second = 0;
    double separation = HUGE_VAL;
};

Pair closestPair(const Gaussians& gaussians) {
    Pair closest;
    for (std::size_t i = 0; i < gaussians.size(); ++i) {
        for (std::size_t j = i + 1;
             j < gaussians.size() && gaussians[j].group == gaussians[i].group; ++j) {
            const double apart = separation(gaussians[i], gaussians[j]);
            if (apart < closest.separation)
                closest = {i, j, apart};
        }
    }
    return closest;
}

Gaussians joinWithinClass(const Gaussians& pieces) {
    constexpr double touching = 1.9;
    constexpr double distinct = 2.5;
    Gaussians lumps = pieces;
    Pair pair = closestPair(lumps);
    for (; pair.separation < touching; pair = closestPair(lumps)) {
        lumps[pair.first] = joined(lumps[pair.first], lumps[pair.second]);
        lumps.erase(lumps.begin() + static_cast<std::ptrdiff_t>(pair.second));
    }
    return lumps.size() > 1 && pair.separation >= distinct ? lumps : pieces;
}

/// Shares `count` among the Gaussians of a class, and stacks what `draw` gives for each.
Matrix drawFromEach(const Gaussians& gaussians, int group, std::size_t count, Random& random,
                    const std::function<Matrix(const Gaussian&, std::size_t)>& draw) {
    std::vector<double> weights;
    for (const Gaussian& gaussian : gaussians)
        weights.push_back(group < 0 || gaussian.group == group ? gaussian.weight : 0);
    const std::vector<std::size_t> counts = random.apportion(weights, count);
    Matrix rows;
    for (std::size_t c = 0; c < gaussians.size(); ++c) {
        const Matrix part = counts[c] > 0 ? draw(gaussians[c], counts[c]) : Matrix();
        for (std::size_t i = 0; i < part.rows(); ++i)
            rows.append(part.row(i));
    }
    return rows;
}

} // namespace

Matrix Gaussian::place(Rows<const float> draws) const {
    Matrix points = root.apply(draws);
    for (std::size_t i = 0; i < points.rows(); ++i)
        std::ranges::transform(points.row(i), mean, points.row(i).begin(), std::plus<>());
    return points;
}

Matrix Gaussian::sample(std::size_t count, Random& random) const {
    Matrix draws(count, mean.size());
    random.fillNormal(draws.values());
    const float kept = std::sqrt(1 - survivorJitter * survivorJitter);
    for (std::size_t i = 0; i < count && !survivors.empty(); ++i) {
        const auto survivor = survivors.row(random.below(survivors.rows()));
        for (std::size_t j = 0; j < mean.size(); ++j)
            draws(i, j) = kept * survivor[j] + survivorJitter * draws(i, j);
    }
    return place(draws);
}

Matrix sampleGroup(const Gaussians& gaussians, int group, std::size_t count, Random& random) {
    return drawFromEach(
        gaussians, group, count, random,
        [&](const Gaussian& one, std::size_t some) { return one.sample(some, random); });
}

Matrix sampleCodes(const Gaussian& gaussian, const Subspace& subspace, std::size_t count,
                   Random& random) {
    Matrix codes = subspace.restore(gaussian.sample(count, random), random);
    for (std::size_t i = 0; i < count; ++i)
        std::ranges::transform(gaussian.detail, codes.row(i), codes.row(i).begin(), std::plus());
    return codes;
}

Matrix sampleCodes(const Gaussians& gaussians, const Subspace& subspace, int group,
                   std::size_t count, Random& random) {
    return drawFromEach(gaussians, group, count, random,
                        [&](const Gaussian& one, std::size_t some) {
                            return sampleCodes(one, subspace, some, random);
                        });
}

double separation(const Gaussian& a, const Gaussian& b) {
    std::vector<float> line(a.mean.size());
    std::ranges::transform(a.mean, b.mean, line.begin(), std::minus<>());
    const double reach =
        std::sqrt(a.root.covariance(line, line)) + std::sqrt(b.root.covariance(line, line));
    return reach > 0 ? dot(line, line) / reach : 0;
}

std::optional<double> leastSeparation(const Gaussians& gaussians) {
    const Pair pair = closestPair(gaussians);
    return pair.first == pair.second ? std::nullopt : std::optional(pair.separation);
}

Gaussians joinPieces(const Gaussians& gaussians) {
    Gaussians result;
    for (auto begin = gaussians.begin(); begin != gaussians.end();) {
        const auto end = std::find_if(begin, gaussians.end(),
                                      [&](const Gaussian& g) { return g.group != begin->group; });
        std::ranges::move(joinWithinClass({begin, end}), std::back_inserter(result));
        begin = end;
    }
    return result;
}

} // namespace understudy::mixture
