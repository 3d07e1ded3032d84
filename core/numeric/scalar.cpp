#include "core/numeric/scalar.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace understudy {

double normalTail(double x) {
    return std::erfc(x / std::numbers::sqrt2) / 2;
}

double logNormalTail(double x) {
    if (x < 35)
        return std::log(normalTail(x));
    // The asymptotic series, whose next term is under 1e-12 here.
    const double u = 1 / (x * x);
    return -x * x / 2 - std::log(x * std::sqrt(2 * std::numbers::pi)) +
           std::log1p(u * (-1 + u * (3 + u * (-15 + u * 105))));
}

double normalTailInverse(double tail) {
    return lastPassing(40, -40, [&](double x) { return normalTail(x) <= tail; });
}

double logAdd(double a, double b) {
    const double larger = std::max(a, b);
    return std::isinf(larger) ? larger : larger + std::log1p(std::exp(-std::abs(a - b)));
}

double lastPassing(double passing, double failing, const std::function<bool(double)>& test) {
    for (int i = 0; i < 100 && std::abs(passing - failing) > 1e-12 * std::abs(passing); ++i) {
        const double middle = (passing + failing) / 2;
        (test(middle) ? passing : failing) = middle;
    }
    return passing;
}

double leastValue(double low, double high, const std::function<double(double)>& f) {
    constexpr double ratio = std::numbers::phi - 1;
    double left = high - ratio * (high - low);
    double right = low + ratio * (high - low);
    double atLeft = f(left);
    double atRight = f(right);
    for (int i = 0; i < 40; ++i) {
        if (atLeft < atRight) {
            high = right;
            right = left;
            atRight = atLeft;
            left = high - ratio * (high - low);
            atLeft = f(left);
        } else {
            low = left;
            left = right;
            atLeft = atRight;
            right = low + ratio * (high - low);
            atRight = f(right);
        }
    }
    return std::min(atLeft, atRight);
}

} // namespace understudy
