#include "core/training/schedule.h"

#include "core/privacy/accounting/accountant.h"

#include <algorithm>
#include <limits>

namespace understudy {

double samplingRate(const RunSize& size, std::size_t bands) {
    return std::min(1.0, static_cast<double>(bands) * size.batch / size.units);
}

double expectedBatch(const RunSize& size, std::size_t bands) {
    return samplingRate(size, bands) * size.units / static_cast<double>(bands);
}

std::size_t chooseBands(const RunSize& size, const SampledBudget& budget, std::size_t most) {
    std::size_t best = 1;
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t bands = 1; bands <= std::min(most, size.steps); bands *= 2) {
        const double multiplier =
            calibrateNoise(samplingRate(size, bands), (size.steps + bands - 1) / bands, budget);
        // A long run's error is estimated from its start, which keeps the choice quick.
        const MixingProblem problem{
            .steps = std::min(size.steps, std::max(bands, MixingProblem::mostGeneralSteps)),
            .bands = bands,
            .toeplitz = true};
        const double noise = multiplier / expectedBatch(size, bands);
        const double error = noise * noise * mixingLoss(problem, solveMixing(problem));
        if (error >= least)
            break;
        least = error;
        best = bands;
    }
    return best;
}

GradientSchedule makeSchedule(const RunSize& size, const MixingProblem& problem,
                              const Progress& progress) {
    MixingProblem fitted = problem;
    fitted.steps = size.steps;
    fitted.bands = std::min(problem.bands, size.steps);
    return {samplingRate(size, fitted.bands), size.steps, cachedMixing(fitted, progress)};
}

double epsilonAfter(const GradientSchedule& schedule, double multiplier, std::size_t steps,
                    double delta, std::size_t earlierRounds) {
    const std::size_t rounds = schedule.roundsOf(steps) + earlierRounds;
    return rounds == 0
               ? 0
               : accountEpsilon({Event::gaussian(multiplier, schedule.rate, rounds)}, delta);
}

} // namespace understudy
