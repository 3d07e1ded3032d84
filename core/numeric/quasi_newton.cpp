#include "core/numeric/quasi_newton.h"

#include "core/base/dispatch.h"
#include "core/numeric/linalg.h"

#include <algorithm>
#include <cmath>
#include <deque>

namespace understudy {
namespace {

using Vector = std::vector<double>;

constexpr std::size_t memory = 12;
constexpr double longestMove = 3;
constexpr int halvings = 20;
constexpr std::size_t window = 5;

UNDERSTUDY_VECTORISED
void addScaled(Vector& to, double factor, const Vector& values) {
    for (std::size_t i = 0; i < to.size(); ++i)
        to[i] += factor * values[i];
}

/// A step and the change of the gradient along it.
struct Secant {
    Vector step;
    Vector change;
    double product = 0;
};

/// The inverse Hessian that the secants imply, times the gradient.
Vector newtonStep(const std::deque<Secant>& secants, const Vector& diagonal, Vector gradient) {
    Vector shares(secants.size());
    for (std::size_t k = secants.size(); k-- > 0;) {
        shares[k] = dot(secants[k].step, gradient) / secants[k].product;
        addScaled(gradient, -shares[k], secants[k].change);
    }
    double scale = 0.5;
    if (!secants.empty()) {
        Vector scaled = secants.back().change;
        for (std::size_t i = 0; i < scaled.size(); ++i)
            scaled[i] /= diagonal[i];
        scale = secants.back().product / dot(scaled, secants.back().change);
    }
    for (std::size_t i = 0; i < gradient.size(); ++i)
        gradient[i] *= scale / diagonal[i];
    for (std::size_t k = 0; k < secants.size(); ++k) {
        const double back = dot(secants[k].change, gradient) / secants[k].product;
        addScaled(gradient, shares[k] - back, secants[k].step);
    }
    return gradient;
}

/// Shortens `step` to the longest move. Clipping each coordinate lets the others keep their pace,
/// and serves as long as the step still leads downhill.
void limit(Vector& step, const Vector& gradient) {
    const double longest =
        std::abs(std::ranges::max(step, {}, [](double x) { return std::abs(x); }));
    if (longest <= longestMove)
        return;
    Vector clipped = step;
    for (double& move : clipped)
        move = std::clamp(move, -longestMove, longestMove);
    for (double& move : step)
        move *= longestMove / longest;
    if (dot(clipped, gradient) > dot(step, gradient))
        step = std::move(clipped);
}

} // namespace

Minimum minimise(const Objective& objective, Vector& point, const Stopping& stopping) {
    Vector gradient(point.size());
    Vector diagonal(point.size());
    Minimum result{.value = objective.evaluate(point, gradient), .evaluations = 1};
    std::deque<Secant> secants;
    Vector values{result.value};
    result.converged = point.empty();
    for (int count = 0; count < stopping.steps && !result.converged; ++count) {
        if (count % 4 == 0)
            objective.curvature(diagonal);
        Vector descent = newtonStep(secants, diagonal, gradient);
        limit(descent, gradient);
        const double slope = dot(descent, gradient);

        if (slope > 0 && slope < stopping.promise) {
            result.converged = true;
            break;
        }

        Vector next;
        Vector nextGradient(point.size());
        bool accepted = false;
        for (int tries = 0; tries < halvings && slope > 0 && !accepted; ++tries) {
            const double length = std::pow(0.35, tries);
            next = point;
            addScaled(next, -length, descent);
            const double value = objective.evaluate(next, nextGradient);
            ++result.evaluations;
            accepted = value <= result.value - 1e-4 * length * slope;
            if (accepted)
                result.value = value;
        }
        if (!accepted) {
            // Rounding hides any further gain, unless the secants were misleading.
            objective.evaluate(point, gradient);
            result.converged = secants.empty();
            secants.clear();
            continue;
        }

        Secant secant{next, nextGradient};
        addScaled(secant.step, -1, point);
        addScaled(secant.change, -1, gradient);
        secant.product = dot(secant.step, secant.change);
        if (secant.product > 1e-12)
            secants.push_back(std::move(secant));
        if (secants.size() > memory)
            secants.pop_front();
        point = std::move(next);
        gradient = std::move(nextGradient);
        values.push_back(result.value);
        result.converged = values.size() > window &&
                           values[values.size() - 1 - window] - result.value < stopping.gain;
    }
    return result;
}

} // namespace understudy
