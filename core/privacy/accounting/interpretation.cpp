#include "core/privacy/accounting/interpretation.h"

#include "core/base/phrase.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

double lastDigitOf(double amount) {
    return std::min(1.0, std::pow(10, std::floor(std::log10(amount)) - 3));
}

} // namespace

double roundedUp(double cost) {
    if (!(cost > 0))
        return cost;
    const double step = lastDigitOf(cost);
    return std::ceil(cost / step - 1e-8) * step;
}

QString spentText(double cost) {
    return readable(roundedUp(cost));
}

QString leftText(double left) {
    if (!(left > 0))
        return readable(0);
    const double step = lastDigitOf(left);
    return readable(std::floor(left / step + 1e-8) * step);
}

double bestTruePositiveRate(Spending guarantee, double falsePositiveRate) {
    const double factor = std::exp(std::min(guarantee.epsilon, 700.0));
    return std::min({1.0, guarantee.delta + factor * falsePositiveRate,
                     1 - (1 - guarantee.delta - falsePositiveRate) / factor});
}

} // namespace understudy
