#pragma once

namespace understudy {

/// A checked pair (ε, δ).
class Budget {
public:
    static constexpr double defaultDelta = 1e-6;
    static constexpr double smallestDelta = 1e-15;
    static constexpr double largestPrivateDelta = 1e-4;
    static constexpr double smallestEpsilon = 1e-4;
    static constexpr double largestEpsilon = 1e4;

    /// Throws BadInput unless ε lies between the limits above and 1e-15 ≤ δ < 1.
    explicit Budget(double epsilon, double delta = defaultDelta);

    double epsilon() const { return m_epsilon; }
    double delta() const { return m_delta; }
    /// Throws BadInput when δ is too large for private data.
    void requireFitForPrivateData() const;

    bool operator==(const Budget&) const = default;

private:
    double m_epsilon;
    double m_delta;
};

} // namespace understudy
