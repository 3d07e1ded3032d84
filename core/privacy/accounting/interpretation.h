#pragma once

#include "core/privacy/accounting/composition.h"

namespace understudy {

/// A cost rounded up to the four digits that readable() prints, so that printing never lowers it.
double roundedUp(double cost);

/// The most that any test for one unit's presence can find, as a true-positive rate, at this
/// false-positive rate under (ε, δ) (Kairouz, Oh and Viswanath, arXiv 1311.0776).
double bestTruePositiveRate(Spending guarantee, double falsePositiveRate);

} // namespace understudy
