#pragma once

// Tables in SQLite files and on PostgreSQL and ODBC servers.

#include "core/io/read.h"
#include "core/io/write.h"

namespace understudy {

inline QStringList databaseExtensions() {
    return {"sqlite", "sqlite3", "db"};
}

/// A server's location, or the name of an SQLite file.
bool isDatabase(const QString& location);

/// Keeps a server's password in memory until the program ends. Without one, a connection takes
/// UNDERSTUDY_DB_PASSWORD, or leaves the matter to its driver.
void rememberPassword(const QString& location, const QString& password);

/// Its tables, or with `withViews` all that can be read by name.
QStringList databaseTables(const QString& location, bool withViews = false);

/// Reads the stated table or query, or else the only table. It changes nothing.
Dataset readDatabase(const QString& location, const ReadOptions& options, const Progress& progress);

/// The keys of one column that a table declares. Its stream is left empty.
NamedStream declaredKeys(const QString& location, const QString& table);

/// Throws BadInput unless tables of these names are new to the database, and can be made in it.
void checkNewTables(const QString& location, const QStringList& names);

/// Adds the tables with their keys declared, all or none, and replaces nothing. An SQLite file is
/// made if there is none. Returns warnings.
QStringList writeDatabase(const QString& location, const std::vector<NamedStream>& tables,
                          const Progress& progress);

} // namespace understudy
