#pragma once

#include <functional>
#include <span>
#include <vector>

namespace understudy {

/// When a minimisation stops.
struct Stopping {
    int steps = 1000;
    /// It has converged once five steps together gain less than this.
    double gain = 1e-3;
    /// Or once a whole step promises less than this, for a value that is rounded coarsely.
    double promise = 0;
};

struct Minimum {
    double value = 0;
    int evaluations = 0;
    bool converged = false;
};

struct Objective {
    /// Returns the value at a point, or infinity, and writes the gradient there.
    std::function<double(std::span<const double> point, std::span<double> gradient)> evaluate;
    /// Writes a positive guess at the Hessian's diagonal, at the point last evaluated.
    std::function<void(std::span<double> diagonal)> curvature;
};

/// Limited-memory BFGS from `point`, preconditioned by the curvature. No step moves a coordinate by
/// more than a few units, which suits logarithms. The last evaluation is at the point it leaves.
Minimum minimise(const Objective& objective, std::vector<double>& point, const Stopping& stopping);

} // namespace understudy
