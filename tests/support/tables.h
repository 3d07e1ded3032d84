#pragma once

#include "core/data/dataset.h"
#include "core/io/write.h"

namespace understudy::testing {

/// The names and then each record, with "|" between cells and " / " between rows.
QString textOf(const Dataset& data);

/// A table whose rows are `line(row)`, with commas between the cells of it and of `header`.
Dataset tableOfLines(const QString& header, int rows, const std::function<QString(int)>& line);

/// One of 60 made-up names.
QString madeUpName(int person);

/// A stream that draws `records` in order, and starts over until it has given `size` of them.
SyntheticStream streamOf(const Domain& domain, const Records& records, std::size_t size = 0);

/// Three records with a column of each type, awkward text and missing cells.
SyntheticStream awkwardTable(std::size_t size = 0);

} // namespace understudy::testing
