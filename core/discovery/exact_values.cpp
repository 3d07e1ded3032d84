#include "core/discovery/exact_values.h"

#include "core/data/cells.h"

#include <algorithm>
#include <numeric>

namespace understudy {
namespace {

/// With at most two significant digits, as stated amounts have.
bool isRound(qint64 value) {
    while (value % 10 == 0)
        value /= 10;
    return std::abs(value) < 100;
}

} // namespace

CommonNumbers::CommonNumbers(const std::map<QString, NoisyValue>& counts, const Column& column,
                             const Dialect& dialect) {
    const CellCodec codec(column, dialect);
    for (const auto& [text, held] : counts) {
        const double cell = codec.parse(text.toStdString());
        const double steps = std::round(cell / resolution(column));
        if (std::isnan(cell)) {
            m_missing += held.count;
        } else if (steps == 0) {
            m_zeros += held.count;
        } else if (std::abs(steps) < 1e15) {
            m_values.push_back(static_cast<qint64>(steps));
            m_held += held.count;
            m_whole = m_whole && cell == std::floor(cell);
        }
    }
    std::ranges::sort(m_values);
}

double CommonNumbers::commonStep() const {
    constexpr std::size_t fewest = 3;
    return m_values.size() < fewest
               ? 1
               : std::reduce(m_values.begin(), m_values.end(), qint64{0}, std::gcd<qint64, qint64>);
}

bool CommonNumbers::areFarApart() const {
    constexpr double leastGap = 8;
    return m_values.size() >= 2 &&
           (m_values.back() - m_values.front()) > leastGap * commonStep() * m_values.size();
}

bool CommonNumbers::mayBeCodes() const {
    return areFarApart() && 2 * std::ranges::count_if(m_values, isRound) <= std::ssize(m_values);
}

bool CommonNumbers::areCodes(double records) const {
    const double cover = m_held / std::max(1.0, records - m_missing - m_zeros);
    // Prices and gains have common values too, but also fractions or many zeros. Their other values
    // must stay numbers.
    const bool likeAmounts = !m_whole || m_zeros > (records - m_missing) / 10;
    // So many common fractions are a measure in twelfths or the like.
    constexpr std::size_t mostFractions = 30;
    return mayBeCodes() && m_values.size() >= 3 && (m_whole || m_values.size() <= mostFractions) &&
           cover > (likeAmounts || m_values.size() < 4 ? 0.9 : 0.25);
}

bool lieOnStep(std::size_t index, const Column& column, double step, double records,
               ColumnBudget& budget) {
    const CellCodec codec(column, budget.curator().outline().dialect);
    const auto ballot = [&](std::string_view text) {
        const double steps = codec.parse(text) / step;
        return std::isnan(steps) || steps == 0              ? -1
               : std::abs(steps - std::round(steps)) < 1e-6 ? 0
                                                            : 1;
    };
    // Values that are only heaped on the step leave far more than this share off it.
    const auto isOff = [](const NoisyCounts& counts, double deviations) {
        return counts.values[1] + deviations * counts.noise > 0.02 * counts.values[0];
    };
    const NoisyCounts counts = budget.count(
        index, 2, ballot, NoiseTarget{0.001, records / 400}.share(budget.curator().plan()), 1,
        [&](const NoisyCounts& so) { return isOff(so, -2) == isOff(so, 2); });
    return !isOff(counts, 0) && counts.values[0] > 30 * counts.noise;
}

} // namespace understudy
