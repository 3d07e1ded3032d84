#include "core/numeric/graphical/tilt_fit.h"

#include "core/base/dispatch.h"
#include "core/base/parallel.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy::graphical {
namespace {

/// A fixed number of parts gives one result on any number of threads.
constexpr std::size_t populationParts = 4;
/// A product of many factors has to stay within the range of a float.
constexpr double largestLog = 20;

/// Adds each record's chances to its rows of `expected`, and returns the sum of the logarithms of
/// their normalisers. A record's first place is in `chances`, and the others are in `factors`.
/// With `asVariance`, a chance p counts as p·(1 − p).
UNDERSTUDY_VECTORISED
double addExpected(const Matrix& chances, const Matrix& factors, Rows<const std::uint32_t> places,
                   float asVariance, float* __restrict expected, float* __restrict own) {
    constexpr std::size_t lanes = Sampler::lanes;
    const std::size_t width = chances.cols();
    double logs = 0;
    double product = 1;
    for (std::size_t record = 0; record < places.rows(); ++record) {
        const std::span<const std::uint32_t> rows = places.row(record).subspan(1);
        float sums[lanes] = {};
        for (std::size_t first = 0; first < width; first += lanes) {
            float block[lanes];
            std::copy_n(chances.data() + places(record) + first, lanes, block);
            for (const std::uint32_t row : rows) {
                const float* factor = factors.data() + row + first;
#pragma omp simd
                for (std::size_t i = 0; i < lanes; ++i)
                    block[i] *= factor[i];
            }
#pragma omp simd
            for (std::size_t i = 0; i < lanes; ++i)
                sums[i] += own[first + i] = block[i];
        }
        float total = 1e-30F;
        for (const float sum : sums)
            total += sum;
        // One logarithm serves several records.
        product *= total;
        if (record % 4 == 3)
            logs += std::log(std::exchange(product, 1));
        for (std::size_t first = 0; first < width; first += lanes) {
            float block[lanes];
#pragma omp simd
            for (std::size_t i = 0; i < lanes; ++i) {
                const float chance = own[first + i] / total;
                block[i] = chance * (1 - asVariance * chance);
            }
            for (const std::uint32_t row : rows) {
                float* counts = expected + row + first;
#pragma omp simd
                for (std::size_t i = 0; i < lanes; ++i)
                    counts[i] += block[i];
            }
        }
    }
    return logs + std::log(product);
}

} // namespace

/// The dual of one variable's problem. All its tilts lie in one matrix, and their logs in one
/// vector.
class TiltFit::StepFit {
public:
    StepFit(const TiltFit& fit, std::size_t rank)
        : m_step(fit.m_sampler.steps()[rank]),
          m_aimed(fit.m_aimed[rank]),
          m_values(fit.m_sampler.sizes()[m_step.variable]),
          m_width(m_step.chances.cols()),
          m_weight(fit.m_weight),
          m_places(fit.m_records.rows(), m_aimed.size() + 1) {
        for (std::size_t record = 0; record < m_places.rows(); ++record)
            m_places(record) = m_width * fit.m_sampler.rowFor(m_step, fit.m_records.row(record));
        for (std::size_t index = 0; index < m_aimed.size(); ++index)
            addTarget(index, fit.m_records);
        m_factors = Matrix(m_pooling.size() / m_values, m_width, 1);
        m_parts.assign(populationParts, m_factors);
    }

    std::vector<double> start() const {
        std::vector<double> logs;
        for (const Aimed& one : m_aimed)
            logs.insert(logs.end(), one.logs.begin(), one.logs.end());
        return logs;
    }

    double evaluate(std::span<const double> logs, std::span<double> gradient) {
        std::vector<float> factors(logs.size());
        for (std::size_t count = 0; count < logs.size(); ++count)
            factors[count] =
                std::exp(static_cast<float>(std::clamp(logs[count], -2 * largestLog, largestLog)));
        forEachCell([&](std::size_t place, std::uint32_t count) {
            m_factors.data()[place] = factors[count];
        });
        double loss = pass(false, m_expected);
        for (std::size_t count = 0; count < logs.size(); ++count) {
            loss += logs[count] * (m_slack[count] * logs[count] / 2 - m_counts[count]);
            gradient[count] = m_expected[count] + m_slack[count] * logs[count] - m_counts[count];
        }
        return std::isfinite(loss) && std::ranges::max(logs) <= largestLog ? loss : HUGE_VAL;
    }

    void curvature(std::span<double> diagonal) {
        if (m_freedom.empty()) {
            pass(true, m_freedom);
            for (std::size_t count = 0; count < diagonal.size(); ++count)
                m_freedom[count] =
                    std::max(0.05, (m_freedom[count] + 1e-3) / (m_expected[count] + 1e-3));
        }
        for (std::size_t count = 0; count < diagonal.size(); ++count)
            diagonal[count] =
                m_freedom[count] *
                    std::max(m_expected[count], (m_expected[count] + m_counts[count]) / 2) +
                m_slack[count];
    }

    /// `logs` are those that were evaluated last.
    std::vector<Tilt> tilts(std::span<const double> logs) {
        std::vector<double> expected;
        pass(false, expected);
        Matrix shares(m_factors.rows(), m_width);
        forEachCell([&](std::size_t place, std::uint32_t count) {
            // A step of Newton's for this count alone tells where the fit would take it.
            const double missed = m_counts[count] - m_slack[count] * logs[count] - expected[count];
            double held = 0;
            for (const Matrix& part : m_parts)
                held += part.data()[place];
            shares.data()[place] = static_cast<float>(
                held * std::max(0.0, 1 + missed / (expected[count] + m_slack[count])));
        });
        for (std::size_t row = 0; row < shares.rows(); ++row) {
            const float all = std::reduce(shares.row(row).begin(), shares.row(row).end());
            for (float& share : shares.row(row))
                share = all > 0 ? share / all : 0;
        }
        std::vector<Tilt> all;
        std::size_t first = 0;
        for (const Aimed& one : m_aimed) {
            const std::size_t end = first + one.target.pooling.size() / m_values;
            all.push_back({m_step.variable, one.target.parents,
                           Matrix::copyOf(m_factors.view().slice(first, end)),
                           Matrix::copyOf(shares.view().slice(first, end))});
            first = end;
        }
        return all;
    }

private:
    /// Goes through the population under the present factors; see addExpected().
    double pass(bool asVariance, std::vector<double>& counts) {
        std::vector<double> losses(populationParts);
        parallelFor(populationParts, [&](std::size_t part, int) {
            std::ranges::fill(m_parts[part].values(), 0);
            std::vector<float> own(m_width);
            const std::size_t rows = m_places.rows();
            losses[part] = addExpected(m_step.chances, m_factors,
                                       m_places.view().slice(rows * part / populationParts,
                                                             rows * (part + 1) / populationParts),
                                       asVariance ? 1 : 0, m_parts[part].data(), own.data());
        });
        counts.assign(m_counts.size(), 0);
        for (const Matrix& part : m_parts)
            forEachCell([&](std::size_t place, std::uint32_t count) {
                counts[count] += m_weight * part.data()[place];
            });
        return m_weight * std::reduce(losses.begin(), losses.end());
    }

    template <class Visit>
    void forEachCell(const Visit& visit) const {
        for (std::size_t cell = 0, place = 0; cell < m_pooling.size(); place += m_width) {
            for (std::size_t value = 0; value < m_values; ++value)
                visit(place + value, m_pooling[cell++]);
        }
    }

    void addTarget(std::size_t index, const Grid<std::uint16_t>& records) {
        const TiltTarget& target = m_aimed[index].target;
        const Tilt shape{target.variable, target.parents};
        const std::size_t firstRow = m_pooling.size() / m_values;
        const std::size_t firstCount = m_counts.size();
        std::vector<double> held(target.pooling.size() / m_values);
        for (std::size_t record = 0; record < records.rows(); ++record) {
            const std::size_t row = shape.rowFor(records.row(record));
            m_places(record, index + 1) = m_width * (firstRow + row);
            held[row] += m_weight;
        }
        for (const std::uint32_t count : target.pooling)
            m_pooling.push_back(firstCount + count);
        m_counts.insert(m_counts.end(), target.counts.begin(), target.counts.end());
        m_slack.insert(m_slack.end(), target.slack.begin(), target.slack.end());
        // No factor can change how many records the parents' cell has, so its counts are made to
        // add up to that. It leaves the solution as it is, and is found much sooner.
        for (std::size_t row = 0; row < held.size(); ++row) {
            std::vector<std::uint32_t> own(&m_pooling[(firstRow + row) * m_values],
                                           &m_pooling[(firstRow + row) * m_values] + m_values);
            std::ranges::sort(own);
            own.erase(std::unique(own.begin(), own.end()), own.end());
            double slack = 0;
            for (const std::uint32_t count : own) {
                held[row] -= m_counts[count];
                slack += m_slack[count];
            }
            for (const std::uint32_t count : own)
                m_counts[count] += held[row] * m_slack[count] / slack;
        }
    }

    const Sampler::Step& m_step;
    const std::vector<Aimed>& m_aimed;
    std::size_t m_values;
    std::size_t m_width;
    double m_weight;
    Grid<std::uint32_t>
        m_places; ///< For each record, where its rows of chances and of factors start.
    std::vector<std::uint32_t> m_pooling;
    std::vector<double> m_counts;
    std::vector<double> m_slack;
    std::vector<double> m_expected;
    std::vector<double>
        m_freedom; ///< The share of each count that the earlier variables leave open.
    Matrix m_factors;
    std::vector<Matrix> m_parts;
};

TiltFit::TiltFit(Sampler sampler, std::size_t rows, double total, std::uint64_t seed)
    : m_sampler(std::move(sampler)),
      m_records(rows, m_sampler.sizes().size()),
      m_weight(total / static_cast<double>(rows)),
      m_seed(seed),
      m_aimed(m_sampler.steps().size()) {}

void TiltFit::aim(std::size_t id, TiltTarget target) {
    std::vector<Aimed>& all = m_aimed[m_sampler.rankOf(target.variable)];
    auto same = std::ranges::find(all, id, &Aimed::id);
    if (same == all.end())
        same = all.insert(same, {id, {}, std::vector<double>(target.counts.size())});
    same->target = std::move(target);
}

void TiltFit::sweep(const Stopping& stopping, const Progress& progress) {
    for (std::size_t rank = 0; rank < m_aimed.size(); ++rank) {
        if (!m_aimed[rank].empty()) {
            StepFit fit(*this, rank);
            std::vector<double> logs = fit.start();
            const Objective objective{
                [&](std::span<const double> point, std::span<double> gradient) {
                    progress.checkpoint();
                    return fit.evaluate(point, gradient);
                },
                [&](std::span<double> diagonal) { fit.curvature(diagonal); }};
            minimise(objective, logs, stopping);
            auto next = logs.begin();
            for (Aimed& one : m_aimed[rank]) {
                std::copy_n(next, one.logs.size(), one.logs.begin());
                next += std::ssize(one.logs);
            }
            m_sampler.setTilts(rank, fit.tilts(logs));
        }
        Random random(m_seed + rank);
        m_sampler.fill(m_sampler.steps()[rank], m_records, random);
    }
}

} // namespace understudy::graphical
