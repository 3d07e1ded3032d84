#pragma once

#include <cstddef>

namespace understudy {

/// A mechanism that runs `count` times, for neighbours that differ by one added or removed unit.
struct Event {
    enum class Kind { Gaussian, Laplace, Approximate };

    Kind kind = Kind::Gaussian;
    double noise = 1; ///< σ, or the Laplace scale, over the sensitivity.
    double rate = 1;  ///< The chance with which Poisson sampling takes each unit.
    double epsilon = 0;
    double delta = 0;
    std::size_t count = 1;

    /// These throw BadInput for values out of range.
    static Event gaussian(double multiplier, double rate = 1, std::size_t count = 1);
    static Event laplace(double scale, std::size_t count = 1);
    /// The worst mechanism that is (ε, δ)-private.
    static Event approximate(double epsilon, double delta);

    bool isPlainGaussian() const { return kind == Kind::Gaussian && rate == 1; }
};

} // namespace understudy
