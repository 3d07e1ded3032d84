#include "core/data/expression/bound_expression.h"

#include "core/data/cells.h"

#include <algorithm>

namespace understudy {

Expression::Types typesOf(const std::vector<Column>& columns) {
    return [&columns](const QString& name) {
        const auto column = std::ranges::find(columns, name, &Column::name);
        return column == columns.end() ? std::nullopt : std::optional(valueTypeOf(*column));
    };
}

ColumnValues::ColumnValues(const Column& column, char decimalMark)
    : m_type(valueTypeOf(column.type)),
      m_units(unitsInValue(column.type)),
      m_step(resolution(column)) {
    if (column.isNumeric())
        return;
    const auto categories = std::make_shared<Categories>();
    for (const QString& value : column.values)
        categories->texts.push_back(value.toStdString());
    for (const std::string& text : categories->texts) {
        const auto cell = static_cast<double>(categories->values.size());
        const Value& value = categories->values.emplace_back(readValue(text, decimalMark));
        categories->byText.try_emplace(value.text, cell);
        if (!std::isnan(value.number))
            categories->byNumber.try_emplace(value.number, cell);
    }
    m_categories = categories;
}

double ColumnValues::cellOf(const Value& value) const {
    if (!m_categories) {
        // A date is the day that a moment falls on.
        const double steps = value.number * m_units / m_step;
        return (m_type == ValueType::Day ? std::floor(steps + 1e-9) : std::round(steps)) * m_step;
    }
    if (const auto found = m_categories->byText.find(value.text);
        found != m_categories->byText.end())
        return found->second;
    const auto found = m_categories->byNumber.find(value.number);
    return found == m_categories->byNumber.end() ? std::nan("") : found->second;
}

BoundExpression::BoundExpression(Expression expression, const std::vector<Column>& columns,
                                 char decimalMark)
    : m_expression(std::move(expression)) {
    for (const QString& name : m_expression.columns()) {
        const auto column = std::ranges::find(columns, name, &Column::name);
        expect(column != columns.end(), "an expression whose columns were checked");
        m_inputs.push_back(column - columns.begin());
        m_values.emplace_back(*column, decimalMark);
    }
}

Value BoundExpression::at(const Records& records, std::size_t row, Workspace& workspace,
                          const expression::Node* part) const {
    if (workspace.inputs.size() < m_inputs.size())
        workspace.inputs.resize(m_inputs.size());
    for (std::size_t input = 0; input < m_inputs.size(); ++input) {
        const std::vector<double>& cells = records.columns[m_inputs[input]];
        workspace.inputs[input] = cells.empty() ? Value() : m_values[input].valueOf(cells[row]);
    }
    return evaluate(part != nullptr ? *part : m_expression.root(), workspace);
}

} // namespace understudy
