#include "core/privacy/accounting/composition.h"

#include "core/base/error.h"
#include "core/privacy/accounting/closed_form.h"
#include "core/privacy/noise.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace understudy {
namespace {

double deltaLeft(double delta, double setAside) {
    if (!(delta > setAside))
        throw badInput(
            phrase("These runs set aside δ = %1, which leaves nothing of %2.", setAside, delta),
            phrase("Give a larger δ, plan fewer runs, or declare the categories."));
    return delta - setAside;
}

std::size_t drawTrialCount(TrialLaw law, double mean, NoiseStream& noise) {
    const double gamma = law == TrialLaw::Logarithmic ? logarithmicGamma(mean) : 0;
    const auto chance = [&](double k) {
        return law == TrialLaw::Logarithmic
                   ? std::pow(1 - gamma, k) / (k * -std::log(gamma))
                   : std::exp(k * std::log(mean) - mean - std::lgamma(k + 1));
    };
    for (;;) {
        double left = static_cast<double>(noise.word() >> 11) * 0x1p-53;
        for (std::size_t k = law == TrialLaw::Logarithmic ? 1 : 0;; ++k) {
            const double p = chance(static_cast<double>(k));
            left -= p;
            if (left < 0)
                return k;
            // Rounding left the draw beyond the sum of all chances.
            if (static_cast<double>(k) > mean && p < 1e-30)
                break;
        }
    }
}

} // namespace

Spending composedCost(const std::vector<Plan>& plans, double delta) {
    expect(!plans.empty(), "at least one plan");
    if (plans.size() == 1)
        return {plans[0].budget().epsilon(), plans[0].budget().delta()};
    Spending plain;
    double rho = 0;
    bool allGaussian = true;
    for (const Plan& plan : plans) {
        const SampledBudget opaque = plan.isOpaque() ? plan.sampledBudget() : SampledBudget();
        plain.epsilon += opaque.epsilon;
        plain.delta +=
            plan.isOpaque() ? opaque.delta + plan.thresholdDelta() : plan.setAsideDelta();
        rho += plan.wholeRho();
        allGaussian = allGaussian && plan.accounting() == Accounting::Gaussian;
    }
    const double left = deltaLeft(delta, plain.delta);
    const double pooled =
        allGaussian ? gaussianEpsilon(std::sqrt(2 * rho), left) : concentratedEpsilon(rho, left);
    return {plain.epsilon + pooled, delta};
}

double SearchPlan::meanTrials() const {
    const double least = law == TrialLaw::Logarithmic ? 25 : law == TrialLaw::Poisson ? 10 : 0;
    return std::max(least, static_cast<double>(candidates.size()));
}

RenyiCurve searchCurve(const SearchPlan& search) {
    expect(search.candidates.size() > 1 && search.preparation.sampledShare() == 0,
           "several candidates and a pooled preparation");
    // A trial that draws its candidate at random is as private as the least private of them.
    double rho = 0;
    for (const Plan& plan : search.candidates) {
        expect(plan.sampledShare() == 0 && plan.thresholdDelta() == 0, "pooled steps in a trial");
        rho = std::max(rho, plan.rho());
    }
    RenyiCurve curve = RenyiCurve::concentrated(rho).bestOf(search.law, search.meanTrials());
    return curve += RenyiCurve::concentrated(search.preparation.rho());
}

Spending searchCost(const SearchPlan& search, double delta) {
    if (search.law != TrialLaw::EachOnce) {
        const double left = deltaLeft(delta, search.preparation.thresholdDelta());
        return {searchCurve(search).epsilon(left), delta};
    }
    std::vector<Plan> plans = search.candidates;
    plans.push_back(search.preparation);
    return composedCost(plans, delta);
}

std::vector<std::size_t> drawTrials(const SearchPlan& search, NoiseSource& source) {
    const std::size_t count = search.candidates.size();
    std::vector<std::size_t> trials(count);
    std::iota(trials.begin(), trials.end(), 0);
    if (search.law != TrialLaw::EachOnce) {
        NoiseStream noise = source.stream();
        trials.resize(drawTrialCount(search.law, search.meanTrials(), noise));
        for (std::size_t& candidate : trials)
            candidate = noise.below(count);
    }
    return trials;
}

} // namespace understudy
