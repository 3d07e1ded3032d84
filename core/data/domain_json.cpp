// A Domain as models, checkpoints and messages store it.

#include "core/base/packing.h"
#include "core/data/cells.h"
#include "core/data/dates.h"
#include "core/data/layout/table_layout.h"
#include "core/data/rules/derived_columns.h"
#include "core/data/rules/rules.h"
#include "core/data/schema_json.h"
#include "core/data/spelling.h"

#include <QJsonArray>

namespace understudy {
namespace {

QString storedText(const QJsonValue& value) {
    requireSound(value.isString());
    return value.toString();
}

QJsonArray storedList(const QJsonValue& value) {
    requireSound(value.isArray());
    return value.toArray();
}

QStringList storedTexts(const QJsonValue& value) {
    QStringList texts;
    for (const QJsonValue item : storedList(value))
        texts << storedText(item);
    return texts;
}

double storedNumber(const QJsonValue& value, double low, double high) {
    requireSound(value.isDouble() && value.toDouble() >= low && value.toDouble() <= high);
    return value.toDouble();
}

std::size_t storedIndex(const QJsonValue& value, std::size_t end) {
    const qint64 index = value.toInteger(-1);
    requireSound(index >= 0 && static_cast<std::size_t>(index) < end);
    return static_cast<std::size_t>(index);
}

bool hasFractions(const Column& column) {
    return column.type == ColumnType::DateTime && datePatternOf(column).fractionDigits() > 0;
}

QJsonObject storeColumn(const Column& column) {
    QJsonObject json{{"name", column.name},
                     {"type", typeName(column.type)},
                     {"values", QJsonArray::fromStringList(column.values)},
                     {"min", column.min},
                     {"max", column.max},
                     {"nullable", column.nullable},
                     {"missing", QJsonArray::fromStringList(QStringList{column.missingMarker} +
                                                            column.otherMissing)},
                     {"pattern", column.pattern},
                     {"decimals", column.decimals}};
    if (column.step > 0)
        json["step"] = column.step;
    if (!column.other.isEmpty())
        json["other"] = column.other;
    if (column.separator != 0)
        json["separator"] = QString(QLatin1Char(column.separator));
    if (hasFractions(column))
        json["fractions"] = true;
    if (!column.offsets.empty()) {
        QJsonArray offsets;
        std::ranges::copy(column.offsets, std::back_inserter(offsets));
        json["offsets"] = offsets;
    }
    if (!column.formula.isEmpty())
        json["formula"] = column.formula;
    if (!column.lookedUpFrom.isEmpty())
        json["looked_up_from"] = column.lookedUpFrom;
    if (const std::optional<Gap>& gap = column.gap)
        json["gap"] = QJsonObject{
            {"since", gap->since}, {"min", gap->min}, {"max", gap->max}, {"in_days", gap->inDays}};
    if (!column.missingKinds.isEmpty())
        json["missing_kinds"] = QJsonArray::fromStringList(column.missingKinds);
    if (column.perPerson)
        json["per_person"] = true;
    if (column.inherited)
        json["inherited"] = true;
    if (column.splitsClock)
        json["splits_clock"] = true;
    if (column.dayKinds != 0)
        json["day_kinds"] = static_cast<int>(column.dayKinds);
    return json;
}

void readStoredLayout(const QJsonValue& json, Column& column) {
    column.formula = json["formula"].toString();
    column.lookedUpFrom = json["looked_up_from"].toString();
    column.perPerson = json["per_person"].toBool();
    column.missingKinds = json["missing_kinds"].toVariant().toStringList();
    column.inherited = json["inherited"].toBool();
    column.splitsClock = json["splits_clock"].toBool();
    column.dayKinds = static_cast<unsigned>(json["day_kinds"].toInt());
    if (const QJsonValue gap = json["gap"]; gap.isObject()) {
        const double least = storedNumber(gap["min"], -2 * largestNumber, 2 * largestNumber);
        column.gap = {storedText(gap["since"]), least,
                      storedNumber(gap["max"], least, 2 * largestNumber), gap["in_days"].toBool()};
        requireSound(hasDay(column.type) || !gap["in_days"].toBool());
    }
    requireSound((!column.splitsClock || column.type == ColumnType::DateTime) &&
                 column.dayKinds <= (hasDay(column.type) ? everyDayKind : 0));
}

Column storedColumn(const QJsonValue& json) {
    const std::optional<ColumnType> type = typeFromName(json["type"].toString());
    const QStringList missing = storedTexts(json["missing"]);
    requireSound(type && !missing.isEmpty() && json["nullable"].isBool());
    const bool isDated = hasDay(type.value_or(ColumnType::Drop));
    const double unit = type == ColumnType::DateTime ? secondsInDay : 1;
    const double low = isDated ? firstDay * unit : -largestNumber;
    const double high = isDated ? (lastDay + 1) * unit - (unit > 1 ? 0 : 1) : largestNumber;
    Column column{.name = storedText(json["name"]),
                  .type = type.value_or(ColumnType::Drop),
                  .values = storedTexts(json["values"]),
                  .min = storedNumber(json["min"], low, high),
                  .max = storedNumber(json["max"], low, high),
                  .nullable = json["nullable"].toBool(),
                  .missingMarker = missing.front(),
                  .pattern = storedText(json["pattern"]),
                  .decimals = static_cast<int>(storedIndex(json["decimals"], mostDecimals + 1)),
                  .otherMissing = missing.mid(1),
                  .step = json["step"].toDouble(),
                  .other = json["other"].toString(),
                  .separator = *json["separator"].toString().toLatin1().constData()};
    requireSound(
        (column.step == 0 || (column.step >= 1 / largestNumber && column.step <= largestNumber)) &&
        (column.other.isEmpty() || column.values.endsWith(column.other)));
    requireSound(column.min <= column.max && QStringList(column.values).removeDuplicates() == 0);
    requireSound(!isDated || column.pattern.isEmpty() || DatePattern::fromText(column.pattern));
    readStoredLayout(json, column);
    // Without this key the model counts whole seconds, and its fractions are written as zeros.
    if (hasFractions(column) && !json["fractions"].toBool() && column.step == 0)
        column.step = 1;
    constexpr double minutesInDay = 1440;
    for (const QJsonValue offset : json["offsets"].toArray())
        column.offsets.push_back(
            static_cast<int>(storedNumber(offset, -minutesInDay, minutesInDay)));
    return column;
}

QJsonObject storeDialect(const Dialect& dialect) {
    QJsonObject json{{"separator", QString(QLatin1Char(dialect.separator))},
                     {"decimal_mark", QString(QLatin1Char(dialect.decimalMark))},
                     {"encoding", dialect.encoding},
                     {"byte_order_mark", dialect.byteOrderMark},
                     {"line_end", dialect.lineEnd}};
    if (dialect.forms.isEmpty())
        return json;
    QJsonObject forms;
    for (const auto& [name, form] : dialect.forms.asKeyValueRange())
        forms[name] = formToJson(form);
    json["forms"] = forms;
    json["extension"] = dialect.extension;
    json["table"] = dialect.table;
    json["query"] = dialect.isQuery;
    return json;
}

Dialect storedDialect(const QJsonValue& json) {
    const QString separator = storedText(json["separator"]);
    const QString mark = storedText(json["decimal_mark"]);
    const QString lineEnd = storedText(json["line_end"]);
    requireSound(separator.size() == 1 && separator[0].unicode() < 0x80 &&
                 !QString("\"\r\n").contains(separator) && (mark == "." || mark == ",") &&
                 (lineEnd == "\n" || lineEnd == "\r\n" || lineEnd == "\r") &&
                 json["byte_order_mark"].isBool());
    Dialect dialect{separator[0].toLatin1(), mark[0].toLatin1(), storedText(json["encoding"]),
                    json["byte_order_mark"].toBool(), lineEnd};
    dialect.extension = json["extension"].toString();
    dialect.table = json["table"].toString();
    dialect.isQuery = json["query"].toBool();
    const QJsonObject forms = json["forms"].toObject();
    for (const QString& name : forms.keys())
        dialect.forms[name] = formFromJson(forms[name]);
    return dialect;
}

void readStoredTable(const QJsonObject& json, Domain& domain) {
    QStringList names;
    for (const QJsonValue column : storedList(json["columns"]))
        names << domain.columns.emplace_back(storedColumn(column)).name;
    requireSound(!names.isEmpty() && names.removeDuplicates() == 0);
    if (json.contains("label"))
        domain.label = storedIndex(json["label"], domain.columns.size());
    domain.hasHistories = json["histories"].toBool();
    if (json.contains("order"))
        requireSound(
            domain.columns[domain.order.emplace(storedIndex(json["order"], domain.columns.size()))]
                .isModelled());
    try {
        domain.rules = schemaFromJson({{"rules", storedList(json["rules"])}}).rules;
    } catch (const Error&) {
        requireSound(false);
    }
    for (const Rule& rule : domain.rules)
        requireSound(ruleFits(rule, domain.columns));
    // Each refuses columns that depend on each other in a way that cannot be followed.
    (void)DerivedColumns(domain);
    (void)TableLayout(domain);
}

} // namespace

QJsonObject domainToJson(const Domain& domain) {
    QJsonObject json{{"kind", kindName(domain.kind)},
                     {"records", domain.records},
                     {"dialect", storeDialect(domain.dialect)}};
    QJsonArray list;
    if (domain.kind == DataKind::Table) {
        for (const Column& column : domain.columns)
            list.append(storeColumn(column));
        json["columns"] = list;
        json["rules"] = schemaToJson({.rules = domain.rules}).value("rules").toArray();
        if (domain.hasHistories)
            json["histories"] = true;
        if (domain.order)
            json["order"] = static_cast<qint64>(*domain.order);
        if (domain.label)
            json["label"] = static_cast<qint64>(*domain.label);
        return json;
    }
    for (const ClassLabel& label : domain.classes) {
        QJsonObject entry{{"name", label.name}};
        if (label.value)
            entry["value"] = *label.value;
        list.append(entry);
    }
    json["classes"] = list;
    if (domain.kind == DataKind::Images)
        json["shape"] = domain.shape.toText();
    else
        json["dimension"] = static_cast<qint64>(domain.dimension);
    if (!domain.encoder.isEmpty())
        json["encoder"] = QJsonObject{{"name", domain.encoder},
                                      {"fingerprint", domain.encoderFingerprint},
                                      {"shape", domain.shape.toText()}};
    return json;
}

Domain domainFromJson(const QJsonObject& json) {
    constexpr double mostRecords = 1e15;
    constexpr std::size_t mostDimensions = 1 << 24;
    Domain domain{.records = storedNumber(json["records"], 1, mostRecords),
                  .dialect = storedDialect(json["dialect"])};
    const QString kind = storedText(json["kind"]);
    if (kind == kindName(DataKind::Table)) {
        readStoredTable(json, domain);
        return domain;
    }
    for (const QJsonValue entry : storedList(json["classes"])) {
        ClassLabel& label = domain.classes.emplace_back(ClassLabel{storedText(entry["name"])});
        if (const QJsonValue value = entry["value"]; !value.isUndefined()) {
            requireSound(value.toInteger(0) == value.toInteger(1));
            label.value = value.toInteger();
        }
    }
    if (kind == kindName(DataKind::Images)) {
        const std::optional<ImageShape> shape = ImageShape::fromText(storedText(json["shape"]));
        requireSound(shape.has_value());
        domain.kind = DataKind::Images;
        domain.shape = shape.value_or(ImageShape{});
    } else {
        domain.kind = DataKind::Vectors;
        domain.dimension = storedIndex(json["dimension"], mostDimensions + 1);
        requireSound(kind == kindName(DataKind::Vectors) && domain.dimension > 0);
        if (const QJsonValue encoder = json["encoder"]; !encoder.isUndefined()) {
            domain.encoder = storedText(encoder["name"]);
            domain.encoderFingerprint = storedText(encoder["fingerprint"]);
            domain.shape =
                ImageShape::fromText(storedText(encoder["shape"])).value_or(ImageShape{});
            requireSound(domain.shape.values() > 0);
        }
    }
    return domain;
}

} // namespace understudy
