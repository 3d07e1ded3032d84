#include "core/base/phrase.h"
#include "core/evaluate/gain.h"
#include "core/workflow/experiments/evaluation_output.h"

#include <algorithm>

namespace understudy {
namespace {

const QString dash = QStringLiteral("–");

QString fixed(const std::optional<double>& value) {
    return value ? QString::number(*value, 'f', 3) : dash;
}

QString loose(const std::optional<double>& value) {
    return value ? readable(*value) : dash;
}

QStringList trialCells(const Trial* trial, const std::optional<Estimate>& risk) {
    if (trial == nullptr)
        return {dash, dash, dash};
    return {riskText(risk), fixed(trial->attackRate), fixed(trial->controlRate)};
}

QStringList trialHeadings() {
    return {phrase("Risk (95% interval)"), phrase("Success"), phrase("On control")};
}

QStringList errorCells(const QString& title, const std::optional<HistoryError>& error) {
    if (!error)
        return {title, dash, dash};
    return {title, fixed(error->synthetic), fixed(error->shuffled)};
}

} // namespace

QString holderOnlyWarning() {
    return phrase("Data holder only: computed from the real records without noise. Do not share.");
}

QString scoreText(const std::optional<double>& score) {
    return score ? fixed(score) : phrase("not scorable");
}

QString riskText(const std::optional<Estimate>& risk) {
    return risk ? phrase("%1 (%2 to %3)", fixed(risk->share()), fixed(risk->low()),
                         fixed(risk->high()))
                : dash;
}

ScoreTable fitnessTable(const Fitness& fitness) {
    ScoreTable table{{phrase("Use"), phrase("Verdict"), phrase("Why")}};
    for (const JudgedUse& use : fitness.uses)
        table.push_back(
            {use.title.left(1).toUpper() + use.title.mid(1), use.statusTitle(), use.reason});
    return table;
}

ScoreTable fidelityTable(const Evaluation& evaluation) {
    const Fidelity& fidelity = evaluation.fidelity;
    const Geometry& geometry = evaluation.geometry;
    ScoreTable table{{phrase("Measure"), phrase("Value")}};
    if (evaluation.kind == DataKind::Table) {
        table.push_back({phrase("Column score"), scoreText(fidelity.columnScore())});
        table.push_back({phrase("Pair score"), scoreText(fidelity.pairScore())});
        for (std::size_t k = 0; k < fidelity.marginalErrors.size(); ++k)
            table.push_back(
                {phrase("%1-way marginal error", k + 1), scoreText(fidelity.marginalErrors[k])});
    } else {
        table.push_back({phrase("Class shares score"), scoreText(fidelity.columnScore())});
        table.push_back({phrase("Precision"), scoreText(geometry.precision)});
        table.push_back({phrase("Recall"), scoreText(geometry.recall)});
        table.push_back({phrase("Fréchet distance"), scoreText(geometry.frechet)});
    }
    table.push_back({phrase("Wasserstein distance"), scoreText(geometry.wasserstein)});
    table.push_back(
        {phrase("The same between real samples"), scoreText(geometry.wassersteinFloor)});
    table.push_back({phrase("Sliced Wasserstein distance"), scoreText(geometry.slicedWasserstein)});
    return table;
}

ScoreTable overviewTable(const Evaluation& evaluation) {
    ScoreTable table = fidelityTable(evaluation);
    const Headline utility = evaluation.utilityScore();
    table.insert(table.begin() + 1, QStringList{utility.title, scoreText(utility.value)});
    table.insert(table.begin() + 2, QStringList{phrase("The same by guessing"),
                                                scoreText(evaluation.guessingScore().value)});
    if (evaluation.histories) {
        const ScoreTable errors = historyTable(*evaluation.histories);
        for (const QStringList& row : std::span(errors).subspan(1))
            table.push_back({phrase("%1: error", row[0]), row[1]});
    }
    for (const Attack& attack : evaluation.risk.attacks) {
        table.push_back({attack.title,
                         attack.risk() ? riskText(attack.risk()) : verdictTitle(attack.verdict())});
    }
    table.push_back({phrase("Exact copies of real records"), fixed(evaluation.risk.copies)});
    return table;
}

ScoreTable columnTable(const Fidelity& fidelity) {
    ScoreTable table{{phrase("Column"), phrase("Score"), phrase("Wasserstein"),
                      phrase("Missing: real"), phrase("synthetic")}};
    for (const ColumnFidelity& column : fidelity.columns) {
        table.push_back({column.name, scoreText(column.score), fixed(column.wasserstein),
                         column.score ? fixed(column.realMissing) : dash,
                         column.score ? fixed(column.syntheticMissing) : dash});
    }
    return table;
}

ScoreTable pairTable(const Fidelity& fidelity) {
    ScoreTable table{{phrase("Pair"), phrase("Score"), phrase("Correlation score"),
                      phrase("Cramér's V: real"), phrase("synthetic")}};
    for (const PairFidelity& pair : fidelity.pairs) {
        table.push_back({phrase("%1 × %2", pair.first, pair.second), fixed(pair.score),
                         fixed(pair.correlationScore), fixed(pair.realAssociation),
                         fixed(pair.syntheticAssociation)});
    }
    return table;
}

ScoreTable historyTable(const Histories& histories) {
    return {{phrase("Measure"), phrase("Error"), phrase("Shuffled")},
            errorCells(phrase("Rows for each person"), histories.sizes),
            errorCells(phrase("Constant columns that change"), histories.varying),
            errorCells(phrase("Constant against varying columns"), histories.cross),
            errorCells(phrase("Each row against the one before"), histories.lag)};
}

ScoreTable lagTable(const Histories& histories) {
    ScoreTable table{{phrase("Against the row before"), phrase("Error"), phrase("Shuffled"),
                      phrase("Correlation: real"), phrase("synthetic")}};
    for (const VaryingColumn& column : histories.varyingColumns) {
        table.push_back(errorCells(column.name, column.lag));
        table.back() << fixed(column.realCorrelation) << fixed(column.syntheticCorrelation);
    }
    return table;
}

ScoreTable constantTable(const Histories& histories) {
    ScoreTable table{{phrase("Constant column"), phrase("Changes in"), phrase("Shuffled")}};
    for (const ConstantColumn& column : histories.constantColumns)
        table.push_back(errorCells(column.name, column.varying));
    return table;
}

ScoreTable modelTable(const Utility& utility) {
    const QString first = utility.regression ? phrase("R²") : phrase("Accuracy");
    const QString second = utility.regression ? phrase("Mean error") : phrase("AUC");
    ScoreTable table{{phrase("Model"), phrase("%1: synthetic", first), phrase("real"),
                      phrase("%1: synthetic", second), phrase("real")}};
    const auto add = [&](const QString& title, const TestScores& a, const TestScores& b) {
        if (utility.regression)
            table.push_back(
                {title, fixed(a.r2), fixed(b.r2), loose(a.meanError), loose(b.meanError)});
        else
            table.push_back(
                {title, fixed(a.accuracy), fixed(b.accuracy), fixed(a.auc), fixed(b.auc)});
    };
    for (const ModelScores& model : utility.models)
        add(model.title, model.synthetic, model.real);
    if (!utility.models.empty())
        add(phrase("Blind guess"), {}, utility.guessing);
    return table;
}

ScoreTable subgroupTable(const Utility& utility, const QString& column) {
    constexpr std::size_t fewestRecords = 30;
    std::vector<Subgroup> groups = utility.subgroups;
    std::erase_if(groups, [&](const Subgroup& group) {
        return column.isEmpty() ? group.records < fewestRecords : group.column != column;
    });
    if (column.isEmpty()) {
        std::ranges::stable_sort(groups, {}, [&](const Subgroup& group) {
            if (group.auc && group.realAuc)
                return group.auc->value - group.realAuc->value;
            return (group.synthetic - group.real.value_or(0)) * (utility.regression ? -1 : 1);
        });
    }
    const auto text = utility.regression ? loose : fixed;
    ScoreTable table{
        {phrase("Subgroup"), phrase("Records"),
         utility.regression ? phrase("Mean error: synthetic") : phrase("Accuracy: synthetic"),
         phrase("real"), phrase("guessing")}};
    const bool hasAuc = utility.confusion.rows.size() == 2;
    if (hasAuc)
        table.front() << phrase("AUC: synthetic") << phrase("real");
    for (const Subgroup& group : groups) {
        table.push_back({phrase("%1: %2", group.column, group.value),
                         QString::number(group.records), text(group.synthetic), text(group.real),
                         text(group.guessing)});
        if (hasAuc)
            table.back() << (group.auc ? fixed(group.auc->value) : dash)
                         << (group.realAuc ? fixed(group.realAuc->value) : dash);
    }
    return table;
}

ScoreTable attackTable(const Risk& risk) {
    ScoreTable table{QStringList{phrase("Attack"), phrase("Verdict")} + trialHeadings()};
    table.front() << phrase("Strongest form");
    for (const Attack& attack : risk.attacks) {
        const Trial* trial = attack.strongest();
        table.push_back(QStringList{attack.title, verdictTitle(attack.verdict())} +
                        trialCells(trial, attack.risk()));
        table.back() << (trial != nullptr ? trial->title : attack.reason);
    }
    return table;
}

ScoreTable trialTable(const Attack& attack) {
    ScoreTable table{QStringList{phrase("Form"), phrase("Guesses")} + trialHeadings()};
    for (const Trial& trial : attack.trials)
        table.push_back(QStringList{trial.title, QString::number(trial.guesses)} +
                        trialCells(&trial, trial.risk));
    return table;
}

Chart guessingChart(const Evaluation& evaluation) {
    const std::optional<GainOverGuessing> gain = gainOverGuessing(evaluation);
    if (!gain)
        return {};
    const Series bars{.style = Series::Style::Bars,
                      .x = {0, 1, 2},
                      .y = {gain->guessing, gain->synthetic, gain->real}};
    return {.xTitle = phrase("What the model learned from"),
            .yTitle = gain->measure,
            .categories = {phrase("Guessing"), phrase("Synthetic"), phrase("Real")},
            .series = {bars}};
}

QString describeHistories(const Histories& histories) {
    return phrase(
        "%1 real and %2 synthetic people by %3, in the order of %4. Errors are best at 0. "
        "\"Shuffled\" is what the real rows score when they are dealt to people at random.",
        histories.realPeople, histories.syntheticPeople, histories.person,
        histories.order.isEmpty() ? phrase("the file") : histories.order);
}

QString describeUtility(const Utility& utility) {
    if (utility.models.empty())
        return phrase("Not scorable. %1", utility.reason);
    return utility.heldOut
               ? phrase("Models learn to predict %1 from synthetic or from real records, and are "
                        "tested on %2 real records that the synthesiser never saw.",
                        utility.label, utility.testRecords)
               : phrase("Models learn to predict %1 from synthetic or from real records. There is "
                        "no test set, so they are tested on %2 records that the synthesiser saw, "
                        "which can flatter it.",
                        utility.label, utility.testRecords);
}

} // namespace understudy
