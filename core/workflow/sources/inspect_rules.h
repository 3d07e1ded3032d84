#pragma once

// How the real records stand to a schema's expressions and rules. All of it is for the holder only.

#include "core/data/records.h"
#include "core/workflow/sources/inspect.h"

namespace understudy {

/// Some columns of the real records, as cells.
struct RealCells {
    /// The inspection's columns, and then those that the schema's formulas add. It has no rules.
    Domain domain;
    Records
        records; ///< Only the columns that were asked for, and those that they need, have cells.
};

/// Reads the named columns of at most `most` of the prepared records that `inspection` is of. A
/// column that the data lacks is worked out by its formula.
RealCells realCells(const std::shared_ptr<const Dataset>& prepared, const Schema& schema,
                    const Inspection& inspection, const QStringList& names,
                    std::size_t most = SIZE_MAX);

/// The real records that break a rule, which is 0 for one that does not fit the columns.
std::size_t countBreaks(const RealCells& real, const Rule& rule);

/// The rule that a formula's column in the data is what the formula gives, to the decimals of both.
Rule ruleOfFormula(const ColumnSpec& spec, const Column& inData);

/// Fills in Inspection::ruleBreaks, and adds the warnings about rules and formulas.
void inspectRules(const std::shared_ptr<const Dataset>& prepared, const Schema& schema,
                  Inspection& inspection);

/// Throws BadInput for an expression or a gap that does not fit the types that the records show,
/// and for rules that no row like the real ones can meet.
void refuseUnfitRules(const Source& source, const Schema& schema, const Inspection& inspection);

} // namespace understudy
