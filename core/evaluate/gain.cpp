#include "core/evaluate/gain.h"

#include "core/base/phrase.h"

namespace understudy {

std::optional<GainOverGuessing> gainOverGuessing(const Evaluation& evaluation) {
    const Utility& utility = evaluation.utility;
    if (utility.models.empty())
        return {};
    const auto measuredBy =
        [&](const QString& title,
            std::optional<double> TestScores::*score) -> std::optional<GainOverGuessing> {
        const std::optional<double> guessing = utility.guessing.*score;
        const std::optional<double> synthetic = utility.models.front().synthetic.*score;
        const std::optional<double> real = utility.models.front().real.*score;
        if (!guessing || !synthetic || !real)
            return {};
        return GainOverGuessing{title, *guessing, *synthetic, *real};
    };
    if (utility.regression)
        return measuredBy(phrase("R²"), &TestScores::r2);
    return evaluation.kind == DataKind::Table || utility.confusion.rows.size() == 2
               ? measuredBy(phrase("AUC"), &TestScores::auc)
               : measuredBy(phrase("Accuracy"), &TestScores::accuracy);
}

} // namespace understudy
