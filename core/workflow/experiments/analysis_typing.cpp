#include "core/workflow/experiments/analysis_typing.h"

#include "core/data/expression/analysis.h"
#include "core/data/rules/derived_columns.h"
#include "core/data/rules/rules.h"
#include "core/data/rules/schema_expressions.h"
#include "core/discovery/questions.h"
#include "core/workflow/experiments/evaluation_typing.h"

namespace understudy {
namespace {

Dataset withColumns(const Dataset& data, const QStringList& names) {
    Dataset some{.size = data.size, .dialect = data.dialect};
    for (const TextColumn& column : data.columns) {
        if (names.contains(column.name))
            some.columns.push_back(column);
    }
    return some;
}

Records byPerson(const Records& records, const People& people) {
    std::vector<std::size_t> rows;
    std::vector<std::size_t> numbers;
    for (std::size_t person = 0; person < people.histories.size(); ++person) {
        rows.insert(rows.end(), people.histories[person].begin(), people.histories[person].end());
        numbers.resize(rows.size(), person);
    }
    Records sorted = records.select(rows);
    sorted.people = std::move(numbers);
    return sorted;
}

/// Works out the columns that only the schema's formulas give.
void addFormulaColumns(Comparison& typed, const Schema& schema, const QStringList& needed) {
    std::vector<Column>& columns = typed.domain.columns;
    for (Column& column : columns)
        column.formula = column.lookedUpFrom = QString();
    for (const SchemaExpression& one : expressionsOf(schema)) {
        if (one.role != SchemaExpression::Role::Formula || !needed.contains(one.column) ||
            indexOf(columns, one.column) < columns.size())
            continue;
        const ColumnSpec spec = schema.specOf(one.column);
        columns.push_back(formulaColumn(spec, declaredColumn(spec), columns));
    }
    const DerivedColumns derived(typed.domain);
    for (Records* records : {&typed.real, &typed.synthetic}) {
        records->columns.resize(columns.size());
        derived.fill(*records);
    }
}

} // namespace

QStringList columnsBehind(QStringList names, const Schema& schema) {
    for (qsizetype i = 0; i < names.size(); ++i) {
        const ColumnSpec spec = schema.specOf(names[i]);
        if (!spec.formula.isEmpty())
            names << Expression(spec.formula).columns();
        if (!spec.since.isEmpty())
            names << spec.since;
        names.removeDuplicates();
    }
    return names;
}

Comparison typeForAnalyses(const Dataset& real, const Dataset& synthetic,
                           const std::vector<Column>& columns, const NamedAnalyses& named,
                           const QString& person) {
    const QStringList read = named.columns(real.outline());
    const QStringList needed = columnsBehind(read, named.schema);
    std::vector<Column> kept;
    for (const Column& column : columns) {
        if (!needed.contains(column.name))
            continue;
        if (read.contains(column.name) && synthetic.columnNamed(column.name) == nullptr)
            throw badInput(phrase("The synthetic data lacks the column \"%1\".", column.name),
                           phrase("Leave it out of the analysis."));
        if (read.contains(column.name) && !column.isModelled())
            throw badInput(
                phrase("\"%1\" is empty, or holds ids or free text, so it cannot be analysed.",
                       column.name),
                phrase("Leave it out, or declare its type in a schema."));
        kept.emplace_back(column).separator = 0;
    }
    const Dataset none;
    Comparison typed =
        typeAlike({withColumns(real, needed), withColumns(synthetic, needed), none}, kept, {})
            .comparison;
    addFormulaColumns(typed, named.schema, needed);
    if (!person.isEmpty()) {
        findPeople({real, synthetic, none}, person, {}, typed);
        typed.real = byPerson(typed.real, typed.realPeople);
        typed.synthetic = byPerson(typed.synthetic, typed.syntheticPeople);
    }
    return typed;
}

} // namespace understudy
