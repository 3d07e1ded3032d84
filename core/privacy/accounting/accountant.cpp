#include "core/privacy/accounting/accountant.h"

#include "core/base/error.h"
#include "core/numeric/scalar.h"
#include "core/privacy/accounting/closed_form.h"
#include "core/privacy/accounting/loss_distribution.h"
#include "core/privacy/accounting/renyi.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace understudy {
namespace {

constexpr double smallestNoise = 1e-3;
constexpr double largestNoise = 1e12;
constexpr std::size_t mostRuns = 1'000'000'000;

void checkNoiseAndCount(double noise, std::size_t count) {
    if (!(noise >= smallestNoise && noise <= largestNoise))
        throw badInput(phrase("The noise multiplier cannot be %1.", noise),
                       phrase("Give a number from %1 to %2.", smallestNoise, largestNoise));
    if (count < 1 || count > mostRuns)
        throw badInput(phrase("The number of steps cannot be %1.", count),
                       phrase("Give a whole number from 1 to %1.", mostRuns));
}

void checkDelta(double delta) {
    (void)Budget(1, delta);
}

} // namespace

Event Event::gaussian(double multiplier, double rate, std::size_t count) {
    checkNoiseAndCount(multiplier, count);
    if (!(rate > 0 && rate <= 1))
        throw badInput(phrase("The sampling rate cannot be %1.", rate),
                       phrase("Give a number above 0 and at most 1."));
    return {.kind = Kind::Gaussian, .noise = multiplier, .rate = rate, .count = count};
}

Event Event::laplace(double scale, std::size_t count) {
    checkNoiseAndCount(scale, count);
    return {.kind = Kind::Laplace, .noise = scale, .count = count};
}

Event Event::approximate(double epsilon, double delta) {
    if (!(epsilon >= 0 && std::isfinite(epsilon) && delta >= 0 && delta < 1))
        throw badInput(phrase("A step cannot have ε = %1 and δ = %2.", epsilon, delta),
                       phrase("Give an ε of at least 0, and a δ from 0 to below 1."));
    return {.kind = Kind::Approximate, .epsilon = epsilon, .delta = delta};
}

double accountEpsilon(const std::vector<Event>& events, double delta) {
    checkDelta(delta);
    double muSquared = 0;
    std::vector<Event> rest;
    for (const Event& event : events) {
        if (event.isPlainGaussian())
            muSquared += static_cast<double>(event.count) / (event.noise * event.noise);
        else
            rest.push_back(event);
    }
    if (rest.empty())
        return gaussianEpsilon(std::sqrt(muSquared), delta);
    if (muSquared > 0)
        rest.push_back({.noise = 1 / std::sqrt(muSquared)});
    const LossDistribution losses(rest, delta);
    const double epsilon = losses.epsilon(delta);
    // When round-off takes much of δ, Rényi accounting may be the tighter bound.
    const bool strained = losses.delta(std::numeric_limits<double>::max()) > delta / 10;
    return strained ? std::min(epsilon, renyiEpsilon(events, delta)) : epsilon;
}

double renyiEpsilon(const std::vector<Event>& events, double delta) {
    checkDelta(delta);
    RenyiCurve total;
    for (const Event& event : events) {
        total += RenyiCurve(event);
        delta -= event.delta * static_cast<double>(event.count);
    }
    return delta > 0 ? total.epsilon(delta) : std::numeric_limits<double>::infinity();
}

double dominatingMu(const Event& event, double slack) {
    const double unsampled = std::sqrt(static_cast<double>(event.count)) / event.noise;
    if (event.rate == 1)
        return unsampled;
    constexpr int points = 96;
    const LossDistribution losses({&event, 1}, slack);
    // From here on the slack alone covers it.
    const double last = losses.epsilon(slack);
    if (!std::isfinite(last))
        return unsampled;
    const double step = last / points;
    std::vector<double> excess;
    for (int i = 0; i <= points; ++i)
        excess.push_back((losses.delta(i * step) - slack) / (1 - slack));
    // Both curves fall, and are convex in e^ε. So between two points, the event's lies below its
    // value at the first and below its chord, and the Gaussian's above any of its tangents.
    const auto dominates = [&](double mu) {
        for (int i = 0; i < points; ++i) {
            const double middle = (i + 0.5) * step;
            const auto tangentAt = [&](int point) {
                return normalTail(middle / mu - mu / 2) -
                       std::exp(point * step + logNormalTail(middle / mu + mu / 2));
            };
            if ((excess[i] > tangentAt(i) || excess[i + 1] > tangentAt(i + 1)) &&
                excess[i] > gaussianDelta(mu, (i + 1) * step) * (1 - 1e-9))
                return false;
        }
        return true;
    };
    return dominates(unsampled) ? lastPassing(unsampled, unsampled * 1e-9, dominates) : unsampled;
}

double SampledBudget::strength() const {
    return mu > 0 ? mu : gaussianMu(epsilon, delta);
}

double calibrateNoise(double rate, std::size_t steps, double epsilon, double delta) {
    return calibrateNoise(rate, steps, {epsilon, delta});
}

double calibrateNoise(double rate, std::size_t steps, const SampledBudget& budget) {
    (void)Event::gaussian(1, rate, steps);
    const double mu = budget.strength();
    const auto shareSpent = [&](const Event& event) {
        return budget.mu > 0 ? dominatingMu(event, budget.delta) / budget.mu
                             : accountEpsilon({event}, budget.delta) / budget.epsilon;
    };
    const double root = std::sqrt(static_cast<double>(steps));
    // Sampling can only help, so the unsampled noise is always enough.
    double enough = root / mu;
    if (rate == 1)
        return enough;
    double tooLittle = smallestNoise;

    // Secant steps on log cost against log noise, from the central limit's estimate, inside a
    // bracket.
    double noise = 1 / std::sqrt(std::log1p(std::pow(mu / (rate * root), 2)));
    double lastNoise = 0;
    double lastExcess = 0;
    for (int i = 0; i < 60 && enough > tooLittle * 1.001; ++i) {
        if (!(noise > tooLittle && noise < enough))
            noise = std::sqrt(tooLittle * enough);
        const double excess = std::log(shareSpent(Event::gaussian(noise, rate, steps)));
        (excess <= 0 ? enough : tooLittle) = noise;
        if (excess <= 0 && excess > -5e-4)
            break;
        const double slope = i == 0 ? -1.5 : (excess - lastExcess) / std::log(noise / lastNoise);
        lastNoise = noise;
        lastExcess = excess;
        // Aiming just past the root lands on the passing side.
        noise *= std::exp(std::clamp(-(excess + 2e-4) / slope, -1.0, 1.0));
    }
    return enough;
}

} // namespace understudy
