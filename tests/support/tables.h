#pragma once

#include "core/data/dataset.h"
#include "core/io/write.h"

namespace understudy::testing {

/// The names and then each record, with "|" between cells and " / " between rows.
QString textOf(const Dataset& data);

/// A stream that draws `records` in order, and starts over until it has given `size` of them.
SyntheticStream streamOf(const Domain& domain, const Records& records, std::size_t size = 0);

/// Three records with a column of each type, awkward text and missing cells.
SyntheticStream awkwardTable(std::size_t size = 0);

} // namespace understudy::testing
