#include "core/analyses/lost_values.h"

#include "core/data/expression/bound_expression.h"
#include "core/data/expression/syntax.h"
#include "core/data/rules/rules.h"

namespace understudy::analyses {
namespace {

using expression::Node;
using expression::Op;

class KeptValues {
public:
    KeptValues(const Formula& formula, const Domain& domain, const Schema& schema)
        : m_formula(formula), m_domain(domain), m_schema(schema) {}

    QStringList check() {
        for (const Variable& variable : m_formula.variables())
            checkExpression(variable.expression);
        const Expression& outcome = m_formula.outcome.expression;
        if (const Column* column = openCategory(outcome, outcome.root())) {
            if (column->values.size() - (column->other.isEmpty() ? 0 : 1) < 2)
                refuse(phrase("Only one value of \"%1\" was kept.", column->name));
            if (!column->other.isEmpty())
                m_notes << phrase("Rows with a value of %1 too rare to be kept are left out.",
                                  column->name);
        }
        m_notes.removeDuplicates();
        return m_notes;
    }

private:
    [[noreturn]] void refuse(const QString& fault) const {
        throw unfitAnalysis(m_formula.text, fault, phrase("Declare its values in a schema."));
    }

    const Column& columnNamed(const QString& name) const {
        return m_domain.columns[indexOf(m_domain.columns, name)];
    }

    /// The column that a node is, if that is a category whose values were discovered.
    const Column* openCategory(const Expression& expression, const Node& node) const {
        if (node.op != Op::Column)
            return nullptr;
        const Column& column = columnNamed(expression.columns()[node.column]);
        const ColumnSpec declared = asGrouped(m_schema.specOf(column.name));
        return column.type == ColumnType::Category && column.formula.isEmpty() && !declared.values
                   ? &column
                   : nullptr;
    }

    void checkExpression(const Expression& expression) {
        for (const QString& name : expression.columns()) {
            if (const QString& formula = columnNamed(name).formula; !formula.isEmpty())
                checkExpression(Expression(formula));
        }
        forEachNode(expression.root(), [&](const Node& node) {
            for (const Node& operand : node.operands) {
                const Column* column = openCategory(expression, operand);
                if (column != nullptr && node.op != Op::Missing)
                    checkOperation(node, *column);
            }
        });
    }

    void checkOperation(const Node& node, const Column& column) {
        if (node.op != Op::Equal && node.op != Op::Unequal && node.op != Op::In) {
            if (!column.other.isEmpty())
                m_notes << phrase("Values of %1 too rare to be kept are read as \"%2\".",
                                  column.name, column.other);
            return;
        }
        const ColumnValues kept(column, m_domain.dialect.decimalMark);
        QStringList lost;
        for (const Node& operand : node.operands) {
            const Value& named = operand.constant;
            if (operand.op == Op::Constant && std::isnan(kept.cellOf(named)))
                lost << (named.text.empty() ? QString::number(named.number, 'g', 12)
                                            : QString::fromUtf8(named.text));
        }
        if (lost.isEmpty())
            return;
        const QString fault =
            phrase("The values of \"%1\" that were kept lack %2.", column.name, lost.join(", "));
        if (lost.size() + 1 == std::ssize(node.operands))
            refuse(fault);
        m_notes << fault;
    }

    const Formula& m_formula;
    const Domain& m_domain;
    const Schema& m_schema;
    QStringList m_notes;
};

} // namespace

QStringList checkKeptValues(const Formula& formula, const Domain& domain, const Schema& schema) {
    return KeptValues(formula, domain, schema).check();
}

} // namespace understudy::analyses
