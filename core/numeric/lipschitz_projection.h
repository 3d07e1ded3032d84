#pragma once

#include "core/base/progress.h"
#include "core/numeric/matrix.h"

namespace understudy {

struct ProjectedMasses {
    std::vector<double> probabilities;
    double distance = 0; ///< From the signed masses. No other probabilities are nearer.
};

/// The probabilities on `points` that are nearest to the signed `masses` in bounded-Lipschitz
/// distance: the most that Σ f·(p − mass) can be, for f that is 1-Lipschitz with |f| ≤ `diameter`.
/// No two points may be further apart than `diameter`.
///
/// Holes are filled from the positive masses by the cheapest transport, and what the total lacks of
/// 1, or has beyond it, is made or removed at the cost of `diameter`. The transport is exact, but
/// only few of its arcs are ever held, so memory grows in step with the points.
ProjectedMasses projectOntoSimplex(Rows<const float> points, std::span<const double> masses,
                                   double diameter, const Progress& progress = {});

} // namespace understudy
