#pragma once

#include "core/base/chart.h"
#include "core/training/curvature.h"

namespace understudy {

// Plots of private training's public parts.

/// Eigenvalue against rank: the spectrum that was used, Lanczos's leading values and the tail fit.
Chart spectrumChart(const SpectrumEstimate& estimate);

/// One spectrum as a line for such a chart.
Series spectrumSeries(const QString& name, const Spectrum& spectrum);

/// The last `most` steps of C, or with `inverse` of C⁻¹, which shows how later steps take back
/// earlier noise. `mixing` may be empty, for independent noise.
HeatMap mixingMap(const MatrixD& mixing, std::size_t steps, bool inverse = false,
                  std::size_t most = 48);

/// Noisy descent on the loss ½·(flat·x² + steep·y²).
struct Bowl {
    double flat = 0.2;
    double steep = 1.2;
    double learningRate = 0.5; ///< Below 2 / steep.
    double noise = 0.3;        ///< Z's standard deviation.
    std::size_t steps = 40;    ///< Up to 200.
    std::size_t bands = 8;
    double regularisation = 0.1;
    std::uint64_t seed = 1;
};

struct BowlPaths {
    /// The bowl's contours, then the path without noise, then one for each NoiseKind, all from the
    /// same Z. The last three series are those paths.
    Chart paths;
    /// The loss that each noise is expected to have added after each step.
    Chart excess;
    /// Its last values, (η²/2)·σ²·Tr(W·X⁻¹), by NoiseKind.
    std::vector<double> finalExcess;
};

/// It takes a few milliseconds. Throws BadInput for a bowl on which descent does not converge.
BowlPaths bowlPaths(const Bowl& bowl);

} // namespace understudy
