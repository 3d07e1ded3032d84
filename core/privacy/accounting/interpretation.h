#pragma once

#include "core/privacy/accounting/composition.h"

#include <QString>

namespace understudy {

/// A cost rounded up to the four digits that readable() prints, so that printing never lowers it.
double roundedUp(double cost);

/// An ε or δ that is spent or promised, as every page, report and message prints it: rounded up.
QString spentText(double cost);
/// What a cap leaves, rounded down, so that a run of the printed amount fits.
QString leftText(double left);

/// The most that any test for one unit's presence can find, as a true-positive rate, at this
/// false-positive rate under (ε, δ) (Kairouz, Oh and Viswanath, arXiv 1311.0776).
double bestTruePositiveRate(Spending guarantee, double falsePositiveRate);

} // namespace understudy
