#include "core/privacy/accounting/interpretation.h"

#include <algorithm>
#include <cmath>

namespace understudy {

double roundedUp(double cost) {
    if (!(cost > 0))
        return cost;
    const double step = std::min(1.0, std::pow(10, std::floor(std::log10(cost)) - 3));
    return std::ceil(cost / step - 1e-8) * step;
}

double bestTruePositiveRate(Spending guarantee, double falsePositiveRate) {
    const double factor = std::exp(std::min(guarantee.epsilon, 700.0));
    return std::min({1.0, guarantee.delta + factor * falsePositiveRate,
                     1 - (1 - guarantee.delta - falsePositiveRate) / factor});
}

} // namespace understudy
