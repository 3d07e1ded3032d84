#include "core/data/schema_json.h"

#include "core/data/json_fields.h"

#include <QJsonArray>

namespace understudy {
namespace {

constexpr auto schemaFormat = "understudy-schema/1";
constexpr auto listType = "list";

QStringList ruleKindNames() {
    return {"at_most", "allowed", "forbidden", "holds"};
}

std::optional<double> readBound(const FieldReader& fields, const char* key,
                                const ColumnSpec& spec) {
    if (!fields.has(key))
        return {};
    const QJsonValue value = fields[key];
    const ColumnType type = spec.type.value_or(ColumnType::Real);
    if (value.isDouble() && !isTemporal(type))
        return value.toDouble();
    auto bound = boundFromText(value.toString(), type, spec.pattern.value_or(QString()));
    if (!bound)
        fields.refuse(key, hasDay(type) ? phrase("a date in quotes, such as \"2020-12-31\"")
                           : isTemporal(type)
                               ? phrase("a time in quotes, such as \"08:30\"")
                               : phrase("a number, or set the type to date or datetime"));
    return bound;
}

/// An object's keys have no order here, so groups whose order matters come as a list of objects.
std::vector<ValueGroup> readGroups(const FieldReader& fields) {
    const QJsonValue json = fields["groups"];
    const auto require = [&](bool holds) {
        if (!holds)
            fields.refuse("groups", phrase("each group's name with an expression or a list of "
                                           "values, as in {\"adult\": \"age >= 18\"}"));
    };
    std::vector<ValueGroup> groups;
    for (const QJsonValue part : json.isArray() ? json.toArray() : QJsonArray{json}) {
        const QJsonObject named = part.toObject();
        require(!named.isEmpty());
        for (auto entry = named.begin(); entry != named.end(); ++entry) {
            require(entry->isString() || entry->isArray());
            groups.push_back({entry.key(), entry->toString(),
                              entry->isArray() ? fields.texts("groups", *entry) : QStringList()});
        }
    }
    require(!groups.empty());
    return groups;
}

QJsonValue writeGroups(const std::vector<ValueGroup>& groups) {
    QJsonObject all;
    QJsonArray inOrder;
    for (const ValueGroup& group : groups) {
        all[group.name] = group.expression.isEmpty()
                              ? QJsonValue(QJsonArray::fromStringList(group.values))
                              : group.expression;
        inOrder << QJsonObject{{group.name, all[group.name]}};
    }
    return std::ranges::is_sorted(groups, {}, &ValueGroup::name) ? QJsonValue(all) : inOrder;
}

ColumnSpec readColumn(const QJsonValue& json, std::size_t number) {
    const QString name = json["name"].toString();
    const FieldReader fields(json,
                             name.isEmpty() ? phrase("Column %1 of the schema", number)
                                            : phrase("The schema's column \"%1\"", name),
                             {"name", "type", "values", "min", "max", "nullable", "missing",
                              "pattern", "decimals", "taken_from_data", "step", "other", "formula",
                              "since", "groups", "keep_ungrouped", "per_person"});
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
    if (fields.has("formula"))
        spec.formula = fields.text("formula");
    if (fields.has("since"))
        spec.since = fields.text("since");
    if (fields.has("groups"))
        spec.groups = readGroups(fields);
    spec.keepsUngrouped = fields.has("keep_ungrouped") && fields.flag("keep_ungrouped");
    if (fields.has("values"))
        spec.values = fields.texts("values", fields.list("values"));
    if (fields.has("missing"))
        spec.missing = fields.texts("missing", fields["missing"]);
    if (fields.has("per_person"))
        spec.perPerson = fields.flag("per_person");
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
        return spec.type && isTemporal(*spec.type) ? QJsonValue(boundToText(value, *spec.type))
                                                   : value;
    };
    if (spec.type)
        json["type"] = spec.isList ? listType : typeName(*spec.type);
    if (spec.step)
        json["step"] = *spec.step;
    if (spec.other)
        json["other"] = *spec.other;
    if (!spec.formula.isEmpty())
        json["formula"] = spec.formula;
    if (!spec.since.isEmpty())
        json["since"] = spec.since;
    if (!spec.groups.empty())
        json["groups"] = writeGroups(spec.groups);
    if (spec.keepsUngrouped)
        json["keep_ungrouped"] = true;
    if (spec.values)
        json["values"] = QJsonArray::fromStringList(*spec.values);
    if (spec.min)
        json["min"] = bound(*spec.min);
    if (spec.max)
        json["max"] = bound(*spec.max);
    if (spec.perPerson)
        json["per_person"] = *spec.perPerson;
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
                                 {"kind", "columns", "combinations", "expression"});
        Rule rule{.kind = static_cast<Rule::Kind>(fields.choice("kind", ruleKindNames()))};
        const bool holds = rule.kind == Rule::Kind::Holds;
        if (holds || fields.has("expression"))
            rule.expression = fields.text("expression");
        if (!holds || fields.has("columns"))
            rule.columns = fields.texts("columns", fields.list("columns"));
        if ((rule.kind != Rule::Kind::AtMost && !holds) || fields.has("combinations")) {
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
        QJsonObject json{{"kind", ruleKindNames()[static_cast<int>(rule.kind)]}};
        if (rule.kind == Rule::Kind::Holds)
            json["expression"] = rule.expression;
        else
            json["columns"] = QJsonArray::fromStringList(rule.columns);
        QJsonArray combinations;
        for (const QStringList& combination : rule.combinations)
            combinations.append(QJsonArray::fromStringList(combination));
        if (rule.kind == Rule::Kind::Allowed || rule.kind == Rule::Kind::Forbidden)
            json["combinations"] = combinations;
        list.append(json);
    }
    return list;
}

} // namespace

QStringList typeNames() {
    return {"category",   "integer", "real", "date", "datetime",
            "identifier", "text",    "drop", "time", "duration"};
}

QString typeName(ColumnType type) {
    return typeNames()[static_cast<int>(type)];
}

std::optional<ColumnType> typeFromName(const QString& name) {
    const qsizetype index = typeNames().indexOf(name);
    return index < 0 ? std::nullopt : std::optional(static_cast<ColumnType>(index));
}

Schema schemaFromJson(const QJsonObject& json) {
    const QString format = json["format"].toString(schemaFormat);
    if (format != schemaFormat)
        throw badInput(phrase("The schema's format is \"%1\", and this version reads \"%2\".",
                              format, schemaFormat),
                       phrase("If a newer version of Understudy wrote it, use that version."));
    const FieldReader fields(json, phrase("The schema"), {"format", "columns", "rules", "keep"});
    Schema schema;
    if (fields.has("columns") || (!fields.has("rules") && !fields.has("keep"))) {
        for (const QJsonValue column : fields.list("columns"))
            schema.columns.push_back(readColumn(column, schema.columns.size() + 1));
    }
    if (fields.has("rules"))
        schema.rules = readRules(fields.list("rules"));
    if (fields.has("keep"))
        schema.keep = fields.text("keep");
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
    if (!schema.keep.isEmpty())
        json["keep"] = schema.keep;
    return json;
}

} // namespace understudy
