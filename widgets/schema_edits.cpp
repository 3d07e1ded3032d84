#include "widgets/schema_edits.h"

#include "core/data/expression/expression.h"
#include "core/data/rules/rules.h"

#include <algorithm>

namespace understudy {
namespace {

bool namesValuesOf(const Rule& rule, const QString& column) {
    return rule.kind != Rule::Kind::AtMost && columnsOf(rule).contains(column);
}

bool areAllAmong(const QStringList& names, const QStringList& known) {
    return std::ranges::all_of(names, [&](const QString& name) { return known.contains(name); });
}

bool readsOnly(const QString& expression, const QStringList& known) {
    return expression.isEmpty() || areAllAmong(Expression(expression).columns(), known);
}

} // namespace

ColumnSpec withType(ColumnSpec spec, std::optional<ColumnType> type, bool isList) {
    const auto before = std::exchange(spec.type, type);
    if (std::exchange(spec.isList, isList) != isList)
        spec.values.reset();
    else if (before == type)
        return spec;
    const bool wasNumber = before && isNumberType(*before);
    if ((before && !wasNumber) || (type && !isNumberType(*type))) {
        spec.min = spec.max = std::nullopt;
        spec.decimals.reset();
        spec.step.reset();
        const bool keepsPattern =
            type && (before ? hasDay(*before) && hasDay(*type) : isTemporal(*type));
        if (!keepsPattern)
            spec.pattern.reset();
    }
    const bool isNumeric = !type || Column{.type = *type}.isNumeric();
    if (!isNumeric)
        spec.since.clear();
    if (isList || (!isNumeric && type != ColumnType::Category)) {
        spec.formula.clear();
        spec.groups.clear();
        spec.keepsUngrouped = false;
    }
    if (type && type != ColumnType::Category) {
        spec.values.reset();
        if (spec.groups.empty())
            spec.other.reset();
    }
    return spec;
}

void putColumn(Schema& schema, ColumnSpec spec) {
    spec.takenFromData =
        spec.takenFromData && (spec.min || spec.max || spec.values || !spec.groups.empty() ||
                               std::ranges::any_of(schema.rules, [&](const Rule& rule) {
                                   return namesValuesOf(rule, spec.name);
                               }));
    const auto found = std::ranges::find(schema.columns, spec.name, &ColumnSpec::name);
    if (found == schema.columns.end())
        schema.columns.push_back(spec);
    else
        *found = spec;
    std::erase(schema.columns, ColumnSpec{spec.name});
}

void replaceRule(Schema& schema, std::size_t index, const std::optional<Rule>& rule) {
    const QStringList columns = columnsOf(schema.rules.at(index));
    if (rule)
        schema.rules[index] = *rule;
    else
        schema.rules.erase(schema.rules.begin() + static_cast<std::ptrdiff_t>(index));
    for (const QString& column : columns)
        putColumn(schema, schema.specOf(column));
}

QStringList withFormulaColumns(QStringList columns, const Schema& schema) {
    for (const ColumnSpec& spec : schema.columns) {
        if (!spec.formula.isEmpty() && !columns.contains(spec.name))
            columns << spec.name;
    }
    return columns;
}

void fitSchema(Schema& schema, const QStringList& columns) {
    QStringList known;
    // A formula that goes takes with it those that read its column.
    for (Schema before; before != schema;) {
        before = schema;
        known = withFormulaColumns(columns, schema);
        std::erase_if(schema.columns,
                      [&](const ColumnSpec& spec) { return !known.contains(spec.name); });
        for (ColumnSpec& spec : schema.columns) {
            if (!readsOnly(spec.formula, known))
                spec.formula.clear();
        }
    }
    known = withFormulaColumns(columns, schema);
    for (ColumnSpec& spec : schema.columns) {
        if (!columns.contains(spec.since))
            spec.since.clear();
        const auto isLost = [&](const ValueGroup& group) {
            return !readsOnly(group.expression, columns);
        };
        if (std::erase_if(spec.groups, isLost) > 0 && spec.groups.empty()) {
            spec.keepsUngrouped = false;
            spec.other.reset();
        }
    }
    std::erase_if(schema.rules,
                  [&](const Rule& rule) { return !areAllAmong(columnsOf(rule), known); });
    if (!readsOnly(schema.keep, columns))
        schema.keep.clear();
}

} // namespace understudy
