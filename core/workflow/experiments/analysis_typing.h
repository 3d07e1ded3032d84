#pragma once

#include "core/analyses/named_analyses.h"
#include "core/data/dataset.h"
#include "core/evaluate/comparison.h"

namespace understudy {

/// These columns, and those that the schema works them out from or measures them since.
QStringList columnsBehind(QStringList names, const Schema& schema);

/// Two tables in one domain, with just the columns that the analyses read. `columns` says how to
/// read each of the real table's. With a `person` column, each person's rows lie together and are
/// numbered in Records::people. Throws BadInput when the synthetic table lacks a column.
Comparison typeForAnalyses(const Dataset& real, const Dataset& synthetic,
                           const std::vector<Column>& columns, const NamedAnalyses& named,
                           const QString& person);

} // namespace understudy
