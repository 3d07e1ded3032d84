#include "core/privacy/budget.h"

#include "core/base/error.h"

#include <cmath>

namespace understudy {
namespace {

QString complaint(const QString& name, double value) {
    return std::isnan(value) ? phrase("%1 is not a number.", name)
                             : phrase("%1 cannot be %2.", name, value);
}

} // namespace

Budget::Budget(double epsilon, double delta) : m_epsilon(epsilon), m_delta(delta) {
    // Written so that NaN fails each test.
    if (!(epsilon >= smallestEpsilon && epsilon <= largestEpsilon))
        throw badInput(complaint(phrase("ε (epsilon)"), epsilon),
                       phrase("Give a number from %1 to %2; 1 is a common choice.", smallestEpsilon,
                              largestEpsilon));
    if (!(delta >= smallestDelta && delta < 1))
        throw badInput(complaint(phrase("δ (delta)"), delta),
                       phrase("Give a small positive number, at least 1e-15, such as 1e-6."));
}

void Budget::requireFitForPrivateData() const {
    if (m_delta > largestPrivateDelta)
        throw badInput(phrase("δ (delta) of %1 is too large for private data.", m_delta),
                       phrase("Give at most %1, and well under one over the number of people.",
                              largestPrivateDelta));
}

} // namespace understudy
