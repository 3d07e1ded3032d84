#include "core/privacy/accounting/accountant.h"

#include "core/base/error.h"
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

double calibrateNoise(double rate, std::size_t steps, double epsilon, double delta) {
    (void)Event::gaussian(1, rate, steps);
    const double mu = gaussianMu(epsilon, delta);
    const double root = std::sqrt(static_cast<double>(steps));
    // Sampling can only help, so the unsampled noise is always enough.
    double enough = root / mu;
    if (rate == 1)
        return enough;
    double tooLittle = smallestNoise;

    // Secant steps on log ε against log noise, from the central limit's estimate, inside a bracket.
    double noise = 1 / std::sqrt(std::log1p(std::pow(mu / (rate * root), 2)));
    double lastNoise = 0;
    double lastExcess = 0;
    for (int i = 0; i < 60 && enough > tooLittle * 1.001; ++i) {
        if (!(noise > tooLittle && noise < enough))
            noise = std::sqrt(tooLittle * enough);
        const double excess =
            std::log(accountEpsilon({Event::gaussian(noise, rate, steps)}, delta) / epsilon);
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
