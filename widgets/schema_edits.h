#pragma once

#include "core/data/schema.h"

namespace understudy {

/// `spec` with another type, and without the facts that do not carry over to it.
ColumnSpec withType(ColumnSpec spec, std::optional<ColumnType> type, bool isList = false);

/// Puts `spec` in place of the column with its name. One that states nothing is left out, and one
/// loses the mark takenFromData once nothing in the schema can hold a fact that was copied from it.
void putColumn(Schema& schema, ColumnSpec spec);

/// Replaces a rule, or with none removes it.
void replaceRule(Schema& schema, std::size_t index, const std::optional<Rule>& rule);

/// The data's columns, and then those that the schema's formulas add.
QStringList withFormulaColumns(QStringList columns, const Schema& schema);

/// Forgets whatever names a column that is neither among these nor added by a formula that stays.
void fitSchema(Schema& schema, const QStringList& columns);

} // namespace understudy
