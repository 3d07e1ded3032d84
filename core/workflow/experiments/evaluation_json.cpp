#include "core/workflow/experiments/evaluation_output.h"

#include <QJsonArray>
#include <QJsonObject>

namespace understudy {
namespace {

template <class Items, class Convert>
QJsonArray arrayOf(const Items& items, Convert convert) {
    QJsonArray array;
    for (const auto& item : items)
        array << convert(item);
    return array;
}

QJsonValue textOrNull(const QString& text) {
    return text.isEmpty() ? QJsonValue() : text;
}

QJsonObject columnToJson(const ColumnFidelity& column) {
    const auto known = [&](double share) { return column.score ? share : QJsonValue(); };
    return {{"name", column.name},
            {"score", scoreToJson(column.score)},
            {"reason", textOrNull(column.reason)},
            {"wasserstein", scoreToJson(column.wasserstein)},
            {"missing_real", known(column.realMissing)},
            {"missing_synthetic", known(column.syntheticMissing)}};
}

QJsonObject pairToJson(const PairFidelity& pair) {
    return {{"columns", QJsonArray{pair.first, pair.second}},
            {"score", pair.score},
            {"correlation_score", scoreToJson(pair.correlationScore)},
            {"association_real", pair.realAssociation},
            {"association_synthetic", pair.syntheticAssociation}};
}

QJsonObject fidelityToJson(const Evaluation& evaluation) {
    const Fidelity& fidelity = evaluation.fidelity;
    const Geometry& geometry = evaluation.geometry;
    return {{"score", scoreToJson(evaluation.fidelityScore().value)},
            {"column_score", scoreToJson(fidelity.columnScore())},
            {"pair_score", scoreToJson(fidelity.pairScore())},
            {"marginal_errors", arrayOf(fidelity.marginalErrors, scoreToJson)},
            {"columns", arrayOf(fidelity.columns, columnToJson)},
            {"pairs", arrayOf(fidelity.pairs, pairToJson)},
            {"space", geometry.space},
            {"wasserstein", scoreToJson(geometry.wasserstein)},
            {"wasserstein_floor", scoreToJson(geometry.wassersteinFloor)},
            {"sliced_wasserstein", geometry.slicedWasserstein},
            {"frechet", scoreToJson(geometry.frechet)},
            {"precision", scoreToJson(geometry.precision)},
            {"recall", scoreToJson(geometry.recall)}};
}

QJsonObject scoresToJson(const TestScores& scores) {
    return {{"accuracy", scoreToJson(scores.accuracy)},
            {"auc", scoreToJson(scores.auc)},
            {"r2", scoreToJson(scores.r2)},
            {"mean_error", scoreToJson(scores.meanError)}};
}

QJsonObject modelToJson(const ModelScores& model) {
    return {{"name", model.name},
            {"synthetic", scoresToJson(model.synthetic)},
            {"real", scoresToJson(model.real)}};
}

QJsonObject subgroupToJson(const Subgroup& group) {
    return {{"column", group.column},
            {"value", group.value},
            {"records", static_cast<qint64>(group.records)},
            {"synthetic", group.synthetic},
            {"real", scoreToJson(group.real)},
            {"blind_guess", group.guessing},
            {"auc_synthetic", group.auc ? group.auc->value : QJsonValue()},
            {"auc_real", group.realAuc ? group.realAuc->value : QJsonValue()}};
}

QJsonArray countsToJson(const HeatMap& map) {
    const Rows<const double> counts(map.values.data(), map.rows.size(), map.columns.size());
    QJsonArray rows;
    for (std::size_t i = 0; i < counts.rows(); ++i)
        rows << arrayOf(counts.row(i), [](double count) { return count; });
    return rows;
}

QJsonObject utilityToJson(const Evaluation& evaluation) {
    const Utility& utility = evaluation.utility;
    QJsonObject json{{"score", scoreToJson(evaluation.utilityScore().value)},
                     {"reason", textOrNull(utility.reason)},
                     {"models", arrayOf(utility.models, modelToJson)}};
    if (utility.models.empty())
        return json;
    json["task"] = utility.regression ? "regression" : "classification";
    json["label"] = utility.label;
    json["held_out"] = utility.heldOut;
    json["blind_guess"] = scoresToJson(utility.guessing);
    json["subgroups"] = arrayOf(utility.subgroups, subgroupToJson);
    if (!utility.regression) {
        json["confusion"] =
            QJsonObject{{"classes", QJsonArray::fromStringList(utility.confusion.rows)},
                        {"synthetic", countsToJson(utility.confusion)},
                        {"real", countsToJson(utility.realConfusion)}};
    }
    return json;
}

QJsonObject withRisk(QJsonObject json, const std::optional<Estimate>& risk) {
    json["risk"] = risk ? risk->share() : QJsonValue();
    json["interval"] = risk ? QJsonArray{risk->low(), risk->high()} : QJsonValue();
    return json;
}

QJsonObject trialToJson(const Trial& trial) {
    return withRisk({{"name", trial.name},
                     {"guesses", static_cast<qint64>(trial.guesses)},
                     {"success", trial.attackRate},
                     {"control_success", scoreToJson(trial.controlRate)}},
                    trial.risk);
}

QJsonObject attackToJson(const Attack& attack) {
    const Trial* strongest = attack.strongest();
    return withRisk({{"name", attack.name},
                     {"verdict", verdictName(attack.verdict())},
                     {"reason", textOrNull(attack.reason)},
                     {"strongest", strongest != nullptr ? strongest->name : QJsonValue()},
                     {"trials", arrayOf(attack.trials, trialToJson)}},
                    attack.risk());
}

QJsonValue errorToJson(const std::optional<HistoryError>& error) {
    if (!error)
        return {};
    return QJsonObject{{"synthetic", error->synthetic}, {"shuffled", error->shuffled}};
}

QJsonObject constantToJson(const ConstantColumn& column) {
    return {{"name", column.name}, {"varying", errorToJson(column.varying)}};
}

QJsonObject varyingToJson(const VaryingColumn& column) {
    return {{"name", column.name},
            {"lag", errorToJson(column.lag)},
            {"correlation_real", scoreToJson(column.realCorrelation)},
            {"correlation_synthetic", scoreToJson(column.syntheticCorrelation)}};
}

QJsonValue historiesToJson(const std::optional<Histories>& histories) {
    if (!histories)
        return {};
    return QJsonObject{
        {"person", histories->person},
        {"order", textOrNull(histories->order)},
        {"people", QJsonObject{{"real", static_cast<qint64>(histories->realPeople)},
                               {"synthetic", static_cast<qint64>(histories->syntheticPeople)}}},
        {"sizes", errorToJson(histories->sizes)},
        {"varying", errorToJson(histories->varying)},
        {"cross", errorToJson(histories->cross)},
        {"lag", errorToJson(histories->lag)},
        {"constant_columns", arrayOf(histories->constantColumns, constantToJson)},
        {"varying_columns", arrayOf(histories->varyingColumns, varyingToJson)}};
}

QJsonObject findingToJson(const Finding& finding) {
    return {{"kind", finding.kindName()},
            {"column", finding.column},
            {"share", finding.share},
            {"text", finding.text}};
}

} // namespace

QJsonValue scoreToJson(const std::optional<double>& score) {
    return score ? *score : QJsonValue();
}

QJsonObject fitnessToJson(const Fitness& fitness) {
    const auto useToJson = [](const JudgedUse& use) {
        return QJsonObject{
            {"name", use.name}, {"status", use.statusName()}, {"reason", use.reason}};
    };
    return {{"grade", fitness.gradeName()},
            {"text", fitness.text},
            {"uses", arrayOf(fitness.uses, useToJson)},
            {"changes", QJsonArray::fromStringList(fitness.changes)}};
}

QJsonObject evaluationToJson(const Evaluation& evaluation) {
    const Risk& risk = evaluation.risk;
    return {{"holder_only", true},
            {"verdict", fitnessToJson(judgeFitness(evaluation))},
            {"kind", kindName(evaluation.kind)},
            {"records", QJsonObject{{"real", static_cast<qint64>(evaluation.realRecords)},
                                    {"synthetic", static_cast<qint64>(evaluation.syntheticRecords)},
                                    {"test", static_cast<qint64>(evaluation.testRecords)}}},
            {"fidelity", fidelityToJson(evaluation)},
            {"histories", historiesToJson(evaluation.histories)},
            {"utility", utilityToJson(evaluation)},
            {"risk", QJsonObject{{"score", scoreToJson(evaluation.riskScore().value)},
                                 {"all_attacks_ran", risk.allRan()},
                                 {"copies", risk.copies},
                                 {"attacks", arrayOf(risk.attacks, attackToJson)}}},
            {"findings", arrayOf(evaluation.findings, findingToJson)},
            {"warnings", QJsonArray::fromStringList(evaluation.notes)}};
}

} // namespace understudy
