#pragma once

#include "core/privacy/accounting/event.h"
#include "core/privacy/budget.h"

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

} // namespace understudy
