#pragma once

#include "core/base/chart.h"
#include "core/base/progress.h"
#include "core/evaluate/comparison.h"

namespace understudy {

/// How the two sides lie as clouds of whole records, measured on samples of each.
struct Geometry {
    QString space; ///< Where distances are measured, in words.
    /// The exact 1-Wasserstein distance between small samples, and between two real samples of
    /// that size. Chance alone gives the second, so it is the best to expect of the first.
    std::optional<double> wasserstein;
    std::optional<double> wassersteinFloor;
    double slicedWasserstein = 0;
    /// For images and vectors: the squared Fréchet distance between fitted Gaussians.
    std::optional<double> frechet;
    /// For images and vectors: the share of synthetic records that lie among real ones, and of real
    /// records that lie among synthetic ones.
    std::optional<double> precision;
    std::optional<double> recall;
    Chart projection; ///< On the real records' first two principal components.
};

/// A few images with their captions.
struct ImageStrip {
    Grid<std::uint8_t> pixels;
    QStringList captions;
};

struct Galleries {
    ImageShape shape;
    ImageStrip real;      ///< Sorted by class.
    ImageStrip synthetic; ///< Likewise.
    /// The synthetic images that come closest to a real one, closest first, each followed by it.
    ImageStrip nearest;
};

Geometry measureGeometry(const Comparison& comparison, const EvaluationOptions& options,
                         Random& random, const Progress& progress = {});

/// Empty unless the records are images.
Galleries makeGalleries(const Comparison& comparison, Random& random,
                        const Progress& progress = {});

/// ‖μ₁ − μ₂‖² + tr(Σ₁ + Σ₂ − 2√(Σ₁Σ₂)), for sets of at least two rows.
double frechetDistance(const Matrix& a, const Matrix& b);

/// The share of `points` that lie in some ball around a row of `manifold` that reaches its third
/// nearest neighbour (Kynkäänniemi and others, 2019).
double manifoldCoverage(const Matrix& manifold, const Matrix& points);

/// For each of the images or vectors `queries`, the nearest of `points` and the squared distance to
/// it, by raw pixels or entries. It takes `points` a part at a time, to keep memory small.
std::vector<std::pair<std::size_t, double>> nearestRecords(const Domain& domain,
                                                           const Records& queries,
                                                           const Records& points,
                                                           const Progress& progress);

} // namespace understudy
