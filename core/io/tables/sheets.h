#pragma once

#include "core/io/read.h"
#include "core/io/write.h"

namespace understudy {

class Workbook;

/// A file that the TableFormat plugin for its extension opens.
std::unique_ptr<Workbook> openWorkbook(const QString& path);

/// Reads a table of such a file: the stated sheet, or else the
/// only visible one that holds a table.
Dataset readSheet(const QString& path, const ReadOptions& options, const Progress& progress);

/// Writes a table through the TableFormat plugin for its extension, whole or not at all.
QStringList writeSheet(const QString& path, const SyntheticStream& stream,
                       const Progress& progress);

} // namespace understudy
