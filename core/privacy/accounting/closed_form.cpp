#include "core/privacy/accounting/closed_form.h"

#include "core/numeric/scalar.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

// Well above the rounding error of the formulas, and too small to see.
constexpr double margin = 1e-9;
// The search for the best order covers log(α − 1) over this range. Any order gives a valid bound.
constexpr double lowestLogOrder = -12;
constexpr double highestLogOrder = 20;

} // namespace

double gaussianDelta(double mu, double epsilon) {
    if (mu <= 0)
        return 0;
    const double first = logNormalTail(epsilon / mu - mu / 2);
    const double second = epsilon + logNormalTail(epsilon / mu + mu / 2);
    return std::max(0.0, -std::exp(first) * std::expm1(second - first));
}

double gaussianEpsilon(double mu, double delta) {
    if (gaussianDelta(mu, 0) <= delta)
        return 0;
    const double enough = mu * mu / 2 + mu * std::sqrt(-2 * std::log(delta));
    return (1 + margin) *
           lastPassing(enough, 0, [&](double e) { return gaussianDelta(mu, e) <= delta; });
}

double gaussianMu(double epsilon, double delta) {
    const double tooLarge = 20 + 2 * std::sqrt(epsilon);
    return (1 - 2 * margin) *
           lastPassing(0, tooLarge, [&](double mu) { return gaussianDelta(mu, epsilon) <= delta; });
}

double renyiToEpsilonOffset(double order, double delta) {
    return std::log1p(-1 / order) - std::log(delta * order) / (order - 1);
}

double concentratedEpsilon(double rho, double delta) {
    return std::max(0.0, leastValue(lowestLogOrder, highestLogOrder, [&](double logOrder) {
                        const double order = 1 + std::exp(logOrder);
                        return rho * order + renyiToEpsilonOffset(order, delta);
                    }));
}

double concentratedRho(double epsilon, double delta) {
    return (1 - 2 * margin) * lastPassing(0, epsilon + 40, [&](double rho) {
               return concentratedEpsilon(rho, delta) <= epsilon;
           });
}

} // namespace understudy
