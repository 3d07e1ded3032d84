#include "core/features/value_grid.h"

#include "core/data/cells.h"

#include <algorithm>
#include <cmath>

namespace understudy {
namespace {

constexpr double farthestPoint = 1e300;
/// From here on, reals cannot tell neighbouring whole numbers apart.
constexpr double exactPoints = 0x1p52;

std::vector<double> customarySteps(const Column& column) {
    if (isTemporal(column.type) && column.type != ColumnType::Date)
        return {1, 60, 300, 900, 3600, 86400};
    if (column.type == ColumnType::Integer || column.type == ColumnType::Real)
        return {5, 10, 50, 100, 500, 1e3, 5e3, 1e4, 5e4, 1e5, 1e6};
    return {};
}

} // namespace

ValueGrid::ValueGrid(const Column& column)
    : m_ordered(column.isNumeric()),
      m_min(m_ordered ? column.min : 0),
      m_max(std::max(m_min, m_ordered ? column.max : column.values.size() - 1.0)) {
    const double step = m_ordered ? resolution(column) : 1;
    if (step < 1 && std::abs(std::round(1 / step) * step - 1) < 1e-9)

        m_perUnit = std::round(1 / step);
    else
        m_step = step;
    const auto nearest = [&](double bound) {
        return std::clamp(std::round(bound * m_perUnit / m_step), -farthestPoint, farthestPoint);
    };
    m_first = nearest(m_min) + (nearest(m_min) * m_step / m_perUnit < m_min - 1e-9 * step ? 1 : 0);
    m_last = nearest(m_max) - (nearest(m_max) * m_step / m_perUnit > m_max + 1e-9 * step ? 1 : 0);
    m_last = std::max(m_first, m_last);

    for (const double customary : customarySteps(column)) {
        // Numbers are round by their last digits, and times by the clock.
        const double points = customary * (isTemporal(column.type) ? m_perUnit : 1) / m_step;
        if (points > 1 && points < size() && points == std::floor(points))
            m_roundSteps.push_back(points);
    }
}

double ValueGrid::point(double cell) const {
    return std::clamp(std::floor(cell * m_perUnit / m_step + 0.5), m_first, m_last);
}

double ValueGrid::cell(double point) const {
    // Adding 0 turns -0 into 0.
    return std::clamp(point * m_step / m_perUnit, m_min, m_max) + 0.0;
}

std::size_t ValueGrid::roundness(double point) const {
    if (std::abs(point) >= exactPoints)
        return 0;
    const auto whole = static_cast<std::int64_t>(point);
    std::size_t level = 0;
    while (level + 1 < m_roundSteps.size() &&
           whole % static_cast<std::int64_t>(m_roundSteps[level + 1]) == 0)
        ++level;
    return level;
}

double ValueGrid::countRound(std::size_t roundness, double from, double to) const {
    const auto multiples = [&](std::size_t level) {
        if (level >= m_roundSteps.size())
            return 0.0;
        return std::floor(to / m_roundSteps[level]) - std::ceil(from / m_roundSteps[level]) + 1;
    };
    return multiples(roundness) - multiples(roundness + 1);
}

} // namespace understudy
