#pragma once

#include "core/io/typed/typed_format.h"

namespace understudy {

void readParquet(const QString& path, TypedTableBuilder& table, const Progress& progress);
/// A file or a stream in Arrow's own format, which is also Feather's.
void readArrowFile(const QString& path, TypedTableBuilder& table, const Progress& progress);
void readArrowBatches(ArrowArrayStream* stream, TypedTableBuilder& table, const Progress& progress);

/// As Parquet if the name says so, and otherwise as an Arrow file. Returns warnings.
QStringList writeArrowOrParquet(const QString& path, const SyntheticStream& synthetic,
                                const Progress& progress);

} // namespace understudy
