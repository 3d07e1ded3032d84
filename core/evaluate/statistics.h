#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace understudy {

/// A measured value with its standard error. Intervals are for 95%.
struct Estimate {
    static constexpr double z = 1.959964;

    double value = 0;
    double error = 0;
    /// The standard errors by which the interval reaches down. It is more than `z` for the highest
    /// of several estimates, which luck has raised.
    double reachDown = z;

    /// The value and the ends of its interval, kept between 0 and 1.
    double share() const;
    double low() const;
    double high() const;
};

/// A success rate, as the centre and half-width of Wilson's interval.
Estimate successRate(double successes, std::size_t trials);

/// (attack − control) / (1 − control): the share of the control's failures that the attack turns
/// into successes. The control's rate is below 1.
Estimate excessRate(const Estimate& attack, const Estimate& control);

/// The chance that a positive scores above a negative, with ties counting half, and DeLong's
/// standard error. Empty when either side is.
std::optional<Estimate> areaUnderCurve(std::span<const double> positives,
                                       std::span<const double> negatives);

/// A total variation distance that two samples of these sizes seldom pass when both come from
/// `shares`: one and a half times its expected value.
double variationByChance(std::span<const double> shares, std::size_t first, std::size_t second);

/// The mean of some values, which are not empty, with its standard error.
Estimate meanOf(std::span<const double> values);

} // namespace understudy
