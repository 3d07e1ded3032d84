#pragma once

#include "core/privacy/accounting/accountant.h"
#include "core/privacy/gradients/gradients.h"
#include "core/training/mixing_matrix.h"

namespace understudy {

/// The public and noisy values that a run's sampling follows from.
struct RunSize {
    double units = 1; ///< The noisy number of records, or of people.
    double batch = 1; ///< The units wanted in a step.
    std::size_t steps = 1;
};

/// The rate at which each of `bands` groups must be sampled to fill the batch; at most 1.
double samplingRate(const RunSize& size, std::size_t bands);
/// The units that a step then takes on average, by which its noisy sum is divided.
double expectedBatch(const RunSize& size, std::size_t bands);

/// The power of two, up to `most`, whose prefix sums have the least error at (ε, δ). More bands
/// cancel more noise, and gain less from sampling.
std::size_t chooseBands(const RunSize& size, const SampledBudget& budget, std::size_t most = 32);

/// The schedule for `problem`'s bands, with its matrix solved or read from the cache.
GradientSchedule makeSchedule(const RunSize& size, const MixingProblem& problem,
                              const Progress& progress = {});

/// The ε at `delta` of the first `steps` steps of a schedule, and of `earlierRounds` before them.
double epsilonAfter(const GradientSchedule& schedule, double multiplier, std::size_t steps,
                    double delta, std::size_t earlierRounds = 0);

} // namespace understudy
