#include "core/numeric/graphical/prior.h"

#include <algorithm>
#include <numeric>

namespace understudy::graphical {
namespace {

/// How much more a step between neighbouring values costs than a departure from 0.
constexpr double smoothness = 3;
constexpr double firstPrecision = 0.1;
constexpr double leastPrecision = 0.001;
constexpr double tightPrecision = 10;
constexpr double mostPrecision = 30;
/// Errs toward the data, since an interaction that is shrunk away is also missed in later rounds.
constexpr double caution = 0.7;

} // namespace

Prior::Prior(const std::vector<Variable>& variables, const Sizes& sizes, const Scope& scope)
    : m_shares(static_cast<std::size_t>(cellsOf(sizes, scope)), 1), m_precision(firstPrecision) {
    const std::size_t cells = m_shares.size();
    std::size_t stride = cells;
    for (const int index : scope) {
        const Variable& variable = variables[index];
        stride /= sizes[index];
        Axis axis{variable.shares, cellsIn(sizes, scope, {index}), stride};
        for (std::uint32_t cell = 0; cell < cells; ++cell) {
            const std::uint32_t value = axis.values[cell];
            m_shares[cell] *= axis.shares[value];
            if (value > 0 && variable.continues[value])
                axis.continued.push_back(cell);
        }
        m_diagonal += 2 * smoothness * axis.continued.size() / cells;
        m_axes.push_back(std::move(axis));
    }
}

void Prior::tighten() {
    m_precision = tightPrecision;
    m_usualEnergy = 1 / tightPrecision;
}

std::vector<double> Prior::interaction(std::span<const double> logs) const {
    std::vector<double> rest(logs.begin(), logs.end());
    for (std::size_t cell = 0; cell < m_centre.size(); ++cell)
        rest[cell] -= m_centre[cell];
    for (const Axis& axis : m_axes) {
        std::vector<double> effects(axis.shares.size());
        for (std::size_t cell = 0; cell < rest.size(); ++cell)
            effects[axis.values[cell]] += m_shares[cell] * rest[cell];
        for (std::size_t value = 0; value < effects.size(); ++value)
            effects[value] /= axis.shares[value];
        for (std::size_t cell = 0; cell < rest.size(); ++cell)
            rest[cell] -= effects[axis.values[cell]];
    }
    return rest;
}

/// The prior's precision matrix, before its scale, times an interaction.
std::vector<double> Prior::stiffen(const std::vector<double>& interaction) const {
    std::vector<double> force = interaction;
    for (const Axis& axis : m_axes) {
        for (const std::uint32_t cell : axis.continued) {
            const double step = smoothness * (interaction[cell] - interaction[cell - axis.stride]);
            force[cell] += step;
            force[cell - axis.stride] -= step;
        }
    }
    return force;
}

double Prior::penalty(std::span<const double> logs, std::span<double> gradient) const {
    if (m_axes.size() < 2)
        return 0;
    const std::vector<double> rest = interaction(logs);
    std::vector<double> force = stiffen(rest);
    const double energy = std::inner_product(rest.begin(), rest.end(), force.begin(), 0.0);
    // The transpose of interaction(). Its steps commute, so their order does not matter.
    for (const Axis& axis : m_axes) {
        std::vector<double> totals(axis.shares.size());
        for (std::size_t cell = 0; cell < force.size(); ++cell)
            totals[axis.values[cell]] += force[cell];
        for (std::size_t value = 0; value < totals.size(); ++value)
            totals[value] /= axis.shares[value];
        for (std::size_t cell = 0; cell < force.size(); ++cell)
            force[cell] -= m_shares[cell] * totals[axis.values[cell]];
    }
    for (std::size_t cell = 0; cell < force.size(); ++cell)
        gradient[cell] += m_precision * force[cell];
    return m_precision * energy / 2;
}

void Prior::adapt(std::span<const double> logs, double determined) {
    if (m_axes.size() < 2)
        return;
    const std::vector<double> rest = interaction(logs);
    const std::vector<double> force = stiffen(rest);
    const double energy = std::inner_product(rest.begin(), rest.end(), force.begin(), 0.0);
    m_precision = std::clamp(caution * (determined + 1) / (energy + m_usualEnergy), leastPrecision,
                             mostPrecision);
}

} // namespace understudy::graphical
