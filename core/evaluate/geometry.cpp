#include "core/evaluate/geometry.h"

#include "core/base/parallel.h"
#include "core/base/phrase.h"
#include "core/encoders/encoder.h"
#include "core/evaluate/fidelity.h"
#include "core/numeric/eigen.h"
#include "core/numeric/linalg.h"
#include "core/numeric/neighbours.h"
#include "core/numeric/transport.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

constexpr std::size_t mostPoints = 5000;
constexpr std::size_t mostTransported = 500;
constexpr std::size_t mostInManifold = 2500;
constexpr std::size_t widestSpace = 1024;
constexpr std::size_t manifoldNeighbours = 3;

struct Clouds {
    QString space;
    Matrix real;
    Matrix synthetic;
};

/// Samples of both sides as vectors, each in random order.
Clouds embed(const Comparison& comparison, const EvaluationOptions& options, Random& random,
             const Progress& progress) {
    const Domain& domain = comparison.domain;
    const Records real = sampleRecords(comparison.real, mostPoints, random);
    const Records synthetic = sampleRecords(comparison.synthetic, mostPoints, random);
    Clouds clouds;
    if (domain.kind == DataKind::Images) {
        const QString name = options.encoder.isEmpty() ? "dct" : options.encoder;
        const auto codec =
            findEncoder(name).open(domain.shape, name == "scattering" ? widestSpace : 0);
        clouds = {phrase("the codes of the encoder %1", name),
                  encodeAll(*codec, real.pixels, {{}, progress.stopRequested}),
                  encodeAll(*codec, synthetic.pixels, {{}, progress.stopRequested})};
    } else {
        const Vectoriser vectorise(domain, comparison.real, false);
        clouds = {domain.kind == DataKind::Table
                      ? phrase("rows with numbers scaled to the real range and categories one-hot")
                      : phrase("the vectors themselves"),
                  vectorise(real), vectorise(synthetic)};
    }
    if (clouds.real.cols() > widestSpace) {
        // A random projection keeps distances nearly as they are, and the algebra quick.
        Matrix axes(clouds.real.cols(), widestSpace);
        random.fillNormal(axes.values());
        for (float& value : axes.values())
            value /= std::sqrt(static_cast<float>(widestSpace));
        clouds = {phrase("%1, projected at random to %2 dimensions", clouds.space, widestSpace),
                  product(clouds.real, axes), product(clouds.synthetic, axes)};
    }
    return clouds;
}

struct Moments {
    std::vector<double> mean;
    MatrixD covariance;
};

Moments momentsOf(Matrix points) {
    Moments moments{subtractMean(points), MatrixD(points.cols(), points.cols())};
    const MatrixD centred = converted<double>(points);
    multiply(centred, Transpose::Yes, centred, Transpose::No, moments.covariance,
             1 / std::max(centred.rows() - 1.0, 1.0));
    return moments;
}

Chart projection(const Clouds& clouds) {
    const Moments moments = momentsOf(clouds.real);
    const Eigensystem axes = symmetricEigen(moments.covariance);
    const auto along = [&](const Matrix& points, std::size_t axis) {
        std::vector<double> places(points.rows());
        for (std::size_t i = 0; i < points.rows() && axis < points.cols(); ++i) {
            for (std::size_t j = 0; j < points.cols(); ++j)
                places[i] += (points(i, j) - moments.mean[j]) * axes.vectors(axis, j);
        }
        return places;
    };
    const auto cloud = [&](const QString& name, const Matrix& points, int colour) {
        return Series{name,  Series::Style::Points, along(points, 0), along(points, 1), {}, {},
                      colour};
    };
    return {.title = phrase("Real and synthetic records in one plane"),
            .xTitle = phrase("First principal component of the real records"),
            .yTitle = phrase("Second principal component"),
            .series = {cloud(phrase("Real"), clouds.real, realColour),
                       cloud(phrase("Synthetic"), clouds.synthetic, syntheticColour)}};
}

void measureTransport(const Clouds& clouds, Geometry& geometry, Random& random) {
    geometry.slicedWasserstein = slicedWasserstein(clouds.real, clouds.synthetic, random);
    const std::size_t size =
        std::min({mostTransported, clouds.real.rows() / 2, clouds.synthetic.rows()});
    if (size == 0)
        return;
    const Cloud real{clouds.real.view().slice(0, size)};
    parallelFor(2, [&](std::size_t task, int) {
        if (task == 0)
            geometry.wasserstein = wasserstein(real, {clouds.synthetic.view().slice(0, size)});
        else
            geometry.wassersteinFloor =
                wasserstein(real, {clouds.real.view().slice(size, 2 * size)});
    });
}

ImageStrip stripByClass(const Domain& domain, const Records& records, Random& random) {
    constexpr std::size_t shown = 200;
    std::vector<std::size_t> chosen = sampleIndices(records.size, shown, random);
    ImageStrip strip;
    if (!records.labels.empty()) {
        std::ranges::sort(chosen, {}, [&](std::size_t i) { return records.labels[i]; });
        for (const std::size_t i : chosen)
            strip.captions << domain.classes[records.labels[i]].name;
    }
    strip.pixels = records.pixels.select(chosen);
    return strip;
}

ImageStrip closestPairs(const Comparison& comparison, Random& random, const Progress& progress) {
    constexpr std::size_t searched = 500;
    constexpr std::size_t shown = 60;
    const Records synthetic = sampleRecords(comparison.synthetic, searched, random);
    const auto nearest = nearestRecords(comparison.domain, synthetic, comparison.real, progress);
    std::vector<std::size_t> order(synthetic.size);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t i) { return nearest[i].second; });
    order.resize(std::min(order.size(), shown));
    ImageStrip strip;
    for (const std::size_t i : order) {
        strip.pixels.append(synthetic.pixels.row(i));
        strip.pixels.append(comparison.real.pixels.row(nearest[i].first));
        strip.captions << phrase("synthetic")
                       << phrase("real %1", QString::number(std::sqrt(nearest[i].second), 'f', 1));
    }
    return strip;
}

} // namespace

double frechetDistance(const Matrix& a, const Matrix& b) {
    const Moments first = momentsOf(a);
    const Moments second = momentsOf(b);
    // ‖μ₁ − μ₂‖² + tr(Σ₁ + Σ₂ − 2·(Σ₁^½·Σ₂·Σ₁^½)^½)
    const auto rootOf = [](const MatrixD& symmetric) {
        Eigensystem axes = symmetricEigen(symmetric);
        asVector(axes.values) = asVector(axes.values).cwiseMax(0).cwiseSqrt();
        return axes.matrix();
    };
    const MatrixD root = rootOf(first.covariance);
    const MatrixD cross = rootOf(product(product(root, second.covariance), root));
    return std::max(
        0.0, (asVector(first.mean) - asVector(second.mean)).squaredNorm() +
                 (asMatrix(first.covariance) + asMatrix(second.covariance) - 2 * asMatrix(cross))
                     .trace());
}

double manifoldCoverage(const Matrix& manifold, const Matrix& points) {
    // A row is its own nearest neighbour.
    const Matrix reach =
        NeighbourSearch(manifold).search(manifold, manifoldNeighbours + 1).squaredDistances;
    std::vector<int> covered(points.rows());
    parallelRuns(points.rows(), 32, [&](std::size_t begin, std::size_t end, int) {
        for (std::size_t k = 0; k < manifold.rows(); ++k) {
            for (std::size_t i = begin; i < end; ++i) {
                if (covered[i] == 0 &&
                    squaredDistance(points.row(i), manifold.row(k)) <= reach.row(k).back())
                    covered[i] = 1;
            }
        }
    });
    return std::reduce(covered.begin(), covered.end(), 0.0) / points.rows();
}

std::vector<std::pair<std::size_t, double>> nearestRecords(const Domain& domain,
                                                           const Records& queries,
                                                           const Records& points,
                                                           const Progress& progress) {
    constexpr std::size_t valuesAtOnce = 8'000'000;
    const Vectoriser vectorise(domain, {}, false);
    const Matrix vectors = vectorise(queries);
    const std::size_t step = valuesAtOnce / std::max<std::size_t>(vectors.cols(), 1) + 1;
    std::vector<std::pair<std::size_t, double>> nearest(queries.size, {0, HUGE_VAL});
    for (std::size_t begin = 0; begin < points.size; begin += step) {
        std::vector<std::size_t> part(std::min(step, points.size - begin));
        std::iota(part.begin(), part.end(), begin);
        const Neighbours found = NeighbourSearch(vectorise(points.select(part)))
                                     .search(vectors, 1, {{}, progress.stopRequested});
        for (std::size_t i = 0; i < nearest.size(); ++i) {
            if (found.squaredDistances(i) < nearest[i].second)
                nearest[i] = {begin + found.indices(i), found.squaredDistances(i)};
        }
    }
    return nearest;
}

Geometry measureGeometry(const Comparison& comparison, const EvaluationOptions& options,
                         Random& random, const Progress& progress) {
    const Clouds clouds = embed(comparison, options, random, progress);
    Geometry geometry{.space = clouds.space, .projection = projection(clouds)};
    progress.checkpoint();
    measureTransport(clouds, geometry, random);
    // Both measures depend on the samples' sizes, so those are made equal.
    const std::size_t size = std::min(clouds.real.rows(), clouds.synthetic.rows());
    if (comparison.domain.kind == DataKind::Table || size <= manifoldNeighbours)
        return geometry;
    const auto first = [size](const Matrix& points, std::size_t most) {
        return Matrix::copyOf(points.view().slice(0, std::min(size, most)));
    };
    geometry.frechet = frechetDistance(first(clouds.real, size), first(clouds.synthetic, size));
    progress.checkpoint();
    const Matrix real = first(clouds.real, mostInManifold);
    const Matrix synthetic = first(clouds.synthetic, mostInManifold);
    geometry.precision = manifoldCoverage(real, synthetic);
    geometry.recall = manifoldCoverage(synthetic, real);
    return geometry;
}

Galleries makeGalleries(const Comparison& comparison, Random& random, const Progress& progress) {
    const Domain& domain = comparison.domain;
    if (domain.kind != DataKind::Images)
        return {};
    return {domain.shape, stripByClass(domain, comparison.real, random),
            stripByClass(domain, comparison.synthetic, random),
            closestPairs(comparison, random, progress)};
}

} // namespace understudy
