#include "core/data/column_form.h"

#include "core/base/names.h"
#include "core/base/packing.h"

#include <QJsonArray>
#include <QJsonObject>

namespace understudy {
namespace {

QStringList storageNames() {
    return {"unknown", "text", "boolean",  "integer", "real",
            "decimal", "date", "datetime", "time",    "duration"};
}

bool isWidthInBits(int bits) {
    return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

} // namespace

QStringList taggedMissingCodes() {
    QStringList codes;
    for (const QChar tag : QStringLiteral("abcdefghijklmnopqrstuvwxyz_"))
        codes << QStringLiteral(".") + tag;
    return codes;
}

QString describeStorage(const ColumnForm& form) {
    if (form.factorBits > 0)
        return phrase("categorical");
    if (form.storage == Storage::Integer)
        return phrase("%1-bit integer", form.bits);
    if (form.storage == Storage::Real)
        return phrase("%1-bit real", form.bits);
    return form.storage == Storage::Unknown ? QString() : enumName(storageNames(), form.storage);
}

QJsonObject formToJson(const ColumnForm& form) {
    QJsonArray labels;
    for (const auto& [value, label] : form.valueLabels)
        labels.append(QJsonArray{value, label});
    QJsonObject json{{"storage", enumName(storageNames(), form.storage)},
                     {"enforced", form.isEnforced},
                     {"bits", form.bits},
                     {"unsigned", form.isUnsigned},
                     {"digits", form.digits},
                     {"scale", form.scale},
                     {"time_zone", form.timeZone},
                     {"factor_bits", form.factorBits},
                     {"ordered", form.isOrdered},
                     {"label", form.label},
                     {"value_labels", labels},
                     {"missing_codes", QJsonArray::fromStringList(form.missingCodes)},
                     {"family", form.family},
                     {"native", form.native},
                     {"display", form.display}};
    if (form.missingRange)
        json["missing_range"] = QJsonArray{form.missingRange->first, form.missingRange->second};
    return json;
}

ColumnForm formFromJson(const QJsonValue& json) {
    constexpr int mostDigits = 1000;
    constexpr int finestTick = 9;
    constexpr qsizetype mostCodes = 200;
    ColumnForm form{.storage = enumFromName<Storage>(storageNames(), json["storage"].toString()),
                    .isEnforced = json["enforced"].toBool(),
                    .bits = json["bits"].toInt(),
                    .isUnsigned = json["unsigned"].toBool(),
                    .digits = json["digits"].toInt(),
                    .scale = json["scale"].toInt(),
                    .timeZone = json["time_zone"].toString(),
                    .factorBits = json["factor_bits"].toInt(),
                    .isOrdered = json["ordered"].toBool(),
                    .label = json["label"].toString(),
                    .missingCodes = json["missing_codes"].toVariant().toStringList(),
                    .family = json["family"].toString(),
                    .native = json["native"].toString(),
                    .display = json["display"].toString()};
    for (const QJsonValue pair : json["value_labels"].toArray())
        form.valueLabels.emplace_back(pair[0].toString(), pair[1].toString());
    if (const QJsonValue range = json["missing_range"]; range.isArray())
        form.missingRange = {range[0].toDouble(), range[1].toDouble()};
    requireSound(isWidthInBits(form.bits) &&
                 (form.factorBits == 0 || isWidthInBits(form.factorBits)) && form.digits >= 0 &&
                 form.digits <= mostDigits && form.scale >= 0 &&
                 form.scale <= (form.storage == Storage::Decimal ? mostDigits : finestTick) &&
                 form.missingCodes.size() <= mostCodes);
    return form;
}

} // namespace understudy
