#pragma once

#include "core/data/domain.h"

namespace understudy {

/// Numbers the values that a modelled column can export with consecutive whole numbers, its points.
/// Points are reals, because loose bounds can span more of them than an integer holds.
class ValueGrid {
public:
    explicit ValueGrid(const Column& column);

    double first() const { return m_first; }
    double last() const { return m_last; }
    double size() const { return m_last - m_first + 1; }
    /// Whether neighbouring points are alike, which categories are not.
    bool ordered() const { return m_ordered; }
    /// The nearest point to a cell that is not NaN.
    double point(double cell) const;
    double cell(double point) const;

    /// The steps that people round such values to, from 1 up; each divides the next.
    const std::vector<double>& roundSteps() const { return m_roundSteps; }
    /// The index of the largest of those steps that divides `point`.
    std::size_t roundness(double point) const;
    /// How many of the points from `from` to `to` have this roundness.
    double countRound(std::size_t roundness, double from, double to) const;

private:
    bool m_ordered;
    double m_min;
    double m_max;
    // A point is a cell times m_perUnit over m_step. One of the two is 1, and where it can be the
    // other is whole, which keeps decimals exact.
    double m_perUnit = 1;
    double m_step = 1;
    double m_first = 0;
    double m_last = 0;
    std::vector<double> m_roundSteps{1};
};

} // namespace understudy
