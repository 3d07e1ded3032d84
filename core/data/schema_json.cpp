#include "core/data/schema_json.h"

#include "core/base/packing.h"
#include "core/data/dates.h"
#include "core/data/json_fields.h"
#include "core/data/rules.h"
#include "core/data/spelling.h"

#include <QJsonArray>

namespace understudy {
namespace {

constexpr auto schemaFormat = "understudy-schema/1";
constexpr auto listType = "list";

QStringList ruleKindNames() {
    return {"at_most", "allowed", "forbidden"};
}

bool isDate(std::optional<ColumnType> type) {
    return type == ColumnType::Date || type == ColumnType::DateTime;
}

std::optional<double> readBound(const FieldReader& fields, const char* key,
                                const ColumnSpec& spec) {
    if (!fields.has(key))
        return {};
    const QJsonValue value = fields[key];
    if (value.isDouble() && !isDate(spec.type))
        return value.toDouble();
    auto bound = boundFromText(value.toString(), spec.type.value_or(ColumnType::Real),
                               spec.pattern.value_or(QString()));
    if (!bound)
        fields.refuse(key, isDate(spec.type)
                               ? phrase("a date in quotes, such as \"2020-12-31\"")
                               : phrase("a number, or set the type to date or datetime"));
    return bound;
}

ColumnSpec readColumn(const QJsonValue& json, std::size_t number) {
    const QString name = json["name"].toString();
    const FieldReader fields(json,
                             name.isEmpty() ? phrase("Column %1 of the schema", number)
                                            : phrase("The schema's column \"%1\"", name),
                             {"name", "type", "values", "min", "max", "nullable", "missing",
                              "pattern", "decimals", "taken_from_data", "step", "other"});
    ColumnSpec spec{.name = fields.text("name")};
    spec.isList = fields["type"] == listType;
    if (fields.has("type"))
        spec.type = spec.isList
                        ? ColumnType::Category
                        : static_cast<ColumnType>(fields.choice("type", typeNames() << listType));
    if (fields.has("step"))
        spec.step = fields["step"].toDouble();
    if (fields.has("other"))
        spec.other = fields.text("other");
    if (fields.has("values"))
        spec.values = fields.texts("values", fields.list("values"));
    if (fields.has("missing"))
        spec.missing = fields.texts("missing", fields["missing"]);
    if (fields.has("nullable"))
        spec.nullable = fields.flag("nullable");
    if (fields.has("pattern"))
        spec.pattern = fields.text("pattern");
    if (fields.has("decimals"))
        spec.decimals = fields["decimals"].toInt(-1);
    spec.min = readBound(fields, "min", spec);
    spec.max = readBound(fields, "max", spec);
    spec.takenFromData = fields.has("taken_from_data") && fields.flag("taken_from_data");
    return spec;
}

QJsonObject writeColumn(const ColumnSpec& spec) {
    QJsonObject json{{"name", spec.name}};
    const auto bound = [&](double value) {
        return spec.type && isDate(spec.type) ? QJsonValue(boundToText(value, *spec.type)) : value;
    };
    if (spec.type)
        json["type"] = spec.isList ? listType : typeName(*spec.type);
    if (spec.step)
        json["step"] = *spec.step;
    if (spec.other)
        json["other"] = *spec.other;
    if (spec.values)
        json["values"] = QJsonArray::fromStringList(*spec.values);
    if (spec.min)
        json["min"] = bound(*spec.min);
    if (spec.max)
        json["max"] = bound(*spec.max);
    if (spec.nullable)
        json["nullable"] = *spec.nullable;
    if (spec.missing)
        json["missing"] = QJsonArray::fromStringList(*spec.missing);
    if (spec.pattern)
        json["pattern"] = *spec.pattern;
    if (spec.decimals)
        json["decimals"] = *spec.decimals;
    if (spec.takenFromData)
        json["taken_from_data"] = true;
    return json;
}

std::vector<Rule> readRules(const QJsonArray& list) {
    std::vector<Rule> rules;
    for (const QJsonValue json : list) {
        const FieldReader fields(json, phrase("Rule %1 of the schema", rules.size() + 1),
                                 {"kind", "columns", "combinations"});
        Rule rule{.kind = static_cast<Rule::Kind>(fields.choice("kind", ruleKindNames())),
                  .columns = fields.texts("columns", fields.list("columns"))};
        if (rule.kind != Rule::Kind::AtMost || fields.has("combinations")) {
            for (const QJsonValue combination : fields.list("combinations"))
                rule.combinations.push_back(fields.texts("combinations", combination));
        }
        rules.push_back(std::move(rule));
    }
    return rules;
}

QJsonArray writeRules(const std::vector<Rule>& rules) {
    QJsonArray list;
    for (const Rule& rule : rules) {
        QJsonObject json{{"kind", ruleKindNames()[static_cast<int>(rule.kind)]},
                         {"columns", QJsonArray::fromStringList(rule.columns)}};
        QJsonArray combinations;
        for (const QStringList& combination : rule.combinations)
            combinations.append(QJsonArray::fromStringList(combination));
        if (rule.kind != Rule::Kind::AtMost)
            json["combinations"] = combinations;
        list.append(json);
    }
    return list;
}

// Domains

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
    return json;
}

Column storedColumn(const QJsonValue& json) {
    const std::optional<ColumnType> type = typeFromName(json["type"].toString());
    const QStringList missing = storedTexts(json["missing"]);
    requireSound(type && !missing.isEmpty() && json["nullable"].isBool());
    const double unit = type == ColumnType::DateTime ? secondsInDay : 1;
    const double low = isDate(type) ? firstDay * unit : -largestNumber;
    const double high = isDate(type) ? (lastDay + 1) * unit - 1 : largestNumber;
    const Column column{.name = storedText(json["name"]),
                        .type = type.value_or(ColumnType::Drop),
                        .values = storedTexts(json["values"]),
                        .min = storedNumber(json["min"], low, high),
                        .max = storedNumber(json["max"], low, high),
                        .nullable = json["nullable"].toBool(),
                        .missingMarker = missing.front(),
                        .pattern = storedText(json["pattern"]),
                        .decimals =
                            static_cast<int>(storedIndex(json["decimals"], mostDecimals + 1)),
                        .otherMissing = missing.mid(1),
                        .step = json["step"].toDouble(),
                        .other = json["other"].toString(),
                        .separator = *json["separator"].toString().toLatin1().constData()};
    requireSound(
        (column.step == 0 || (column.step >= 1 / largestNumber && column.step <= largestNumber)) &&
        (column.other.isEmpty() || column.values.endsWith(column.other)));
    requireSound(column.min <= column.max && QStringList(column.values).removeDuplicates() == 0);
    requireSound(!isDate(type) || column.pattern.isEmpty() ||
                 DatePattern::fromText(column.pattern));
    return column;
}

QJsonObject storeDialect(const Dialect& dialect) {
    return {{"separator", QString(QLatin1Char(dialect.separator))},
            {"decimal_mark", QString(QLatin1Char(dialect.decimalMark))},
            {"encoding", dialect.encoding},
            {"byte_order_mark", dialect.byteOrderMark},
            {"line_end", dialect.lineEnd}};
}

Dialect storedDialect(const QJsonValue& json) {
    const QString separator = storedText(json["separator"]);
    const QString mark = storedText(json["decimal_mark"]);
    const QString lineEnd = storedText(json["line_end"]);
    requireSound(separator.size() == 1 && separator[0].unicode() < 0x80 &&
                 !QString("\"\r\n").contains(separator) && (mark == "." || mark == ",") &&
                 (lineEnd == "\n" || lineEnd == "\r\n" || lineEnd == "\r") &&
                 json["byte_order_mark"].isBool());
    return {separator[0].toLatin1(), mark[0].toLatin1(), storedText(json["encoding"]),
            json["byte_order_mark"].toBool(), lineEnd};
}

void readStoredTable(const QJsonObject& json, Domain& domain) {
    QStringList names;
    for (const QJsonValue column : storedList(json["columns"]))
        names << domain.columns.emplace_back(storedColumn(column)).name;
    requireSound(!names.isEmpty() && names.removeDuplicates() == 0);
    if (json.contains("label"))
        domain.label = storedIndex(json["label"], domain.columns.size());
    try {
        domain.rules = readRules(storedList(json["rules"]));
        checkSchema({.rules = domain.rules});
    } catch (const Error&) {
        requireSound(false);
    }
    for (const Rule& rule : domain.rules)
        requireSound(ruleFits(rule, domain.columns));
}

} // namespace

QStringList typeNames() {
    return {"category", "integer", "real", "date", "datetime", "identifier", "text", "drop"};
}

QString typeName(ColumnType type) {
    return typeNames()[static_cast<int>(type)];
}

std::optional<ColumnType> typeFromName(const QString& name) {
    const qsizetype index = typeNames().indexOf(name);
    return index < 0 ? std::nullopt : std::optional(static_cast<ColumnType>(index));
}

QString boundToText(double bound, ColumnType type) {
    if (!isDate(type))
        return plainNumber(bound);
    const bool withTime = type == ColumnType::DateTime;
    std::string text;
    DatePattern::iso(withTime).format(withTime ? bound : bound * secondsInDay, text);
    return QString::fromStdString(text);
}

std::optional<double> boundFromText(const QString& text, ColumnType type, const QString& pattern) {
    const std::string bytes = text.toStdString();
    if (!isDate(type)) {
        const std::optional<SpeltNumber> number = readNumber(bytes, '.');
        return number ? std::optional(number->value) : std::nullopt;
    }
    const std::optional<double> seconds =
        DatePattern::fromText(pattern).value_or(DatePattern::iso(true)).parse(bytes);
    return seconds && type == ColumnType::Date ? std::floor(*seconds / secondsInDay) : seconds;
}

Schema schemaFromJson(const QJsonObject& json) {
    const QString format = json["format"].toString(schemaFormat);
    if (format != schemaFormat)
        throw badInput(phrase("The schema's format is \"%1\", and this version reads \"%2\".",
                              format, schemaFormat),
                       phrase("If a newer version of Understudy wrote it, use that version."));
    const FieldReader fields(json, phrase("The schema"), {"format", "columns", "rules"});
    Schema schema;
    if (fields.has("columns") || !fields.has("rules")) {
        for (const QJsonValue column : fields.list("columns"))
            schema.columns.push_back(readColumn(column, schema.columns.size() + 1));
    }
    if (fields.has("rules"))
        schema.rules = readRules(fields.list("rules"));
    checkSchema(schema);
    return schema;
}

QJsonObject schemaToJson(const Schema& schema) {
    QJsonArray columns;
    for (const ColumnSpec& spec : schema.columns)
        columns.append(writeColumn(spec));
    QJsonObject json{{"format", schemaFormat}, {"columns", columns}};
    if (!schema.rules.empty())
        json["rules"] = writeRules(schema.rules);
    return json;
}

QJsonObject domainToJson(const Domain& domain) {
    QJsonObject json{{"kind", kindName(domain.kind)},
                     {"records", domain.records},
                     {"dialect", storeDialect(domain.dialect)}};
    QJsonArray list;
    if (domain.kind == DataKind::Table) {
        for (const Column& column : domain.columns)
            list.append(storeColumn(column));
        json["columns"] = list;
        json["rules"] = writeRules(domain.rules);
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
