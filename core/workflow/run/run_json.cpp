#include "core/workflow/run/run_json.h"

#include "core/base/names.h"
#include "core/data/schema_json.h"
#include "core/privacy/ledger/plan_json.h"
#include "core/workflow/sites/site_split.h"
#include "core/workflow/sources/side_inputs.h"

#include <QFileInfo>
#include <QJsonArray>

namespace understudy {
namespace {

Spending spendingFromJson(const QJsonValue& json) {
    return {json["epsilon"].toDouble(), json["delta"].toDouble()};
}

Budget budgetFromJson(const QJsonValue& json) {
    const Spending amount = spendingFromJson(json);
    return Budget(amount.epsilon, amount.delta);
}

QStringList textsFromJson(const QJsonValue& json) {
    return json.toVariant().toStringList();
}

SitesStatement sitesFromJson(const QJsonValue& json, const QJsonValue& observers) {
    SitesStatement sites{.trust = json["trust"].toString(),
                         .colluders =
                             static_cast<std::size_t>(std::max(0, json["colluders"].toInt()))};
    for (const QJsonValue member : json["members"].toArray()) {
        sites.names << member["name"].toString();
        if (member["noisy_records"].isDouble())
            sites.records.push_back(member["noisy_records"].toDouble());
    }
    for (const QJsonValue one : observers.toArray())
        sites.observers.push_back({one["name"].toString(), one["sees"].toString(),
                                   one["epsilon"].toDouble(), one["holds"].toBool()});
    return sites;
}

} // namespace

QJsonObject spendingToJson(Spending spending) {
    return {{"epsilon", spending.epsilon}, {"delta", spending.delta}};
}

QJsonValue capToJson(const std::optional<Budget>& cap) {
    return cap ? QJsonValue(spendingToJson({cap->epsilon(), cap->delta()})) : QJsonValue();
}

QJsonObject optionsToJson(const OptionValues& options) {
    QJsonObject json;
    for (const auto& [name, value] : options)
        json[name] = value;
    return json;
}

QJsonArray stepsToJson(const std::vector<StepCost>& steps) {
    QJsonArray json;
    for (const StepCost& step : steps)
        json << QJsonObject{{"name", step.name},
                            {"share", step.share},
                            {"epsilon", step.epsilon},
                            {"delta", step.delta},
                            {"sampled", step.sampled}};
    return json;
}

std::vector<StepCost> stepsFromJson(const QJsonArray& json) {
    std::vector<StepCost> steps;
    for (const QJsonValue step : json)
        steps.push_back({step["name"].toString(), step["share"].toDouble(),
                         step["epsilon"].toDouble(), step["delta"].toDouble(),
                         step["sampled"].toBool()});
    return steps;
}

QJsonArray sideInputsToJson(const std::vector<SideInput>& inputs) {
    QJsonArray json;
    for (const SideInput& input : inputs)
        json << QJsonObject{
            {"option", input.option},
            {"location", input.location},
            {"earlier", input.earlier ? spendingToJson(*input.earlier) : QJsonValue()}};
    return json;
}

QJsonValue sitesToJson(const SitesStatement& sites) {
    if (sites.names.isEmpty())
        return {};
    QJsonArray members;
    for (qsizetype i = 0; i < sites.names.size(); ++i)
        members << QJsonObject{{"name", sites.names[i]},
                               {"noisy_records", i < std::ssize(sites.records)
                                                     ? QJsonValue(sites.records[i])
                                                     : QJsonValue()}};
    return QJsonObject{{"trust", sites.trust},
                       {"colluders", static_cast<qint64>(sites.colluders)},
                       {"members", members}};
}

QJsonValue observersToJson(const SitesStatement& sites) {
    QJsonArray json;
    for (const Observer& observer : sites.observers)
        json << QJsonObject{{"name", observer.name},
                            {"sees", observer.sees},
                            {"epsilon", observer.epsilon},
                            {"holds", observer.holds}};
    return json.isEmpty() ? QJsonValue() : json;
}

QJsonObject requestToJson(const Request& request) {
    QJsonObject json{{"epsilon", request.budget.epsilon()},
                     {"delta", request.budget.delta()},
                     {"method", request.method},
                     {"options", optionsToJson(request.options)},
                     {"schema", schemaToJson(request.schema)},
                     {"label", request.label},
                     {"unit", unitToJson(request.unit)},
                     {"test_share", request.testShare}};
    if (const Sites& sites = request.sites; sites != Sites())
        json["sites"] = QJsonObject{{"count", static_cast<qint64>(sites.count)},
                                    {"split", enumName(splitKindNames(), sites.split)},
                                    {"column", sites.column},
                                    {"files", QJsonArray::fromStringList(sites.files)},
                                    {"different_people", sites.differentPeople}};
    if (request.rowsAreUnit)
        json["rows_are_unit"] = true;
    if (!request.order.isEmpty())
        json["order"] = request.order;
    if (!request.links.empty())
        json["links"] = linksToJson(request.links);
    if (!request.analyses.isEmpty())
        json["analyses"] = QJsonArray::fromStringList(request.analyses);
    if (!request.weight.isEmpty())
        json["weight"] = request.weight;
    if (request.estimatesOnly)
        json["estimates_only"] = true;
    // As text, because a JSON number cannot hold 64 bits.
    if (request.seed)
        json["seed"] = QString::number(*request.seed);
    return json;
}

Request requestFromJson(const QJsonObject& json) {
    Request request{.budget = budgetFromJson(json),
                    .method = json["method"].toString(),
                    .schema = schemaFromJson(json["schema"].toObject()),
                    .label = json["label"].toString(),
                    .unit = unitFromJson(json["unit"].toObject()),
                    .testShare = json["test_share"].toDouble(),
                    .rowsAreUnit = json["rows_are_unit"].toBool(),
                    .order = json["order"].toString()};
    const QJsonObject options = json["options"].toObject();
    for (const QString& name : options.keys())
        request.options[name] = options[name].toString();
    if (const QJsonValue sites = json["sites"]; sites.isObject())
        request.sites = {static_cast<std::size_t>(std::max(1, sites["count"].toInt())),
                         enumFromName<Sites::Split>(splitKindNames(), sites["split"].toString()),
                         sites["column"].toString(), textsFromJson(sites["files"]),
                         sites["different_people"].toBool()};
    if (json.contains("links"))
        request.links = linksFromJson(json["links"].toObject());
    request.analyses = textsFromJson(json["analyses"]);
    request.weight = json["weight"].toString();
    request.estimatesOnly = json["estimates_only"].toBool();
    if (json.contains("seed"))
        request.seed = json["seed"].toString().toULongLong();
    return request;
}

QJsonObject statementToJson(const Statement& whole) {
    const Statement statement = shareable(whole);
    QJsonObject json{
        {"request", requestToJson(statement.request)},
        {"guarantee", spendingToJson(statement.guarantee)},
        {"origin", statement.origin},
        {"accounting", accountingName(statement.accounting)},
        {"steps", stepsToJson(statement.steps)},
        {"sites", sitesToJson(statement.sites)},
        {"observers", observersToJson(statement.sites)},
        {"warnings", QJsonArray::fromStringList(statement.warnings)},
        {"practice", statement.practice},
        {"data_name", statement.dataName},
        {"shape_declared", statement.shapeDeclared},
        {"time", statement.time},
        {"version", statement.version},
        {"third_party_plugins", QJsonArray::fromStringList(statement.thirdPartyPlugins)},
        {"total", spendingToJson(statement.total)},
        {"total_is_per_person", statement.total.unit.isPerson()},
        {"cap", capToJson(statement.cap)},
        {"holder_looked", statement.holderLooked},
        {"once_marked_practice", statement.onceMarkedPractice}};
    if (!statement.runId.isEmpty())
        json["run_id"] = statement.runId;
    if (statement.request.unit.hasOpenLimit())
        json["chosen_max_rows"] = statement.guarantee.unit.maxRows;
    if (statement.rowsWeighed)
        json["rows_weighed"] = true;
    if (!statement.analyses.estimates.empty())
        json["analyses"] = estimatesToJson(statement.analyses.estimates);
    if (statement.analyses.weights)
        json["weights"] = weightTotalToJson(statement.analyses.weights);
    if (!statement.sideInputs.empty())
        json["side_inputs"] = sideInputsToJson(statement.sideInputs);
    return json;
}

Statement statementFromJson(const QJsonObject& json) {
    Statement statement{.request = requestFromJson(json["request"].toObject()),
                        .guarantee = {spendingFromJson(json["guarantee"])},
                        .origin = json["origin"].toString(),
                        .accounting = accountingFromName(json["accounting"].toString()),
                        .sites = sitesFromJson(json["sites"], json["observers"]),
                        .warnings = textsFromJson(json["warnings"]),
                        .practice = json["practice"].toBool(),
                        .dataName = json["data_name"].toString(),
                        .shapeDeclared = json["shape_declared"].toBool(),
                        .time = json["time"].toString(),
                        .version = json["version"].toString(),
                        .thirdPartyPlugins = textsFromJson(json["third_party_plugins"]),
                        .runId = json["run_id"].toString(),
                        .total = {spendingFromJson(json["total"])},
                        .holderLooked = json["holder_looked"].toBool(),
                        .onceMarkedPractice = json["once_marked_practice"].toBool()};
    const Unit& unit = statement.request.unit;
    statement.rowsWeighed = json["rows_weighed"].toBool();
    statement.guarantee.unit = {unit.personColumn, json["chosen_max_rows"].toInt(unit.maxRows)};
    if (json["total_is_per_person"].toBool())
        statement.total.unit = {unit.personColumn};
    if (json["cap"].isObject())
        statement.cap = budgetFromJson(json["cap"]);
    statement.steps = stepsFromJson(json["steps"].toArray());
    statement.analyses.estimates = estimatesFromJson(json["analyses"].toArray());
    statement.analyses.weights = weightTotalFromJson(json["weights"]);
    for (const QJsonValue input : json["side_inputs"].toArray()) {
        statement.sideInputs.push_back({input["option"].toString(), input["location"].toString()});
        if (input["earlier"].isObject())
            statement.sideInputs.back().earlier = spendingFromJson(input["earlier"]);
    }
    return statement;
}

} // namespace understudy
