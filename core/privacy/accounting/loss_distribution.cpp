#include "core/privacy/accounting/loss_distribution.h"

#include "core/numeric/scalar.h"

#include <fftw3.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <mutex>

namespace understudy {
namespace {

using Masses = LossDistribution::Masses;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double mostPointsInEvent = 1 << 17;
constexpr double mostPointsInAll = 1 << 22;

/// The chances, under P and under Q, that the loss log(P/Q) exceeds some value.
struct Tails {
    double p = 0;
    double q = 0;
};

/// One run of an event. When `removed`, P is the output with the unit and Q the one without.
class Loss {
public:
    Loss(const Event& event, bool removed, double cutMass) : m_event(event), m_removed(removed) {
        if (event.kind == Event::Kind::Gaussian) {
            const double reach = normalTailInverse(cutMass) * event.noise;
            low = removed ? lossAt(-reach) : -lossAt(reach);
            high = removed ? lossAt(1 + reach) : -lossAt(-reach);
        } else {
            high = event.kind == Event::Kind::Laplace ? 1 / event.noise : event.epsilon;
            low = -high;
        }
    }

    Tails tails(double loss) const {
        if (m_event.kind == Event::Kind::Gaussian)
            return gaussianTails(loss);
        const double delta = m_event.delta;
        if (loss < low)
            return {1, 1 - delta};
        if (loss >= high)
            return {delta, 0};
        if (m_event.kind == Event::Kind::Laplace)
            return {1 - std::exp((loss - high) / 2) / 2, std::exp(-(high + loss) / 2) / 2};
        const double lie = (1 - delta) / (1 + std::exp(high));
        return {1 - lie, lie};
    }

    /// Roughly the loss's variance, from which the grid is chosen.
    double variance() const {
        if (m_event.kind != Event::Kind::Gaussian)
            return std::min(high * high, 1.0);
        const double muSquared = 1 / (m_event.noise * m_event.noise);
        const double rate = m_event.rate;
        return std::min(
            {rate * rate * std::expm1(std::min(muSquared, 100.0)), rate * muSquared, 1.0});
    }

    double low = 0;
    double high = 0;

private:
    double lossAt(double output) const {
        const double exponent = (output - 0.5) / (m_event.noise * m_event.noise);
        return logAdd(std::log1p(-m_event.rate), std::log(m_event.rate) + exponent);
    }

    /// The inverse of lossAt().
    double outputAt(double loss) const {
        const double rate = m_event.rate;
        if (loss <= std::log1p(-rate))
            return -infinity;
        const double exponent = rate == 1 || loss > 40
                                    ? loss - std::log(rate)
                                    : std::log1p(std::max(-1.0, std::expm1(loss) / rate));
        return m_event.noise * m_event.noise * exponent + 0.5;
    }

    Tails gaussianTails(double loss) const {
        const double sign = m_removed ? 1 : -1;
        const double output = outputAt(sign * loss);
        const double without = normalTail(sign * output / m_event.noise);
        const double with = (1 - m_event.rate) * without +
                            m_event.rate * normalTail(sign * (output - 1) / m_event.noise);
        return m_removed ? Tails{with, without} : Tails{without, with};
    }

    Event m_event;
    bool m_removed;
};

Masses discretise(const Loss& loss, double step) {
    Masses masses{step, std::llround(std::floor(loss.low / step)) - 1};
    masses.finite.resize(std::llround(std::ceil(loss.high / step)) + 2 - masses.first);
    Tails before = loss.tails(step * masses.first);
    masses.finite[0] = 1 - before.p;
    for (std::size_t i = 1; i < masses.finite.size(); ++i) {
        const double start = step * (masses.first + static_cast<long long>(i) - 1);
        const Tails after = loss.tails(step * (masses.first + static_cast<long long>(i)));
        const double p = std::max(0.0, before.p - after.p);
        const double q = before.q - after.q;
        // This split keeps the interval's mass under both P and Q.
        const double upper =
            q > 0 ? std::clamp((p - std::exp(start + std::log(q))) / -std::expm1(-step), 0.0, p)
                  : p;
        masses.finite[i - 1] += p - upper;
        masses.finite[i] += upper;
        before = after;
    }
    masses.infinite = before.p;
    return masses;
}

/// A grid index that the composed loss passes, upward for a `sign` of 1 and downward for −1, with
/// probability at most `cutMass`. It is the best of several Chernoff bounds.
double reach(const std::vector<Masses>& parts, std::span<const Event> events, double sign,
             double cutMass) {
    std::vector<std::vector<double>> logMasses;
    double extreme = 0;
    for (std::size_t e = 0; e < parts.size(); ++e) {
        for (double& mass : logMasses.emplace_back(parts[e].finite))
            mass = std::log(mass);
        const double end = sign > 0 ? static_cast<double>(parts[e].finite.size()) : 0;
        extreme += sign * (parts[e].first + end) * events[e].count;
    }
    const auto bound = [&](double slope) {
        double logMoment = 0;
        for (std::size_t e = 0; e < parts.size(); ++e) {
            const auto term = [&](std::size_t i) {
                return logMasses[e][i] + sign * slope * (parts[e].first + static_cast<double>(i));
            };
            double largest = -infinity;
            for (std::size_t i = 0; i < logMasses[e].size(); ++i)
                largest = std::max(largest, term(i));
            double sum = 0;
            for (std::size_t i = 0; i < logMasses[e].size(); ++i)
                sum += term(i) > largest - 50 ? std::exp(term(i) - largest) : 0;
            logMoment += (largest + std::log(sum)) * events[e].count;
        }
        return (logMoment - std::log(cutMass)) / slope;
    };
    // The bound is unimodal in the slope, so stop when it first rises.
    double best = infinity;
    for (int i = 0; i < 30; ++i) {
        const double next = bound(std::pow(2.5, -i));
        if (next > best)
            break;
        best = next;
    }
    return sign * std::min(best, extreme);
}

/// Transforms `values` to `spectrum`, or back without dividing by the size. FFTW's round-off stays
/// near one unit in the last place, which the smallest δ needs.
void transform(std::vector<double>& values, std::vector<std::complex<double>>& spectrum,
               bool back) {
    static std::mutex planner;
    const auto size = static_cast<int>(values.size());
    auto* waves = reinterpret_cast<fftw_complex*>(spectrum.data());
    const std::scoped_lock lock(planner);
    fftw_plan plan = back ? fftw_plan_dft_c2r_1d(size, waves, values.data(), FFTW_ESTIMATE)
                          : fftw_plan_dft_r2c_1d(size, values.data(), waves, FFTW_ESTIMATE);
    fftw_execute(plan);
    fftw_destroy_plan(plan);
}

/// The circular convolution of the parts, read off from the index `first`.
std::vector<double> convolve(const std::vector<Masses>& parts, std::span<const Event> events,
                             long long first, long long size) {
    const auto wrapped = [size](long long index) { return (index % size + size) % size; };
    std::vector<double> values(size);
    std::vector<std::complex<double>> spectrum(size / 2 + 1);
    std::vector<std::complex<double>> product(spectrum.size(), 1 / static_cast<double>(size));
    for (std::size_t e = 0; e < parts.size(); ++e) {
        std::fill(values.begin(), values.end(), 0);
        for (std::size_t i = 0; i < parts[e].finite.size(); ++i)
            values[wrapped(parts[e].first + static_cast<long long>(i))] += parts[e].finite[i];
        transform(values, spectrum, false);
        const auto count = static_cast<double>(events[e].count);
        const double negligible = std::exp(-160 / count);
        for (std::size_t k = 0; k < spectrum.size(); ++k) {
            const double square = std::norm(spectrum[k]);
            product[k] *= square < negligible ? 0
                                              : std::polar(std::pow(square, count / 2),
                                                           count * std::arg(spectrum[k]));
        }
    }
    transform(values, product, true);
    std::rotate(values.begin(), values.begin() + wrapped(first), values.end());
    for (double& mass : values)
        mass = std::max(0.0, mass);
    return values;
}

Masses compose(std::span<const Event> events, bool removed, double cutMass) {
    double runs = 0;
    for (const Event& event : events)
        runs += static_cast<double>(event.count);
    std::vector<Loss> losses;
    double variance = 0;
    double widest = 0;
    for (const Event& event : events) {
        const Loss& loss = losses.emplace_back(event, removed, cutMass / runs);
        variance += loss.variance() * event.count;
        widest = std::max(widest, loss.high - loss.low);
    }
    // The grid adds about step²/6 to the variance of each run: here a tenth of a percent. A few
    // runs are cheap, and get a finer grid.
    const double fineness = 12 + 200 / std::sqrt(runs);
    double step =
        std::max({std::sqrt(variance / runs) / fineness, widest / mostPointsInEvent, 1e-12});
    for (int attempt = 0; attempt < 8; ++attempt) {
        std::vector<Masses> parts;
        double lost = cutMass + 1e-14 + 1e-15 * runs;
        for (std::size_t e = 0; e < events.size(); ++e)
            lost += parts.emplace_back(discretise(losses[e], step)).infinite * events[e].count;
        // Mass below the window wraps around to its top, which only raises δ.
        const double first = std::floor(reach(parts, events, -1, cutMass));
        const double size = std::max(2.0, reach(parts, events, 1, cutMass) - first + 2);
        if (size <= mostPointsInAll) {
            const long long points = std::bit_ceil(static_cast<unsigned>(size));
            return {step, std::llround(first), convolve(parts, events, std::llround(first), points),
                    lost};
        }
        step *= 2 * size / mostPointsInAll;
    }
    return {.infinite = 1};
}

double lossOf(const Masses& masses, std::size_t i) {
    return masses.step * (masses.first + static_cast<double>(i));
}

double epsilonOf(const Masses& masses, double delta) {
    if (masses.infinite >= delta)
        return infinity;
    // Walks down the grid. For ε between point i and the one above it,
    // δ(ε) = above − exp(ε − loss(i)) · weighted.
    double above = masses.infinite;
    double weighted = 0;
    const double decay = std::exp(-masses.step);
    for (std::size_t i = masses.finite.size(); i-- > 0;) {
        if (above - weighted > delta) {
            const double rise = std::min(masses.step, std::log((above - delta) / weighted));
            return std::max(0.0, lossOf(masses, i) + rise);
        }
        above += masses.finite[i];
        weighted = (weighted + masses.finite[i]) * decay;
    }
    return std::max(0.0, lossOf(masses, 0));
}

} // namespace

LossDistribution::LossDistribution(std::span<const Event> events, double smallestDelta) {
    if (events.empty())
        return;
    for (const bool removed : {false, true})
        m_directions[removed ? 1 : 0] = compose(events, removed, smallestDelta * 1e-4);
}

double LossDistribution::delta(double epsilon) const {
    double worst = 0;
    for (const Masses& masses : m_directions) {
        double sum = masses.infinite;
        for (std::size_t i = masses.finite.size(); i > 0 && lossOf(masses, i - 1) > epsilon; --i)
            sum -= masses.finite[i - 1] * std::expm1(epsilon - lossOf(masses, i - 1));
        worst = std::max(worst, sum);
    }
    return std::min(1.0, worst);
}

double LossDistribution::epsilon(double delta) const {
    return std::max(epsilonOf(m_directions[0], delta), epsilonOf(m_directions[1], delta));
}

} // namespace understudy
