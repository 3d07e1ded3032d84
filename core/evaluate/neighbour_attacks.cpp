#include "core/base/dispatch.h"
#include "core/base/parallel.h"
#include "core/evaluate/attacks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace understudy {
namespace {

/// Distances are whole numbers, so that sums are exact and equally near rows tie. A column adds at
/// most one unit, which is a power of two.
using Distance = std::int32_t;

constexpr std::size_t stretch = 256;
constexpr Distance farthest = std::numeric_limits<Distance>::max();

/// The compared columns of some records, one in each row of the matrix. Any two categories, and a
/// missing and a filled cell, are at least 1 apart.
Matrix gowerColumns(const Comparison& comparison, const Records& records) {
    constexpr float missing = -4;
    const std::vector<std::size_t> columns = comparedColumns(comparison.domain);
    Matrix result(columns.size(), records.size);
    for (std::size_t j = 0; j < columns.size(); ++j) {
        const bool numeric = comparison.domain.columns[columns[j]].isNumeric();
        const Extent extent(comparison.real.columns[columns[j]]);
        std::ranges::transform(records.columns[columns[j]], &result(j), [&](double cell) {
            const double place = numeric ? std::clamp(extent.position(cell), -2.0, 3.0) : cell;
            return std::isnan(cell) ? missing : static_cast<float>(place);
        });
    }
    return result;
}

inline Distance gap(float a, float b, float unit) {
    const float apart = std::abs(a - b);
    return static_cast<Distance>((apart < 1 ? apart : 1) * unit);
}

UNDERSTUDY_VECTORISED
void addGaps(const float* cells, std::size_t count, float target, float unit, Distance* sums) {
    for (std::size_t i = 0; i < count; ++i)
        sums[i] += gap(cells[i], target, unit);
}

/// The least of each part's distances, and of their sum.
UNDERSTUDY_VECTORISED
std::array<Distance, 3> leastOf(const Distance* first, const Distance* second, std::size_t count) {
    Distance a = farthest, b = farthest, both = farthest;
    for (std::size_t i = 0; i < count; ++i) {
        a = std::min(a, first[i]);
        b = std::min(b, second[i]);
        both = std::min(both, first[i] + second[i]);
    }
    return {a, b, both};
}

/// The least distance when one column is left out.
UNDERSTUDY_VECTORISED
Distance leastWithout(const Distance* first, const Distance* second, const float* cells,
                      std::size_t count, float target, float unit) {
    Distance least = farthest;
    for (std::size_t i = 0; i < count; ++i)
        least = std::min(least, first[i] + second[i] - gap(cells[i], target, unit));
    return least;
}

/// The synthetic rows that are nearest to one target, by each part and without each column.
class Nearest {
public:
    Nearest(const Matrix& synthetic, const std::vector<bool>& inFirstPart,
            std::vector<float> target)
        : m_synthetic(synthetic),
          m_target(std::move(target)),
          m_unit(std::exp2(std::floor(std::log2(0x1p30F / m_target.size())))),
          m_leastWithout(m_target.size(), farthest),
          m_rowWithout(m_target.size()) {
        for (std::size_t begin = 0; begin < synthetic.cols(); begin += stretch) {
            const std::size_t count = std::min(stretch, synthetic.cols() - begin);
            m_parts = {};
            for (std::size_t j = 0; j < m_target.size(); ++j) {
                addGaps(&synthetic(j, begin), count, m_target[j], m_unit,
                        m_parts[inFirstPart[j] ? 0 : 1].data());
            }
            const auto least = leastOf(m_parts[0].data(), m_parts[1].data(), count);
            m_least = std::min(m_least, least[2]);
            if (least[0] <= m_leastPart[0] || least[1] <= m_leastPart[1])
                countTies(least, count);
            for (std::size_t j = 0; j < m_target.size(); ++j) {
                // Leaving a column out saves one unit at most.
                if (least[2] - static_cast<Distance>(m_unit) < m_leastWithout[j])
                    searchWithout(j, begin, count);
            }
        }
    }

    double distance() const { return m_least / static_cast<double>(m_unit); }
    bool linked() const { return m_tiesInBoth > 0; }
    double linkedByLot() const { return m_tiesInBoth / (m_ties[0] * m_ties[1]); }
    std::size_t rowWithout(std::size_t column) const { return m_rowWithout[column]; }

private:
    void countTies(const std::array<Distance, 3>& least, std::size_t count) {
        for (const std::size_t part : {0, 1}) {
            if (least[part] < m_leastPart[part]) {
                m_leastPart[part] = least[part];
                m_ties[part] = m_tiesInBoth = 0;
            }
        }
        int first = 0, second = 0, both = 0;
        for (std::size_t i = 0; i < count; ++i) {
            const int a = m_parts[0][i] == m_leastPart[0] ? 1 : 0;
            const int b = m_parts[1][i] == m_leastPart[1] ? 1 : 0;
            first += a;
            second += b;
            both += a & b;
        }
        m_ties[0] += first;
        m_ties[1] += second;
        m_tiesInBoth += both;
    }

    void searchWithout(std::size_t j, std::size_t begin, std::size_t count) {
        const float* cells = &m_synthetic(j, begin);
        const Distance least =
            leastWithout(m_parts[0].data(), m_parts[1].data(), cells, count, m_target[j], m_unit);
        if (least >= m_leastWithout[j])
            return;
        std::size_t i = 0;
        while (i + 1 < count &&
               m_parts[0][i] + m_parts[1][i] - gap(cells[i], m_target[j], m_unit) != least)
            ++i;
        m_leastWithout[j] = least;
        m_rowWithout[j] = begin + i;
    }

    const Matrix& m_synthetic;
    std::vector<float> m_target;
    float m_unit;
    std::array<std::array<Distance, stretch>, 2> m_parts{};
    Distance m_least = farthest;
    std::array<Distance, 2> m_leastPart{farthest, farthest};
    std::array<double, 2> m_ties{};
    double m_tiesInBoth = 0;
    std::vector<Distance> m_leastWithout;
    std::vector<std::size_t> m_rowWithout;
};

/// A number counts when it is within 5%. The zero of a date is arbitrary, so it has 30 days, and a
/// time of day has half an hour.
bool isRightGuess(const Column& column, double guess, double secret) {
    if (std::isnan(guess) || std::isnan(secret))
        return std::isnan(guess) && std::isnan(secret);
    const double tolerance = !column.isNumeric()                   ? 0
                             : column.type == ColumnType::Date     ? 30
                             : column.type == ColumnType::DateTime ? 30 * 86400
                             : column.type == ColumnType::Time     ? 1800
                                                                   : 0.05 * std::abs(guess);
    return std::abs(guess - secret) <= tolerance;
}

} // namespace

NeighbourFindings findNeighbours(const Comparison& comparison, const Records& targets,
                                 const std::vector<bool>& inFirstPart, const Progress& progress) {
    const std::vector<std::size_t> columns = comparedColumns(comparison.domain);
    const std::vector<double> each(targets.size);
    NeighbourFindings findings{each, each, each, {columns.size(), each}};
    if (targets.size == 0)
        return findings;
    const Matrix synthetic = gowerColumns(comparison, comparison.synthetic);
    const Matrix cells = gowerColumns(comparison, targets);
    parallelFor(targets.size, [&](std::size_t i, int) {
        progress.checkpoint();
        std::vector<float> target(columns.size());
        for (std::size_t j = 0; j < columns.size(); ++j)
            target[j] = cells(j, i);
        const Nearest nearest(synthetic, inFirstPart, std::move(target));
        findings.distances[i] = nearest.distance();
        findings.linked[i] = nearest.linked() ? 1 : 0;
        findings.linkedByLot[i] = nearest.linkedByLot();
        for (std::size_t j = 0; j < columns.size(); ++j) {
            const std::size_t c = columns[j];
            const double guess = comparison.synthetic.columns[c][nearest.rowWithout(j)];
            findings.inferred[j][i] =
                isRightGuess(comparison.domain.columns[c], guess, targets.columns[c][i]) ? 1 : 0;
        }
    });
    return findings;
}

} // namespace understudy
