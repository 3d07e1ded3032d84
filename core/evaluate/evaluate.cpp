#include "core/evaluate/evaluate.h"

#include "core/base/error.h"

namespace understudy {
namespace {

Headline headlineOf(const Utility& utility, const TestScores& scores) {
    if (utility.regression)
        return {phrase("R²"), scores.r2};
    return utility.confusion.rows.size() == 2 ? Headline{phrase("AUC"), scores.auc}
                                              : Headline{phrase("Accuracy"), scores.accuracy};
}

} // namespace

Headline Evaluation::fidelityScore() const {
    if (kind == DataKind::Table) {
        return fidelity.pairs.empty() ? Headline{phrase("Column score"), fidelity.columnScore()}
                                      : Headline{phrase("Pair score"), fidelity.pairScore()};
    }
    Headline score{phrase("F1 of precision and recall")};
    if (geometry.precision && geometry.recall) {
        const double sum = *geometry.precision + *geometry.recall;
        score.value = sum > 0 ? 2 * *geometry.precision * *geometry.recall / sum : 0;
    }
    return score;
}

Headline Evaluation::utilityScore(bool trainedOnReal) const {
    if (utility.models.empty())
        return {phrase("Utility")};
    const ModelScores& model = utility.models.front();
    return headlineOf(utility, trainedOnReal ? model.real : model.synthetic);
}

Headline Evaluation::guessingScore() const {
    return utility.models.empty() ? utilityScore() : headlineOf(utility, utility.guessing);
}

Headline Evaluation::riskScore() const {
    const std::optional<Estimate> highest = risk.highest();
    if (!highest)
        return {phrase("Highest risk")};
    return {risk.allRan() ? phrase("Highest risk") : phrase("Highest risk of the attacks that ran"),
            highest->share()};
}

HolderOnly<Evaluation> evaluate(const Comparison& comparison, const EvaluationOptions& options,
                                const Progress& progress) {
    const Domain& domain = comparison.domain;
    expect(comparison.real.size > 0 && comparison.synthetic.size > 0 &&
               (domain.kind != DataKind::Table || !comparedColumns(domain).empty()),
           "something to compare");
    Evaluation result{domain.kind, comparison.real.size, comparison.synthetic.size,
                      comparison.test.size};
    // Each part has its own stream, so that an option of one changes no score of another.
    Random streams(options.seed);
    Random random = streams.fork();
    progress.report(phrase("Comparing distributions"), 0);
    result.findings = findFaults(comparison);
    result.fidelity = measureFidelity(comparison, random, progress);
    result.geometry = measureGeometry(comparison, options, random, progress);
    result.galleries = makeGalleries(comparison, random, progress);
    random = streams.fork();
    progress.report(phrase("Running attacks"), 0.2);
    result.risk = measureRisk(comparison, options, random, progress);
    random = streams.fork();
    progress.report(phrase("Training models"), 0.5);
    result.utility = measureUtility(comparison, options, random, progress);
    random = streams.fork();
    result.histories = measureHistories(comparison, random, progress);
    if (result.histories) {
        const std::vector<Finding>& found = result.histories->findings;
        result.findings.insert(result.findings.begin(), found.begin(), found.end());
    }
    return HolderOnly(std::move(result));
}

} // namespace understudy
