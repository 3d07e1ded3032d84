#include "core/privacy/accounting/renyi.h"

#include "core/base/error.h"
#include "core/numeric/scalar.h"
#include "core/privacy/accounting/closed_form.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace understudy {
namespace {

/// Tenths up to 11, then whole numbers that thin out, far enough for the smallest ε.
const std::vector<double>& orders() {
    static const std::vector<double> list = [] {
        std::vector<double> result{1.01, 1.02, 1.05};
        for (int tenths = 11; tenths < 110; ++tenths)
            result.push_back(tenths / 10.0);
        for (int order = 11; order < 4'000'000; order += std::max(1, order / 32))
            result.push_back(order);
        return result;
    }();
    return list;
}

/// The series of Mironov, Talwar and Zhang (arXiv 1908.10530) for log E[(P/Q)^α]. For a whole order
/// it is the binomial sum. Otherwise every term counts as positive, which gives an upper bound.
double sampledGaussianMoment(double order, double sigma, double rate) {
    const bool whole = order == std::floor(order);
    const double split = sigma * sigma * std::log(1 / rate - 1) + 0.5;
    const auto power = [&](double k) {
        return k * std::log(rate) + (order - k) * std::log1p(-rate) +
               (k * k - k) / (2 * sigma * sigma);
    };
    double sum = -HUGE_VAL;
    double logBinomial = 0;
    for (int i = 0; !whole || i <= order; ++i) {
        const double j = order - i;
        const double term =
            logBinomial + (whole ? power(i)
                                 : logAdd(power(i) + logNormalTail((i - split) / sigma),
                                          power(j) + logNormalTail((split - j) / sigma)));
        sum = logAdd(sum, term);
        // Past the order, the true terms alternate and shrink, so the last one bounds the rest.
        if (!whole && i > order + 1 && (term < sum - 36 || i >= 1000))
            return logAdd(sum, term);
        logBinomial += std::log(std::abs(j) / (i + 1));
    }
    return sum;
}

double divergence(const Event& event, double order) {
    constexpr double largestSampledOrder = 20'000;
    switch (event.kind) {
    case Event::Kind::Gaussian: {
        const double unsampled = order / (2 * event.noise * event.noise);
        if (event.rate == 1 || order > largestSampledOrder)
            return unsampled;
        const double moment = sampledGaussianMoment(order, event.noise, event.rate);
        return std::clamp(moment / (order - 1), 0.0, unsampled);
    }
    case Event::Kind::Laplace:
        return logAdd(std::log(order / (2 * order - 1)) + (order - 1) / event.noise,
                      std::log((order - 1) / (2 * order - 1)) - order / event.noise) /
               (order - 1);
    case Event::Kind::Approximate:
        break;
    }
    // Randomised response is the worst ε-private mechanism.
    return (logAdd(order * event.epsilon, (1 - order) * event.epsilon) - logAdd(0, event.epsilon)) /
           (order - 1);
}

} // namespace

double logarithmicGamma(double mean) {
    expect(mean > 1, "a mean above 1");
    return lastPassing(1, 0,
                       [&](double gamma) { return (1 / gamma - 1) / -std::log(gamma) <= mean; });
}

RenyiCurve::RenyiCurve() : m_divergences(orders().size()) {}

RenyiCurve::RenyiCurve(const Event& event) {
    for (const double order : orders())
        m_divergences.push_back(static_cast<double>(event.count) * divergence(event, order));
}

RenyiCurve RenyiCurve::concentrated(double rho) {
    RenyiCurve curve;
    for (std::size_t i = 0; i < orders().size(); ++i)
        curve.m_divergences[i] = rho * orders()[i];
    return curve;
}

RenyiCurve& RenyiCurve::operator+=(const RenyiCurve& other) {
    for (std::size_t i = 0; i < m_divergences.size(); ++i)
        m_divergences[i] += other.m_divergences[i];
    return *this;
}

RenyiCurve RenyiCurve::bestOf(TrialLaw law, double mean) const {
    expect(law != TrialLaw::EachOnce, "a random number of trials");
    double logarithmicCost = HUGE_VAL;
    if (law == TrialLaw::Logarithmic) {
        const double logInverseGamma = -std::log(logarithmicGamma(mean));
        for (std::size_t i = 0; i < orders().size(); ++i)
            logarithmicCost = std::min(logarithmicCost, (1 - 1 / orders()[i]) * m_divergences[i] +
                                                            logInverseGamma / orders()[i]);
    }
    RenyiCurve best;
    // A divergence grows with its order, so a bound at a higher order holds at all lower ones.
    double bound = HUGE_VAL;
    for (std::size_t i = orders().size(); i-- > 0;) {
        const double order = orders()[i];
        double extra = logarithmicCost + std::log(mean) / (order - 1);
        if (law == TrialLaw::Poisson) {
            // The outcome of no trials adds its chance, e^(−mean), to the moment.
            const double own = mean * delta(std::log1p(1 / (order - 1)));
            extra = logAdd((order - 1) * own + std::log(mean), -mean) / (order - 1);
        }
        bound = std::min(bound, m_divergences[i] + extra);
        best.m_divergences[i] = bound;
    }
    return best;
}

double RenyiCurve::at(double order) const {
    const auto next = std::ranges::lower_bound(orders(), order);
    return next == orders().end() ? HUGE_VAL : m_divergences[next - orders().begin()];
}

double RenyiCurve::epsilon(double delta) const {
    double best = HUGE_VAL;
    for (std::size_t i = 0; i < orders().size(); ++i)
        best = std::min(best, m_divergences[i] + renyiToEpsilonOffset(orders()[i], delta));
    return std::max(0.0, best);
}

double RenyiCurve::delta(double epsilon) const {
    // The Bretagnolle–Huber bound on total variation holds at every ε.
    double logBest = std::log(-std::expm1(-m_divergences.front())) / 2;
    for (std::size_t i = 0; i < orders().size(); ++i) {
        const double order = orders()[i];
        logBest = std::min(
            logBest, (order - 1) * (m_divergences[i] - epsilon + renyiToEpsilonOffset(order, 1)));
    }
    return std::exp(logBest);
}

} // namespace understudy
