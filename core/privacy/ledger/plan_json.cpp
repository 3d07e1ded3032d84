#include "core/privacy/ledger/plan_json.h"

#include "core/base/names.h"

#include <QJsonArray>
#include <QJsonObject>

namespace understudy {
namespace {

const QStringList accountings{"gaussian", "zcdp"};
const QStringList laws{"all", "logarithmic", "poisson"};
const QStringList stepKinds{"pooled", "threshold", "sampled", "aside"};

} // namespace

QString accountingName(Accounting accounting) {
    return enumName(accountings, accounting);
}

Accounting accountingFromName(const QString& name) {
    return enumFromName<Accounting>(accountings, name);
}

QString trialLawName(TrialLaw law) {
    return enumName(laws, law);
}

TrialLaw trialLawFromName(const QString& name) {
    return enumFromName<TrialLaw>(laws, name);
}

QJsonObject unitToJson(const Unit& unit) {
    if (!unit.isPerson())
        return {{"kind", "record"}};
    return {{"kind", "person"},
            {"column", unit.personColumn},
            {"max_rows", unit.hasOpenLimit() ? QJsonValue() : unit.maxRows}};
}

Unit unitFromJson(const QJsonObject& json) {
    return {json["column"].toString(),
            json["max_rows"].isNull() ? Unit::openLimit : json["max_rows"].toInt(1)};
}

QJsonObject planToJson(const Plan& plan) {
    QJsonArray steps;
    for (const PlanStep& step : plan.steps())
        steps << QJsonObject{
            {"name", step.name}, {"share", step.share}, {"kind", enumName(stepKinds, step.kind)}};
    return {{"epsilon", plan.budget().epsilon()}, {"delta", plan.budget().delta()},
            {"unit", unitToJson(plan.unit())},    {"accounting", accountingName(plan.accounting())},
            {"one_filter", !plan.isOpaque()},     {"steps", steps}};
}

Plan planFromJson(const QJsonObject& json) {
    std::vector<PlanStep> steps;
    for (const QJsonValue step : json["steps"].toArray())
        steps.push_back({step["name"].toString(), step["share"].toDouble(),
                         enumFromName<PlanStep::Kind>(stepKinds, step["kind"].toString())});
    return {Budget(json["epsilon"].toDouble(), json["delta"].toDouble()),
            unitFromJson(json["unit"].toObject()),
            accountingFromName(json["accounting"].toString()), std::move(steps),
            json["one_filter"].toBool() ? Plan::Stages::OneFilter : Plan::Stages::Summed};
}

} // namespace understudy
