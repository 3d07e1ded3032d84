#include "core/numeric/scalar.h"

#define BOOST_MATH_PROMOTE_DOUBLE_POLICY false
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/tools/minima.hpp>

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
    const double x =
        std::numbers::sqrt2 * boost::math::erfc_inv(2 * std::clamp(tail, 1e-300, 1 - 1e-16));
    return x + 1e-12 * std::abs(x);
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
    return boost::math::tools::brent_find_minima(f, low, high,
                                                 std::numeric_limits<double>::digits / 2)
        .second;
}

double clopperPearsonLower(std::size_t successes, std::size_t trials, double risk) {
    if (successes == 0)
        return 0;
    return boost::math::ibeta_inv(static_cast<double>(successes),
                                  static_cast<double>(trials - successes + 1), risk);
}

} // namespace understudy
