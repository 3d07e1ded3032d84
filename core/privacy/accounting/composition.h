#pragma once

#include "core/privacy/accounting/renyi.h"
#include "core/privacy/plan.h"

namespace understudy {

class NoiseSource;

/// An ε and a δ that were spent. Unlike a Budget they may be zero.
struct Spending {
    double epsilon = 0;
    double delta = 0;

    Spending operator+(Spending other) const {
        return {epsilon + other.epsilon, delta + other.delta};
    }
    Spending operator-(Spending other) const {
        return {epsilon - other.epsilon, delta - other.delta};
    }
    bool operator==(const Spending&) const = default;
};

/// The cost of runs that are planned together, composed tightly at `delta`. One plan costs its own
/// budget. Throws BadInput when the δ that the plans set aside leaves nothing of `delta`.
Spending composedCost(const std::vector<Plan>& plans, double delta);

/// A search over settings: one preparation, which is released, and then trials.
struct SearchPlan {
    Plan preparation;
    std::vector<Plan>
        candidates; ///< Each includes its score. With a random law, pooled steps only.
    /// Under a random law, each trial draws its own candidate.
    TrialLaw law = TrialLaw::EachOnce;

    /// The number of candidates, but at least 25 for the logarithmic law and 10 for Poisson's. A
    /// smaller mean would be cheap only because it would often compare nothing.
    double meanTrials() const;
};

/// The Rényi curve of a search with a random law, apart from the preparation's δ for thresholds.
RenyiCurve searchCurve(const SearchPlan& search);
Spending searchCost(const SearchPlan& search, double delta);

/// The candidate of each trial.
std::vector<std::size_t> drawTrials(const SearchPlan& search, NoiseSource& source);

} // namespace understudy
