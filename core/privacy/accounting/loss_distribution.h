#pragma once

#include "core/privacy/accounting/event.h"

#include <array>
#include <span>
#include <vector>

namespace understudy {

/// The privacy loss distribution (PLD) of composed events, for an added and for a removed unit.
///
/// Each event's loss is put on a grid by splitting its mass between the two nearest points, which
/// can only raise δ (Doroshenko et al., arXiv 2207.04380). Events are composed by FFT. Cut tails
/// and an allowance for round-off count as infinite loss.
class LossDistribution {
public:
    /// `smallestDelta` is the least δ that will be asked about. It decides where tails are cut.
    LossDistribution(std::span<const Event> events, double smallestDelta);

    double delta(double epsilon) const;
    /// Infinite when `delta` is too small for this method.
    double epsilon(double delta) const;

    /// Masses at the losses step · (first + i).
    struct Masses {
        double step = 0;
        long long first = 0;
        std::vector<double> finite;
        double infinite = 0;
    };

private:
    std::array<Masses, 2> m_directions;
};

} // namespace understudy
