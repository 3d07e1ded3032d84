#include "core/analyses/estimates.h"

#include "core/base/names.h"

#include <QJsonArray>
#include <QJsonObject>

namespace understudy {
namespace {

QStringList statusNames() {
    return {"fitted", "swamped", "lost"};
}

} // namespace

QJsonArray coefficientsToJson(const std::vector<Coefficient>& terms) {
    QJsonArray json;
    for (const Coefficient& term : terms)
        json << QJsonObject{{"name", term.name}, {"estimate", term.estimate},
                            {"se", term.se},     {"noise_se", term.noise},
                            {"low", term.low()}, {"high", term.high()}};
    return json;
}

QJsonArray estimatesToJson(const std::vector<Estimates>& estimates) {
    QJsonArray json;
    for (const Estimates& one : estimates)
        json << QJsonObject{{"formula", one.formula},
                            {"status", enumName(statusNames(), one.status)},
                            {"terms", coefficientsToJson(one.terms)},
                            {"shapes_rows", one.shapesRows},
                            {"notes", QJsonArray::fromStringList(one.notes)}};
    return json;
}

std::vector<Estimates> estimatesFromJson(const QJsonArray& json) {
    std::vector<Estimates> estimates;
    for (const QJsonValue one : json) {
        Estimates& read = estimates.emplace_back();
        read.formula = one["formula"].toString();
        read.status = enumFromName<Estimates::Status>(statusNames(), one["status"].toString());
        read.shapesRows = one["shapes_rows"].toBool();
        read.notes = one["notes"].toVariant().toStringList();
        for (const QJsonValue term : one["terms"].toArray())
            read.terms.push_back({term["name"].toString(), term["estimate"].toDouble(),
                                  term["se"].toDouble(), term["noise_se"].toDouble()});
    }
    return estimates;
}

QJsonValue weightTotalToJson(const std::optional<WeightTotal>& weights) {
    if (!weights)
        return {};
    return QJsonObject{
        {"total", weights->total}, {"noise_se", weights->noise}, {"bound", weights->bound}};
}

std::optional<WeightTotal> weightTotalFromJson(const QJsonValue& json) {
    if (!json.isObject())
        return {};
    return WeightTotal{json["total"].toDouble(), json["noise_se"].toDouble(),
                       json["bound"].toDouble()};
}

} // namespace understudy
