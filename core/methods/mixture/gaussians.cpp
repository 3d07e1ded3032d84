#include "core/methods/mixture/gaussians.h"

#include "core/numeric/linalg.h"

#include <algorithm>
#include <cmath>

namespace understudy::mixture {
namespace {

/// The share of a draw near a survivor that is fresh, in standard deviations.
constexpr float survivorJitter = 0.3F;

double dot(std::span<const float> a, std::span<const float> b) {
    double sum = 0;
    for (std::size_t j = 0; j < a.size(); ++j)
        sum += static_cast<double>(a[j]) * b[j];
    return sum;
}

/// The Gaussian with the mean and covariance of both together.
Gaussian joined(const Gaussian& a, const Gaussian& b) {
    Gaussian both{a.group, a.weight + b.weight, a.mean};
    const std::size_t width = a.mean.size();
    const double share = b.weight / both.weight;
    MatrixD parts(0, width);
    std::vector<double> row(width);
    for (const Gaussian* one : {&a, &b}) {
        for (std::size_t i = 0; i < one->factor.rows(); ++i) {
            for (std::size_t j = 0; j < width; ++j)
                row[j] = one->factor(i, j) * std::sqrt(one->weight / both.weight);
            parts.append(row);
        }
    }
    for (std::size_t j = 0; j < width; ++j) {
        row[j] = (b.mean[j] - a.mean[j]) * std::sqrt(share * (1 - share));
        both.mean[j] += static_cast<float>(share * (b.mean[j] - a.mean[j]));
    }
    parts.append(row);
    if (a.factor.rows() > 1) {
        both.factor = factorOf(product(parts, parts, Transpose::Yes), 0);
        return both;
    }
    both.factor = Matrix(1, width);
    for (std::size_t j = 0; j < width; ++j)
        both.factor(0, j) = static_cast<float>(std::hypot(parts(0, j), parts(1, j), parts(2, j)));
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

} // namespace

double Gaussian::covariance(std::span<const float> u, std::span<const float> v) const {
    double sum = 0;
    if (factor.rows() == 1) {
        for (std::size_t j = 0; j < mean.size(); ++j)
            sum += std::pow(factor(0, j), 2) * u[j] * v[j];
        return sum;
    }
    for (std::size_t i = 0; i < factor.rows(); ++i) {
        const double along = dot(factor.row(i), u);
        sum += along * (u.data() == v.data() ? along : dot(factor.row(i), v));
    }
    return sum;
}

Matrix Gaussian::place(Rows<const float> draws) const {
    const bool diagonal = factor.rows() == 1;
    Matrix points = diagonal ? Matrix::copyOf(draws) : product(draws, factor);
    for (std::size_t i = 0; i < points.rows(); ++i) {
        for (std::size_t j = 0; j < mean.size(); ++j)
            points(i, j) = mean[j] + points(i, j) * (diagonal ? factor(0, j) : 1);
    }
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

Matrix factorOf(const MatrixD& covariance, double floor) {
    const auto deviation = [&](double variance) {
        return static_cast<float>(std::sqrt(std::max(floor, variance)));
    };
    if (covariance.rows() == 1) {
        Matrix factor(1, covariance.cols());
        std::ranges::transform(covariance.values(), factor.data(), deviation);
        return factor;
    }
    const Eigensystem system = symmetricEigen(covariance);
    Matrix factor = converted<float>(system.vectors);
    for (std::size_t i = 0; i < factor.rows(); ++i) {
        for (float& value : factor.row(i))
            value *= deviation(system.values[i]);
    }
    return factor;
}

Matrix sampleGroup(const Gaussians& gaussians, int group, std::size_t count, Random& random) {
    std::vector<double> weights;
    for (const Gaussian& gaussian : gaussians)
        weights.push_back(group < 0 || gaussian.group == group ? gaussian.weight : 0);
    const std::vector<std::size_t> counts = random.apportion(weights, count);
    Matrix points(0, gaussians.front().mean.size());
    for (std::size_t c = 0; c < gaussians.size(); ++c) {
        const Matrix part = counts[c] > 0 ? gaussians[c].sample(counts[c], random) : Matrix();
        for (std::size_t i = 0; i < part.rows(); ++i)
            points.append(part.row(i));
    }
    return points;
}

double separation(const Gaussian& a, const Gaussian& b) {
    std::vector<float> line(a.mean.size());
    std::ranges::transform(a.mean, b.mean, line.begin(), std::minus<>());
    const double reach = std::sqrt(a.covariance(line, line)) + std::sqrt(b.covariance(line, line));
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
