#pragma once

// The last of a table's discovery: how its columns are modelled, and what its rows obey.

#include "core/discovery/questions.h"

namespace understudy {

/// The share of the pool that discoverLayout() may need.
double layoutShare(const std::vector<Question>& questions);

/// Settles each column's kinds of day and its gap, with what it needs of `allowance`.
void discoverLayout(Curator& curator, const std::vector<Question>& questions, Allowance& allowance,
                    Discovered& result);

/// Gives a domain with the data's columns the schema's formulas and rules, and its filter as one
/// more rule where that can be. It costs nothing, and depends on its arguments alone. Returns a
/// warning for each that cannot apply to these columns.
QStringList addFormulasAndRules(const Schema& schema, Domain& domain);

} // namespace understudy
