#pragma once

#include "core/data/expression/expression.h"

namespace understudy {

/// One of a schema's expressions.
struct SchemaExpression {
    enum class Role { Keep, Group, Formula, Rule };

    Role role;
    QString title;  ///< Such as: the formula of "bmi".
    QString column; ///< Of a group or a formula.
    Expression expression;

    /// The filter and the groups read the records as they are in the file, and the others read
    /// synthetic rows.
    bool readsFile() const { return role == Role::Keep || role == Role::Group; }
    /// `error`, saying which expression it is about.
    Error located(const Error& error) const;
    /// Throws BadInput if it names values of this column of ids or personal details.
    void refuseNamesOf(const QString& name) const;
    /// Throws BadInput for an unknown column or a wrong type.
    void check(const Expression::Types& types) const;
};

/// The refusal of a schema that names values of such a column.
Error namesPeople(const QString& column);

/// The filter, the groups, the formulas and then the rules. A formula comes after those that it
/// reads. Throws BadInput for one that cannot be read, and for a circle of formulas or gaps.
std::vector<SchemaExpression> expressionsOf(const Schema& schema);

/// Checks them all against the data's columns, as far as the schema declares their types.
void checkExpressions(const Schema& schema, const QStringList& columns);

} // namespace understudy
