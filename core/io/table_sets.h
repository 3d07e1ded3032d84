#pragma once

// Several tables in one place: the files of a folder, a workbook's sheets, or a database.

#include "core/io/read.h"
#include "core/io/write.h"

namespace understudy {

/// The tables at `path`, in order. A folder's are named after their files, without the extension.
/// Empty for anything else, such as a single CSV file.
QStringList tableNames(const QString& path);

/// Whether `path` is a folder of several tables and no images, or a database of several tables.
bool holdsSeveralTables(const QString& path);

/// The file that holds a table, and the options that read it. Throws BadInput when there is none.
struct TablePlace {
    QString file;
    ReadOptions options;
};
TablePlace findTable(const QString& path, const QString& name, ReadOptions options);

/// Throws BadInput unless `path` names a workbook, a database or, with no extension, a folder, to
/// which tables of these names can be written.
void checkTablesOutput(const QString& path, const QStringList& names, const QStringList& inputs);

/// Writes all of them, or nothing. The files of a folder get `extension`, or else each table's own
/// format. Returns warnings.
QStringList writeTables(const QString& path, const std::vector<NamedStream>& tables,
                        const Progress& progress = {}, const QString& extension = {});

} // namespace understudy
