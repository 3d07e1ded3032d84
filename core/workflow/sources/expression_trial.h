#pragma once

// Tries an expression on the real records while the holder writes it.

#include "core/workflow/sources/inspect.h"

namespace understudy {

struct ExpressionTrial {
    std::size_t records = 0;
    /// Those that a filter keeps, that obey a rule, or in which a formula gives what the data has.
    /// For a formula that adds a column, those in which it has a value.
    std::size_t fitting = 0;
    std::size_t undecided = 0; ///< Those that obey a rule only as a cell is missing.
    QStringList examples;      ///< A formula's first few values, as an export would write them.
};

// Each puts the expression into the request's schema, and throws BadInput where a run would be
// refused for it.

HolderOnly<ExpressionTrial> tryFilter(const Source& source, Request request, const QString& filter,
                                      const Progress& progress = {});
HolderOnly<ExpressionTrial> tryRule(const Source& source, Request request, const QString& condition,
                                    const Progress& progress = {});
HolderOnly<ExpressionTrial> tryFormula(const Source& source, Request request, const QString& column,
                                       const QString& formula, const Progress& progress = {});

} // namespace understudy
