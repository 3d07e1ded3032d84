#include "core/privacy/interpretation.h"

#include "core/base/phrase.h"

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

QString attackerSentence(double truePositiveRate) {
    const double percent = std::ceil(truePositiveRate * 1000 - 1e-6) / 10;
    if (percent >= 100)
        return phrase("At so large an ε, the guarantee alone does not stop an attacker who knows "
                      "all the other data from telling who is in it.");
    return phrase("An attacker who knows all the other data, and who wrongly points at 1% of the "
                  "people who are not in it, can spot at most %1% of those who are.",
                  percent);
}

QString attackerSentence(Spending guarantee) {
    return attackerSentence(bestTruePositiveRate(guarantee, sentenceFalsePositiveRate));
}

} // namespace understudy
