#pragma once

// SQLite files of one or more tables.

#include "core/io/formats.h"

namespace understudy {

inline QStringList databaseExtensions() {
    return {"sqlite", "sqlite3", "db"};
}
bool hasDatabaseName(const QString& path);

/// Read-only. Each table is a sheet, whose first row holds its column names.
std::unique_ptr<Workbook> openDatabase(const QString& path);

/// The keys of one column that a table declares. Its stream is left empty.
NamedStream declaredKeys(const QString& path, const QString& table);

/// Throws BadInput if `path` exists, and is no database that writeDatabase() made.
void checkDatabaseReplaceable(const QString& path);
/// Makes a new file, with the tables' keys declared.
void writeDatabase(const QString& path, const std::vector<NamedStream>& tables,
                   const Progress& progress);

} // namespace understudy
