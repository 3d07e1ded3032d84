#pragma once

#include "core/methods/mixture/settings.h"

namespace understudy::mixture {

std::vector<PlanStep> planSteps(DataKind kind, const MixtureOptions& choices);

/// What pays for the sizes and means of some groups, and for their covariances.
struct MomentBudget {
    Allowance means;
    Allowance covariances;

    /// That fraction of both.
    Allowance take(double fraction);
    /// Divides `more` between the two as they are divided now.
    void merge(Allowance more);
};

/// The plan's steps. Only a choice that rests on noisy answers moves an allowance to another step.
struct Allowances {
    explicit Allowances(Curator& curator);

    Allowance values;
    MomentBudget overall; ///< The mean of all records, and their principal axes.
    MomentBudget classes;
    Allowance centres;
    MomentBudget clusters;
    Allowance detail;
    Allowance votes;
    Allowance imageVotes;
    double noise; ///< On a count that took all but the votes.
};

} // namespace understudy::mixture
