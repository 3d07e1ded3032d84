#pragma once

// The schema's filter and groups, which change the records before a run sees them. Each reads one
// record and public facts alone, so neighbouring data sets stay neighbours.

#include "core/data/dataset.h"
#include "core/data/expression/expression.h"

namespace understudy {

/// The records that `keep` is true of, with each grouped cell replaced by its group. It is `data`
/// itself where the schema has neither. Throws BadInput for an expression that does not fit the
/// data's columns, and never for anything in a record.
std::shared_ptr<const Dataset> preparedData(std::shared_ptr<const Dataset> data,
                                            const Schema& schema);

/// The value of each of a column's distinct texts, as the filter and the groups read it: by its
/// declared type, or else as whatever that text alone is. The texts stay in `column`.
std::vector<Value> valuesInFile(const TextColumn& column, const ColumnSpec& spec,
                                const Dialect& dialect);

/// For each record, 1 if the condition is true of it as it is in the file. The data must have all
/// of its columns.
std::vector<char> recordsWhere(const Dataset& data, const Schema& schema,
                               const Expression& condition);

} // namespace understudy
