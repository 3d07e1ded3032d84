#pragma once

#include <cstddef>
#include <vector>

namespace understudy {

class Curator;

/// A part of a run's pool. Only the curator makes one, and it can be split, merged or spent, but
/// never copied, so a run cannot go beyond its plan. What is dropped unspent is lost.
class Allowance {
public:
    Allowance() = default;
    Allowance(Allowance&& other) noexcept;
    Allowance& operator=(Allowance&& other) noexcept;
    Allowance(const Allowance&) = delete;
    Allowance& operator=(const Allowance&) = delete;
    ~Allowance() = default;

    /// The fraction of the whole pool that this holds.
    double share() const { return m_share; }
    bool empty() const { return m_share <= 0; }

    /// Splits off `fraction` (0 to 1) of what is left here, and of its δ for thresholds.
    Allowance take(double fraction);
    /// Splits all that is left into equal parts.
    std::vector<Allowance> split(std::size_t parts);
    /// Takes in `other`, which then counts toward this one's step.
    void merge(Allowance other);
    /// Lowers its δ for thresholds to at most this, which raises those thresholds.
    void limitDelta(double most);

    /// The standard deviation of the noise that all of this would put on a count. On a clipped sum
    /// it is that times the radius. It includes the factor for a person's rows.
    double countNoise() const;

private:
    friend class Curator;

    const Curator* m_curator = nullptr;
    std::size_t m_clearance = 0; ///< Which of the curator's clearances it is part of.
    std::size_t m_step = 0;
    double m_share = 0;
    double m_delta = 0;
};

} // namespace understudy
