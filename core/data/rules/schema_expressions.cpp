#include "core/data/rules/schema_expressions.h"

#include "core/data/expression/analysis.h"
#include "core/data/rules/rules.h"

#include <QHash>
#include <QSet>

namespace understudy {
namespace {

using ExpressionRole = SchemaExpression::Role;

Error errorIn(const QString& title, const Error& error) {
    return badInput(phrase("There is a mistake in %1. %2", title, error.cause()), error.remedy());
}

SchemaExpression readExpression(ExpressionRole role, const QString& title, const QString& column,
                                const QString& text) {
    try {
        return {role, title, column, Expression(text)};
    } catch (const ExpressionError& error) {
        throw errorIn(title, error);
    }
}

/// Lists formulas after those that they read.
class FormulaOrder {
public:
    FormulaOrder(const Schema& schema, std::vector<SchemaExpression>& out) : m_out(out) {
        for (const ColumnSpec& spec : schema.columns)
            m_specs.insert(spec.name, &spec);
        for (const ColumnSpec& spec : schema.columns)
            visit(spec.name);
    }

private:
    void visit(const QString& name) {
        const ColumnSpec* spec = m_specs.value(name);
        if (spec == nullptr || m_done.contains(name))
            return;
        if (m_path.contains(name))
            throw badInput(phrase("Columns are worked out from each other in a circle: %1.",
                                  (m_path.mid(m_path.indexOf(name)) << name).join(" → ")),
                           phrase("Remove the formula or the \"since\" of one of them."));
        m_path << name;
        if (!spec->since.isEmpty())
            visit(spec->since);
        if (!spec->formula.isEmpty()) {
            SchemaExpression formula =
                readExpression(ExpressionRole::Formula, phrase("the formula of \"%1\"", name), name,
                               spec->formula);
            for (const QString& input : formula.expression.columns())
                visit(input);
            m_out.push_back(std::move(formula));
        }
        m_done.insert(m_path.takeLast());
    }

    std::vector<SchemaExpression>& m_out;
    QHash<QString, const ColumnSpec*> m_specs;
    QSet<QString> m_done;
    QStringList m_path;
};

ValueType declaredType(const ColumnSpec& spec, bool asInFile) {
    if (!spec.groups.empty() && !asInFile)
        return ValueType::Any;
    return valueTypeOf(Column{.type = spec.type.value_or(ColumnType::Category),
                              .values = spec.groups.empty() ? spec.values.value_or(QStringList())
                                                            : QStringList()});
}

void requireModelled(const SchemaExpression& one, const Schema& schema) {
    for (const QString& name : one.expression.columns()) {
        const std::optional<ColumnType> type = schema.specOf(name).type;
        if (type == ColumnType::Identifier || type == ColumnType::Text || type == ColumnType::Drop)
            throw one.located(badInput(phrase("The values of \"%1\" are not modelled.", name),
                                       phrase("Leave it out, or change that column's type.")));
    }
}

} // namespace

Error SchemaExpression::located(const Error& error) const {
    return errorIn(title, error);
}

Error namesPeople(const QString& column) {
    return badInput(
        phrase("The schema names values of \"%1\", which tell people apart and would be "
               "published in the report.",
               column),
        phrase("Remove or recode those records in the file. If the values are public, declare "
               "that column a category."));
}

void SchemaExpression::refuseNamesOf(const QString& name) const {
    if (columnsWithNamedValues(expression).contains(name))
        throw namesPeople(name);
}

void SchemaExpression::check(const Expression::Types& types) const {
    try {
        if (role == Role::Formula)
            expression.check(types);
        else
            expression.checkCondition(types);
    } catch (const ExpressionError& error) {
        throw located(error);
    }
}

std::vector<SchemaExpression> expressionsOf(const Schema& schema) {
    std::vector<SchemaExpression> all;
    if (!schema.keep.isEmpty())
        all.push_back(
            readExpression(ExpressionRole::Keep, phrase("the filter \"keep\""), {}, schema.keep));
    for (const ColumnSpec& spec : schema.columns) {
        for (const ValueGroup& group : spec.groups) {
            if (!group.expression.isEmpty())
                all.push_back(
                    readExpression(ExpressionRole::Group,
                                   phrase("the group \"%1\" of \"%2\"", group.name, spec.name),
                                   spec.name, group.expression));
        }
    }
    (void)FormulaOrder(schema, all);
    for (const Rule& rule : schema.rules) {
        if (rule.kind == Rule::Kind::Holds)
            all.push_back(readExpression(ExpressionRole::Rule,
                                         phrase("the rule \"%1\"", describeRule(rule)), {},
                                         rule.expression));
    }
    return all;
}

void checkExpressions(const Schema& schema, const QStringList& columns) {
    for (const SchemaExpression& one : expressionsOf(schema)) {
        one.check([&](const QString& name) {
            const ColumnSpec spec = schema.specOf(name);
            return columns.contains(name) || (!one.readsFile() && !spec.formula.isEmpty())
                       ? std::optional(declaredType(spec, one.readsFile()))
                       : std::nullopt;
        });
        if (!one.readsFile())
            requireModelled(one, schema);
    }
}

} // namespace understudy
