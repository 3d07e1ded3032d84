#pragma once

#include "core/privacy/accounting/event.h"
#include "core/privacy/budget.h"

#include <compare>
#include <vector>

namespace understudy {

/// The ε of the composed events at `delta`, never below the true value. Plain Gaussian events use
/// their closed form and all others their loss distribution, unless δ is too small for that.
double accountEpsilon(const std::vector<Event>& events, double delta);

/// The same by Rényi divergences alone, which is looser.
double renyiEpsilon(const std::vector<Event>& events, double delta);

/// The least noise multiplier, to 0.1%, with which `steps` Poisson-sampled Gaussian steps stay
/// within (ε, δ).
double calibrateNoise(double rate, std::size_t steps, double epsilon, double delta);

/// The least μ for which the event's δ(ε) lies below that of a Gaussian mechanism plus `slack`, at
/// every ε. It then composes as that mechanism does, also when it was chosen adaptively.
double dominatingMu(const Event& event, double slack);

/// What a sampled step may spend.
struct SampledBudget {
    double epsilon = 0;
    double delta = 0;
    /// Above 0, the limit is not `epsilon`: its dominatingMu() at `delta` must stay within this.
    double mu = 0;

    /// The μ of a Gaussian mechanism that spends as much.
    double strength() const;

    auto operator<=>(const SampledBudget&) const = default;
};

double calibrateNoise(double rate, std::size_t steps, const SampledBudget& budget);

} // namespace understudy
