#pragma once

#include <functional>

namespace understudy {

/// The chance that a standard normal value exceeds `x`.
double normalTail(double x);
/// Its logarithm, which stays finite far into the tail.
double logNormalTail(double x);
/// The `x` whose normalTail() is `tail`, rounded up.
double normalTailInverse(double tail);

/// log(eᵃ + eᵇ).
double logAdd(double a, double b);

/// Bisects between a point that passes a monotone test and one that fails it, in either order.
/// Returns the last point that passed, so the rounding error is always on the passing side.
double lastPassing(double passing, double failing, const std::function<bool(double)>& test);

/// The least value that Brent's method finds for `f` between `low` and `high`.
double leastValue(double low, double high, const std::function<double(double)>& f);

/// The Clopper–Pearson lower bound on a chance, which is wrong with probability at most `risk`.
double clopperPearsonLower(std::size_t successes, std::size_t trials, double risk);

} // namespace understudy
