#pragma once

// What follows from the form of an expression, without any record.

#include "core/data/expression/expression.h"

namespace understudy {

/// The columns that it calculates with or puts in order, which so are numbers or times.
QStringList orderedColumns(const Expression& expression);
/// The columns whose spelling it reads, which so are categories.
QStringList speltColumns(const Expression& expression);
/// The columns of which it names single values, as `id in (3, 7)` does.
QStringList columnsWithNamedValues(const Expression& expression);
/// The columns of which it asks whether they are missing.
QStringList missingColumns(const Expression& expression);

/// The pairs of columns, the smaller first, that a condition keeps in order whatever else holds.
std::vector<std::pair<QString, QString>> ordersIn(const Expression& expression);

/// Where a comparison with a constant tells this column's cells apart; see Column::edges.
std::vector<double> edgesIn(const Expression& expression, const Column& column);

/// A comparison `column == other side` within an expression.
struct Equation {
    std::size_t input = 0; ///< An index into Expression::columns().
    const expression::Node* side = nullptr;
    bool isConstant = false;
};
std::vector<Equation> equationsIn(const Expression& expression);
/// Whether it asks that things be equal which it has to work out, so that a few trial values of a
/// range of numbers can all miss.
bool equatesNumbers(const Expression& expression);

/// The column that a formula fills. `declared` has what the schema states of it, and `columns` hold
/// its inputs. Throws ExpressionError if their types do not fit it.
Column formulaColumn(const ColumnSpec& spec, Column declared, const std::vector<Column>& columns);

} // namespace understudy
