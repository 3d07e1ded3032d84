#include "core/methods/mixture/budget.h"

#include <cmath>

namespace understudy::mixture {
namespace {

constexpr auto valuesStep = stepKey("Histograms and scale");
constexpr auto meanStep = stepKey("Overall mean");
constexpr auto axesStep = stepKey("Principal axes");
constexpr auto classMeansStep = stepKey("Class sizes and means");
constexpr auto classCovariancesStep = stepKey("Class covariances");
constexpr auto centresStep = stepKey("Cluster centres");
constexpr auto clusterMeansStep = stepKey("Cluster sizes and means");
constexpr auto clusterCovariancesStep = stepKey("Cluster covariances");
constexpr auto detailStep = stepKey("Fine detail");
constexpr auto votesStep = stepKey("Votes");
constexpr auto imageVotesStep = stepKey("Votes on decoded images");

} // namespace

// A mean has d values and a covariance d²/2, so covariances get most of each stage.
std::vector<PlanStep> planSteps(DataKind kind, const MixtureOptions& choices) {
    // A table needs a histogram of each column, images one of intensities, and vectors a length.
    const double values = kind == DataKind::Table ? 30 : kind == DataKind::Images ? 1 : 3;
    // Vectors have no bounds, so their mean may take several rounds to find.
    const double mean = kind == DataKind::Vectors ? 6.4 : 2.4;
    const double clustered = choices.clusters == 1 ? 0 : 1;
    std::vector<PlanStep> steps{
        {valuesStep, values},
        {meanStep, mean},
        {axesStep, 16 - mean},
        {classMeansStep, 4.95},
        {classCovariancesStep, 28.05},
        {centresStep, 15 * clustered},
        {clusterMeansStep, 10.5 * clustered},
        {clusterCovariancesStep, 24.5 * clustered},
        {detailStep,
         kind == DataKind::Images && choices.reducesFrequencies() && !choices.diagonal ? 18.0 : 0},
        {votesStep, choices.voteThreshold > 0 ? 25.0 : 0},
        {imageVotesStep, choices.imageVoteThreshold > 0 ? 25.0 : 0}};
    std::erase_if(steps, [](const PlanStep& step) { return step.share == 0; });
    return steps;
}

Allowance MomentBudget::take(double fraction) {
    Allowance both = covariances.take(fraction);
    both.merge(means.take(fraction));
    return both;
}

void MomentBudget::merge(Allowance more) {
    means.merge(more.take(means.share() / (means.share() + covariances.share())));
    covariances.merge(std::move(more));
}

Allowances::Allowances(Curator& curator)
    : values(curator.claim(valuesStep)),
      overall{curator.claim(meanStep), curator.claim(axesStep)},
      classes{curator.claim(classMeansStep), curator.claim(classCovariancesStep)},
      centres(curator.claim(centresStep)),
      clusters{curator.claim(clusterMeansStep), curator.claim(clusterCovariancesStep)},
      detail(curator.claim(detailStep)),
      votes(curator.claim(votesStep)),
      imageVotes(curator.claim(imageVotesStep)) {
    double all = values.share() + centres.share();
    for (const MomentBudget* stage : {&overall, &classes, &clusters})
        all += stage->means.share() + stage->covariances.share();
    noise = values.countNoise() * std::sqrt(values.share() / all);
}

} // namespace understudy::mixture
