#pragma once

#include "core/privacy/accounting/event.h"

#include <vector>

namespace understudy {

/// How many trials a search runs.
enum class TrialLaw {
    EachOnce,    ///< Every candidate once. All of them are paid for.
    Logarithmic, ///< A random number, at least 1. Only the best is released.
    Poisson,     ///< A random number that varies less, but may be 0. Only the best is released.
};

/// The γ of the logarithmic law P(k) = (1 − γ)ᵏ / (k · log(1/γ)) with this mean, which is above 1.
double logarithmicGamma(double mean);

/// Upper bounds on a mechanism's Rényi divergence, at a fixed list of orders.
class RenyiCurve {
public:
    /// The curve of releasing nothing.
    RenyiCurve();
    /// An Approximate event counts with its ε alone; the caller sets its δ aside.
    explicit RenyiCurve(const Event& event);
    static RenyiCurve concentrated(double rho);

    RenyiCurve& operator+=(const RenyiCurve& other);

    /// The curve of running this mechanism a random number of times, with this mean, and releasing
    /// only the best result (Papernot and Steinke, arXiv 2110.03620).
    RenyiCurve bestOf(TrialLaw law, double mean) const;

    /// A bound on the divergence of any order above 1.
    double at(double order) const;

    double epsilon(double delta) const;
    double delta(double epsilon) const;

private:
    std::vector<double> m_divergences;
};

} // namespace understudy
