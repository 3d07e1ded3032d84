// The curator's noisy gradients: who is sampled at each step, and the noise that the sum gets.

#include "core/base/dispatch.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/privacy/accounting/accountant.h"
#include "core/privacy/curator_state.h"
#include "core/privacy/gradients/clipped_gradients.h"

#include <sodium.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace understudy {
namespace {

constexpr std::size_t mostSteps = 10'000'000;
constexpr double totalsPerRadius = 0x1p30;

/// A unit that takes part in a step.
struct Drawn {
    std::uint64_t draw = 0; ///< Secret, and fresh at each step.
    std::size_t unit = 0;
};

/// Poisson sampling without a coin for each unit and step: each unit draws the geometric wait until
/// it next takes part, from its own ticket.
class Calendar {
public:
    Calendar(const GradientSchedule& schedule, std::vector<std::uint64_t> tickets,
             NoiseSource& noise)
        : m_hash(noise),
          m_tickets(std::move(tickets)),
          m_bands(schedule.bands()),
          m_logMiss(std::log1p(-schedule.rate)),
          m_due(schedule.steps) {
        for (std::size_t unit = 0; unit < m_tickets.size(); ++unit)
            book(unit, draw(Use::Group, 0, unit) % m_bands);
    }

    /// The units of `step`, in the order of their draws. Take each step once, in order.
    std::vector<Drawn> take(std::size_t step) {
        std::vector<Drawn> batch;
        for (const std::uint32_t unit : std::exchange(m_due[step], {})) {
            batch.push_back({draw(Use::Order, step, unit), unit});
            book(unit, step + m_bands);
        }
        std::ranges::sort(batch, {}, &Drawn::draw);
        return batch;
    }

    std::uint64_t seed(std::size_t step, std::size_t unit, std::size_t row) const {
        return draw(Use::Seed, step, unit) + row;
    }

private:
    enum class Use : std::uint32_t { Group, Wait, Order, Seed };

    std::uint64_t draw(Use use, std::size_t step, std::size_t unit) const {
        const auto which = static_cast<std::uint32_t>(step << 2) | static_cast<std::uint32_t>(use);
        return m_hash({reinterpret_cast<const char*>(&which), sizeof which}, m_tickets[unit]);
    }

    /// Finds the first of its group's steps, from `from` on, that takes the unit.
    void book(std::size_t unit, std::size_t from) {
        if (from >= m_due.size())
            return;
        const double uniform =
            static_cast<double>((draw(Use::Wait, from, unit) >> 11) + 1) * 0x1p-53;
        const double step = static_cast<double>(from) + std::floor(std::log(uniform) / m_logMiss) *
                                                            static_cast<double>(m_bands);
        if (step < static_cast<double>(m_due.size()))
            m_due[static_cast<std::size_t>(step)].push_back(static_cast<std::uint32_t>(unit));
    }

    SecretHash m_hash;
    std::vector<std::uint64_t> m_tickets;
    std::size_t m_bands;
    double m_logMiss;
    std::vector<std::vector<std::uint32_t>> m_due;
};

/// Halves a sorted batch by the bits of its draws until no part has more than `most` units. So one
/// more unit changes one bucket, or splits it, and leaves all others exactly as they were.
void cutIntoBuckets(std::span<const Drawn> batch, std::size_t most, int bit,
                    std::vector<std::span<const Drawn>>& buckets) {
    if (batch.size() <= most) {
        if (!batch.empty())
            buckets.push_back(batch);
        return;
    }
    const auto isLow = [&](const Drawn& drawn) { return (drawn.draw >> bit & 1) == 0; };
    const std::size_t low =
        bit < 0 ? most : std::partition_point(batch.begin(), batch.end(), isLow) - batch.begin();
    cutIntoBuckets(batch.first(low), most, bit - 1, buckets);
    cutIntoBuckets(batch.subspan(low), most, bit - 1, buckets);
}

/// Scales each column of C to a length just under 1.
void normaliseColumns(MatrixD& mixing) {
    for (std::size_t column = 0; column < mixing.rows(); ++column) {
        const std::size_t count = std::min(mixing.cols(), mixing.rows() - column);
        double square = 0;
        for (std::size_t k = 0; k < count; ++k)
            square += mixing(column + k, k) * mixing(column + k, k);
        const double length = std::sqrt(square) * (1 + 1e-6);
        expect(std::isfinite(length) && mixing(column, 0) > 1e-6 * length,
               "a mixing matrix with a positive diagonal");
        for (std::size_t k = 0; k < count; ++k)
            mixing(column + k, k) /= length;
    }
}

/// Totals are whole numbers, so they add up exactly, in any order.
UNDERSTUDY_VECTORISED void addRounded(double* totals, std::span<const float> values, double scale) {
    for (std::size_t i = 0; i < values.size(); ++i)
        totals[i] += std::nearbyint(values[i] * scale);
}

UNDERSTUDY_VECTORISED void subtractScaled(std::span<float> from, float factor,
                                          const float* __restrict values) {
    for (std::size_t i = 0; i < from.size(); ++i)
        from[i] -= factor * values[i];
}

/// out = (exactScale · exact + noiseScale · noise, rounded to a whole number) · step.
template <class T>
UNDERSTUDY_VECTORISED void addAndRound(const T* exact, double exactScale,
                                       std::span<const float> noise, double noiseScale, double step,
                                       float* out) {
    // Adding zero turns −0 into 0, whose sign would tell on which side the sum lay.
    for (std::size_t i = 0; i < noise.size(); ++i)
        out[i] = static_cast<float>(
            (std::nearbyint(exactScale * exact[i] + noiseScale * noise[i]) + 0.0) * step);
}

} // namespace

class Curator::Gradients final : public GradientStream {
public:
    Gradients(State& state, QString step, GradientSchedule schedule, double multiplier)
        : m_state(state),
          m_clearance(state.clearances),
          m_step(std::move(step)),
          m_schedule(std::move(schedule)),
          m_multiplier(multiplier),
          m_calendar(m_schedule, state.unitTickets(), state.noise),
          m_workers(threadCount()) {}
    Gradients(const Gradients&) = delete;
    Gradients& operator=(const Gradients&) = delete;
    ~Gradients() override {
        if (!m_history.empty())
            sodium_memzero(m_history.data(), m_history.values().size_bytes());
    }

    double multiplier() const override { return m_multiplier; }
    std::size_t stepsTaken() const override { return m_taken; }

    void next(const GradientQuery& query, std::span<float> sum) override {
        const std::size_t count = query.network.parameterCount();
        expect(query.radius >= 1e-6 && query.radius <= 1e6, "a clipping radius within range");
        expect(sum.size() == count && (m_history.rows() == 0 || count == m_history.cols()),
               "the same number of parameters at each step of correlated noise");
        expect(m_taken < m_schedule.steps && m_clearance == m_state.clearances && !m_broken,
               "a step within the plan");
        m_state.progress.checkpoint();
        m_broken = true;
        if (m_taken % m_schedule.bands() == 0)
            m_state.takeRound(m_step);
        if (m_taken == 0)
            m_history = Matrix(m_schedule.bands() - 1, count);

        const std::vector<Drawn> batch = m_calendar.take(m_taken);
        std::vector<std::span<const Drawn>> buckets;
        cutIntoBuckets(batch, BucketClipper::mostUnits(query.network), 63, buckets);
        query.network.layOut(query.parameters, m_maps[count]);
        if (buckets.size() == 1)
            release(bucketSum(query, buckets.front(), m_workers.front()), 1 / query.radius,
                    query.radius, sum);
        else
            release(total(query, buckets), 1 / totalsPerRadius, query.radius, sum);
        ++m_taken;
        m_broken = false;
    }

private:
    struct Worker {
        /// By the number of parameters, so that networks that take turns keep their memory.
        std::map<std::size_t, BucketClipper> clippers;
        std::vector<double> totals;
    };

    std::span<const float> bucketSum(const GradientQuery& query, std::span<const Drawn> bucket,
                                     Worker& worker) const {
        m_state.progress.checkpoint();
        std::vector<std::size_t> records;
        std::vector<std::uint64_t> seeds;
        std::vector<std::size_t> starts{0};
        for (const Drawn& drawn : bucket) {
            const std::size_t first = m_state.unitStart(drawn.unit);
            for (std::size_t r = first; r < m_state.unitStart(drawn.unit + 1); ++r) {
                if (m_state.counts(r)) {
                    records.push_back(r);
                    seeds.push_back(m_calendar.seed(m_taken, drawn.unit, r - first));
                }
            }
            if (records.size() > starts.back())
                starts.push_back(records.size());
        }
        const std::size_t count = query.network.parameterCount();
        return worker.clippers[count].sum(
            query, m_maps.at(count), starts, m_state.plan.unit().maxRows > 1,
            [&](std::size_t begin, std::size_t end, Rows<float> inputs, Rows<float> side) {
                query.prepare(Block(m_state.owner, 0, end - begin, &records[begin]),
                              std::span(seeds).subspan(begin, end - begin), inputs, side);
            });
    }

    std::span<const double> total(const GradientQuery& query,
                                  const std::vector<std::span<const Drawn>>& buckets) {
        const std::size_t count = query.network.parameterCount();
        for (Worker& worker : m_workers)
            worker.totals.clear();
        parallelFor(buckets.size(), [&](std::size_t index, int thread) {
            Worker& worker = m_workers[thread];
            worker.totals.resize(count);
            addRounded(worker.totals.data(), bucketSum(query, buckets[index], worker),
                       totalsPerRadius / query.radius);
        });
        std::vector<double>& totals = m_workers.front().totals;
        totals.resize(count);
        for (std::size_t thread = 1; thread < m_workers.size(); ++thread) {
            const std::vector<double>& more = m_workers[thread].totals;
            std::transform(more.begin(), more.end(), totals.begin(), totals.begin(), std::plus());
        }
        return totals;
    }

    /// Turns a run of this step's row of Z into that of C⁻¹Z, and keeps it for the later steps.
    void correlate(std::size_t first, std::span<float> noise) {
        const std::size_t kept = m_history.rows();
        if (kept == 0)
            return;
        const std::span<const double> row = m_schedule.mixing.row(m_taken);
        for (std::size_t k = 1; k <= std::min(kept, m_taken); ++k)
            subtractScaled(noise, static_cast<float>(row[k]),
                           &m_history((m_taken - k) % kept, first));
        const auto inverse = static_cast<float>(1 / row[0]);
        for (float& value : noise)
            value *= inverse;
        std::ranges::copy(noise, &m_history(m_taken % kept, first));
    }

    /// `toRadii` turns the exact values into multiples of the radius.
    template <class T>
    void release(std::span<const T> exact, double toRadii, double radius, std::span<float> sum) {
        // The answer's grid is thousands of times coarser than the floats that the noise is made
        // of.
        constexpr double stepsPerSigma = 64;
        const double step = m_multiplier / stepsPerSigma;
        const double unit = m_state.tap ? 1 : radius;
        m_state.noise.drawNormal(sum.size(), [&](std::size_t first, std::span<float> noise) {
            correlate(first, noise);
            addAndRound(&exact[first], toRadii / step, noise, stepsPerSigma, step * unit,
                        &sum[first]);
        });
        if (!m_state.tap)
            return;
        Release answer{Release::Kind::SampledSum, m_step, 1, m_multiplier};
        answer.rate = m_schedule.rate;
        answer.group = m_taken % m_schedule.bands();
        answer.exact.reserve(exact.size());
        for (const T value : exact)
            answer.exact.push_back(value * toRadii);
        answer.noisy.assign(sum.begin(), sum.end());
        m_state.tap(answer);
        expect(answer.noisy.size() == sum.size(), "a tap that keeps the answer's size");
        for (std::size_t i = 0; i < sum.size(); ++i)
            sum[i] = static_cast<float>(answer.noisy[i] * radius);
    }

    State& m_state;
    std::size_t m_clearance;
    QString m_step;
    GradientSchedule m_schedule;
    double m_multiplier;
    Calendar m_calendar;
    std::vector<Worker> m_workers;
    std::map<std::size_t, Network::Maps> m_maps; ///< By the number of parameters.
    Matrix m_history;                            ///< The noise of the last steps, in a ring.
    std::size_t m_taken = 0;
    bool m_broken = false;
};

std::unique_ptr<GradientStream> Curator::beginGradients(const QString& step,
                                                        GradientSchedule schedule) {
    expect(schedule.steps >= 1 && schedule.steps <= mostSteps &&
               (schedule.mixing.empty() || schedule.mixing.rows() == schedule.steps) &&
               schedule.otherRounds <= 100 * mostSteps && m_state->unitCount() <= UINT32_MAX,
           "a schedule within range");
    normaliseColumns(schedule.mixing);
    const std::size_t rounds = schedule.roundsOf(schedule.steps);
    const double multiplier = beginSampling(step, schedule.rate, rounds + schedule.otherRounds);
    m_state->steps[m_state->stepIndex(step)].stage->roundsLeft = rounds;
    return std::make_unique<Gradients>(*m_state, step, std::move(schedule), multiplier);
}

double Curator::beginSampling(const QString& step, double rate, std::size_t rounds) {
    const std::size_t index = m_state->stepIndex(step);
    expect(index < m_state->steps.size() && plan().steps()[index].kind == PlanStep::Kind::Sampled &&
               !m_state->steps[index].stage && !m_state->joint && !m_state->countsAside,
           "a sampled step that has not begun");
    const double share = plan().steps()[index].share;
    const double multiplier =
        calibrateNoise(rate, rounds, plan().sampledBudget(share / plan().sampledShare()));
    m_state->steps[index].stage = {rate, multiplier, rounds, rounds};
    m_state->steps[index].spent = share;
    return multiplier;
}

} // namespace understudy
