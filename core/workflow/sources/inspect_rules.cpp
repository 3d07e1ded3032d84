#include "core/workflow/sources/inspect_rules.h"

#include "core/base/parallel.h"
#include "core/data/cells.h"
#include "core/data/expression/analysis.h"
#include "core/data/rules/rule_book.h"
#include "core/data/rules/rules.h"
#include "core/data/rules/schema_expressions.h"
#include "core/data/schema_json.h"
#include "core/data/side_data.h"
#include "core/discovery/questions.h"
#include "core/workflow/sources/inspect_column.h"
#include "core/workflow/sources/preparation.h"

#include <algorithm>
#include <atomic>
#include <ranges>

namespace understudy {
namespace {

bool isFormula(const SchemaExpression& one) {
    return one.role == SchemaExpression::Role::Formula;
}

/// With `everyFormula`, the data's own column gives way to its formula too, and a formula that does
/// not fit is refused.
std::vector<Column> inspectedColumns(const Schema& schema, const Inspection& inspection,
                                     bool everyFormula) {
    std::vector<Column> columns;
    std::ranges::transform(inspection.columns, std::back_inserter(columns), &ColumnProfile::column);
    for (const SchemaExpression& one : expressionsOf(schema)) {
        const std::size_t index = indexOf(columns, one.column);
        if (!isFormula(one) || (index < columns.size() && !everyFormula))
            continue;
        const ColumnSpec spec = schema.specOf(one.column);
        columns.resize(std::max(columns.size(), index + 1), {.name = spec.name});
        try {
            columns[index] = formulaColumn(spec, declaredColumn(spec), columns);
        } catch (const ExpressionError& error) {
            if (everyFormula)
                throw one.located(error);
        }
    }
    return columns;
}

RealCells cellsIn(const std::shared_ptr<const Dataset>& data, std::vector<Column> columns,
                  const QStringList& names, std::size_t most) {
    RealCells real{{.columns = std::move(columns), .dialect = data->dialect}};
    const DerivedColumns derived(real.domain);
    std::vector<std::size_t> wanted;
    for (const QString& name : names)
        wanted.push_back(indexOf(real.domain.columns, name));
    wanted = derived.sourcesOf(wanted);
    Domain needed = real.domain;
    for (std::size_t index = 0; index < needed.columns.size(); ++index) {
        if (!std::ranges::binary_search(wanted, index))
            needed.columns[index].type = ColumnType::Drop;
    }
    real.records = SideData(data).recordsIn(needed, most);
    derived.fill(real.records);
    return real;
}

QStringList columnsOfRules(const std::vector<Rule>& rules) {
    QStringList names;
    for (const Rule& rule : rules)
        names << columnsOf(rule);
    return names;
}

ColumnProfile profileInFile(const TextColumn& text, const Schema& schema, const Dialect& dialect) {
    ColumnSpec spec = schema.specOf(text.name);
    spec.other.reset();
    spec.formula.clear();
    if (spec.values && !spec.type)
        spec.type = ColumnType::Category;
    return profileColumn(text, {spec}, dialect);
}

bool tellsPeopleApart(const ColumnProfile& profile) {
    const QString& name = profile.column.name;
    return profile.column.type == ColumnType::Identifier ||
           (!profile.typeDeclared && (namedLikePersonId(name) || namedLikePersonName(name)));
}

void refuseListsOfPeople(const Dataset& data, const Schema& schema) {
    const auto isList = [](const ValueGroup& group) { return !group.values.isEmpty(); };
    for (const ColumnSpec& spec : schema.columns) {
        if (std::ranges::any_of(spec.groups, isList) &&
            tellsPeopleApart(profileInFile(*data.columnNamed(spec.name), schema, data.dialect)))
            throw namesPeople(spec.name);
    }
}

/// The filter and the groups read each cell of an undeclared column by itself, and must not read it
/// otherwise than the column as a whole suggests.
Column requireReadAlike(const TextColumn& text, const Schema& schema, const Dialect& dialect,
                        const SchemaExpression& one) {
    const ColumnSpec spec = schema.specOf(text.name);
    const ColumnProfile profile = profileInFile(text, schema, dialect);
    if (tellsPeopleApart(profile))
        one.refuseNamesOf(text.name);
    const Column& column = profile.column;
    const CellCodec codec(column, dialect);
    const std::vector<Value> values = valuesInFile(text, spec, dialect);
    const bool asksMissing = missingColumns(one.expression).contains(text.name);
    for (std::size_t code = 0; code < values.size() && !spec.type; ++code) {
        const double cell = codec.parse(text.text(code)) / unitsInValue(column.type);
        const bool isMisread =
            column.isNumeric() ? !(std::abs(values[code].number - cell) <= 0.5) && !std::isnan(cell)
                               : asksMissing && values[code].isMissing() && !std::isnan(cell);
        if (isMisread)
            throw one.located(badInput(
                phrase("A cell of \"%1\" such as \"%2\" cannot be read by itself.", text.name,
                       QString::fromStdString(std::string(text.text(code))).left(40)),
                column.pattern.isEmpty()
                    ? phrase("Declare that column's type, and its missing markers.")
                    : phrase("Declare that column's type (%1) and pattern (%2).",
                             typeName(column.type), column.pattern)));
    }
    return column;
}

void refuseWrongTypes(const Source& source, const Schema& schema, const Inspection& inspection,
                      const std::vector<Column>& columns) {
    for (const SchemaExpression& one : expressionsOf(schema)) {
        std::vector<Column> inFile;
        for (const QString& name : one.expression.columns()) {
            const std::size_t index = indexOf(columns, name);
            if (one.readsFile())
                inFile.push_back(requireReadAlike(*source.data->columnNamed(name), schema,
                                                  source.data->dialect, one));
            else if (index < inspection.columns.size() && columns[index].formula.isEmpty() &&
                     (columns[index].type == ColumnType::Identifier ||
                      columns[index].type == ColumnType::Text ||
                      2 * inspection.columns[index].unreadable >
                          inspection.records - inspection.columns[index].missing))
                throw one.located(
                    badInput(phrase("\"%1\" does not hold the kind of value that it needs.", name),
                             phrase("Correct it, use number(), or declare that column's type.")));
        }
        one.check(typesOf(one.readsFile() ? inFile : columns));
    }
}

void refuseUnorderedPairs(const Schema& schema, const Inspection& inspection,
                          const std::vector<Column>& columns) {
    const auto isOrder = [&](const QStringList& names) {
        const auto isUnreadable = [&](const ColumnProfile& profile) {
            return names.contains(profile.column.name) && !profile.typeDeclared &&
                   2 * profile.unreadable > inspection.records - profile.missing;
        };
        return ruleFits({.columns = names}, columns) &&
               std::ranges::none_of(inspection.columns, isUnreadable);
    };
    for (const Rule& rule : schema.rules) {
        if (rule.kind == Rule::Kind::AtMost && !isOrder(rule.columns))
            throw badInput(phrase("The rule \"%1\" compares columns that are not both numbers or "
                                  "both dates.",
                                  describeRule(rule)),
                           phrase("Correct the rule, or declare the columns' types."));
    }
    for (const ColumnSpec& spec : schema.columns) {
        if (!spec.since.isEmpty() && !isOrder({spec.since, spec.name}))
            throw badInput(phrase("\"%1\" cannot be measured since \"%2\", as they are not both "
                                  "numbers, both dates or both times.",
                                  spec.name, spec.since),
                           phrase("Correct it, or declare the columns' types."));
    }
}

/// A rule that only missing cells get past is not met either, unless no record has its cells.
void refuseImpossibleRules(const std::shared_ptr<const Dataset>& data, const Schema& schema,
                           std::vector<Column> columns) {
    constexpr std::size_t tried = 4000;
    QStringList names = columnsOfRules(schema.rules);
    for (Column& column : columns) {
        const ColumnSpec spec = schema.specOf(column.name);
        if (!column.formula.isEmpty())
            names << column.name;
        else if (column.isNumeric()) {
            column.min = spec.min.value_or(std::min(column.min, spec.max.value_or(column.min)));
            column.max = spec.max.value_or(std::max(column.max, column.min));
        }
    }
    RealCells real = cellsIn(data, std::move(columns), names, tried);
    real.domain.rules = schema.rules;
    const RuleBook book(real.domain);
    Workspace workspace;
    const auto isDecided = [&](const BoundRule& rule, std::size_t row) {
        return !rule.condition() || !rule.condition()->at(real.records, row, workspace).isMissing();
    };
    const Records before = real.records;
    Random random(1);
    const std::vector<char> obeys = book.repair(real.records, random);
    QStringList unmet;
    for (std::size_t index = 0; index < book.rules().size(); ++index) {
        bool isMet = false;
        bool isBroken = false;
        for (std::size_t row = 0; row < real.records.size; ++row) {
            isMet = isMet || (obeys[row] != 0 && isDecided(book.rules()[index], row));
            isBroken = isBroken || !book.rules()[index].holds(before, row, workspace);
        }
        if (!isMet && isBroken)
            unmet << (index < schema.rules.size() ? '"' + describeRule(schema.rules[index]) + '"'
                                                  : phrase("the bounds of a formula"));
    }
    if (!unmet.isEmpty())
        throw badInput(phrase("No row with values like the real ones can meet all the rules. The "
                              "trouble lies with %1.",
                              unmet.mid(0, 5).join(", ")),
                       phrase("Correct the rules, or remove one that contradicts another."));
}

} // namespace

RealCells realCells(const std::shared_ptr<const Dataset>& prepared, const Schema& schema,
                    const Inspection& inspection, const QStringList& names, std::size_t most) {
    return cellsIn(prepared, inspectedColumns(schema, inspection, false), names, most);
}

std::size_t countBreaks(const RealCells& real, const Rule& rule) {
    if (!ruleFits(rule, real.domain.columns))
        return 0;
    const BoundRule bound(rule, real.domain);
    std::atomic<std::size_t> breaks = 0;
    parallelRuns(real.records.size, 4096, [&](std::size_t begin, std::size_t end, int) {
        Workspace workspace;
        breaks += std::ranges::count_if(std::views::iota(begin, end), [&](std::size_t row) {
            return !bound.holds(real.records, row, workspace);
        });
    });
    return breaks;
}

Rule ruleOfFormula(const ColumnSpec& spec, const Column& inData) {
    const QString name = nameInExpression(spec.name);
    const double step =
        std::max(resolution(inData), spec.decimals ? std::pow(10, -*spec.decimals) : 0);
    return {.kind = Rule::Kind::Holds,
            .expression = inData.isNumeric()
                              ? QString("abs(%1 - (%2)) <= %3")
                                    .arg(name, spec.formula,
                                         QString::number(0.51 * step / unitsInValue(inData.type)))
                              : QString("%1 == (%2)").arg(name, spec.formula)};
}

void inspectRules(const std::shared_ptr<const Dataset>& prepared, const Schema& schema,
                  Inspection& inspection) {
    std::vector<Rule> formulas;
    QStringList names;
    for (const ColumnProfile& profile : inspection.columns) {
        if (const ColumnSpec spec = schema.specOf(profile.column.name); !spec.formula.isEmpty()) {
            formulas.push_back(ruleOfFormula(spec, profile.column));
            names << spec.name;
        }
    }
    if (schema.rules.empty() && formulas.empty())
        return;
    const RealCells real = realCells(prepared, schema, inspection,
                                     columnsOfRules(schema.rules) + columnsOfRules(formulas));
    for (const Rule& rule : schema.rules) {
        if (inspection.ruleBreaks.emplace_back(countBreaks(real, rule)) > 0)
            inspection.concerns.push_back(
                {Concern::Kind::BrokenRule,
                 phrase("%1 of the %2 real records break the rule \"%3\". No "
                        "synthetic record will.",
                        inspection.ruleBreaks.back(), prepared->size, describeRule(rule)),
                 inspection.ruleBreaks.back()});
    }
    for (qsizetype i = 0; i < names.size(); ++i) {
        if (const std::size_t breaks = countBreaks(real, formulas[i]); breaks > 0)
            inspection.concerns.push_back(
                {Concern::Kind::BrokenFormula,
                 phrase("In %1 of the %2 real records, \"%3\" is not what its "
                        "formula gives. In every synthetic record it will be.",
                        breaks, prepared->size, names[i]),
                 breaks, names[i]});
    }
}

void refuseUnfitRules(const Source& source, const Schema& schema, const Inspection& inspection) {
    const std::vector<Column> columns = inspectedColumns(schema, inspection, true);
    refuseWrongTypes(source, schema, inspection, columns);
    refuseListsOfPeople(*source.data, schema);
    refuseUnorderedPairs(schema, inspection, columns);
    if (inspection.records == 0 && !schema.keep.isEmpty())
        throw badInput(phrase("The filter \"%1\" keeps no record.", schema.keep.left(200)),
                       phrase("Correct it. Texts must be spelt as in the file."));
    const auto isBounded = [](const ColumnSpec& spec) {
        return !spec.formula.isEmpty() && (spec.min || spec.max);
    };
    if (!schema.rules.empty() || std::ranges::any_of(schema.columns, isBounded))
        refuseImpossibleRules(preparedData(source.data, schema), schema, columns);
}

} // namespace understudy
