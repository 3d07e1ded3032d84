#pragma once

#include "core/io/read.h"
#include "core/io/write.h"

namespace understudy {

inline QStringList textExtensions() {
    return {"csv", "tsv", "txt", "csv.gz", "tsv.gz", "txt.gz"};
}

/// Reads delimited text, plain or gzipped, and works out what `options` leaves open.
Dataset readCsv(const QString& path, const ReadOptions& options, const Progress& progress);

/// Writes a table in its domain's dialect; with tabs if the extension is .tsv. Returns warnings.
QStringList writeCsv(const QString& path, const SyntheticStream& stream, const Progress& progress);

/// Appends `text` as one cell, quoted if need be, and guarded if a spreadsheet would run it.
void appendCsvCell(std::string_view text, char separator, std::string& out);

} // namespace understudy
