#pragma once

#include "core/data/expression/evaluation.h"
#include "core/data/records.h"

#include <unordered_map>

namespace understudy {

/// The types of these columns, which must outlive the result.
Expression::Types typesOf(const std::vector<Column>& columns);

/// Turns one column's cells into values, and back. Copies share their tables.
class ColumnValues {
public:
    explicit ColumnValues(const Column& column, char decimalMark = '.');

    Value valueOf(double cell) const {
        if (std::isnan(cell))
            return {};
        return m_categories ? m_categories->values[static_cast<std::size_t>(cell)]
                            : Value{m_type, cell / m_units};
    }
    /// The cell that is written for a value; NaN if the column has none for it. Bounds play no
    /// part.
    double cellOf(const Value& value) const;

private:
    struct Categories {
        std::vector<std::string> texts;
        std::vector<Value> values;
        std::unordered_map<std::string_view, double> byText;
        std::unordered_map<double, double> byNumber;
    };

    ValueType m_type;
    double m_units;
    double m_step;
    std::shared_ptr<const Categories> m_categories;
};

/// An expression over the Records of some columns, which must hold all that it names. Several
/// threads may share one.
class BoundExpression {
public:
    BoundExpression(Expression expression, const std::vector<Column>& columns,
                    char decimalMark = '.');

    const Expression& expression() const { return m_expression; }
    /// The index of each of the expression's columns.
    const std::vector<std::size_t>& inputs() const { return m_inputs; }
    const ColumnValues& valuesOf(std::size_t input) const { return m_values[input]; }

    /// Its value for one record, or that of one `part` of it.
    Value at(const Records& records, std::size_t row, Workspace& workspace,
             const expression::Node* part = nullptr) const;

private:
    Expression m_expression;
    std::vector<std::size_t> m_inputs;
    std::vector<ColumnValues> m_values;
};

} // namespace understudy
