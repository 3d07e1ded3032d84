#pragma once

#include "core/base/progress.h"
#include "core/numeric/matrix.h"

#include <QStringList>

namespace understudy {

enum class NoiseKind { Independent, Banded, Curvature };

/// "independent", "banded" and "curvature", in NoiseKind's order.
const QStringList& noiseNames();

/// A Hessian's eigenvalues, none of them negative. Each value stands for `counts` of them.
struct Spectrum {
    std::vector<double> values;
    std::vector<double> counts;
};

/// What a mixing matrix C should minimise: Tr(W·X⁻¹), where X = CᵀC. All of it is public.
///
/// Without a spectrum W is AᵀA, with A the prefix sums. With one, W[j, k] is the sum of
/// μ·(1 − ημ)^(2T − 2 − j − k) over its eigenvalues μ, and a quadratic loss ends (η²/2)·Tr(W·X⁻¹)
/// above where it would without noise (NoiseCurve, arXiv 2510.05416).
struct MixingProblem {
    std::size_t steps = 1;
    std::size_t bands = 1; ///< At most `steps`.
    Spectrum spectrum;
    /// η, on the mean gradient. An eigenvalue above 2/η counts as 2/η, where descent is just
    /// stable.
    double learningRate = 1;
    /// The curvature's W is nearly singular, so its own optimum is fragile. This much of AᵀA is
    /// added to it, with both scaled to the same trace.
    double regularisation = 0.1;
    /// Keeps each band constant, which solves in O(T·b) and not O(T²·b), and loses a few percent.
    /// Runs of more than `mostGeneralSteps` always do.
    bool toeplitz = false;

    static constexpr std::size_t mostGeneralSteps = 2048;
};

/// The best C with unit columns, as GradientSchedule::mixing holds it. Empty for one band.
MatrixD solveMixing(const MixingProblem& problem, const Progress& progress = {});

/// The same, kept in the user's cache folder when it took long to solve.
MatrixD cachedMixing(const MixingProblem& problem, const Progress& progress = {});

/// Tr(W·X⁻¹) for any `mixing` with unit columns; an empty one is independent noise.
double mixingLoss(const MixingProblem& problem, const MatrixD& mixing);

/// Turns Z, with a row for each step, into C⁻¹Z. It is for simulations: a private run's noise is
/// made by the curator.
void correlateNoise(const MatrixD& mixing, Rows<double> noise);

} // namespace understudy
