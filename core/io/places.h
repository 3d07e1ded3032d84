#pragma once

// Where data lies: in a file or folder, on a database server, or in this program's memory.

#include "core/data/dataset.h"

namespace understudy {

/// "postgresql://USER@HOST:PORT/DATABASE", or "odbc:" and a data source or connection string.
bool isServerLocation(const QString& location);
bool isMemoryLocation(const QString& location);
/// Neither of those.
bool isFileLocation(const QString& location);

/// Throws BadInput, without repeating it, if a location holds a password.
void refusePassword(const QString& location);

/// The form that opens it again from any folder.
QString settledLocation(const QString& location);
/// For people: the name of the file or of the database.
QString nameOfLocation(const QString& location);

/// Data that a calling program holds. While this lives, it can be read at location() as a file is,
/// or with several named tables as a database is.
class MemoryPlace {
public:
    using Tables = std::vector<std::pair<QString, std::shared_ptr<const Dataset>>>;

    explicit MemoryPlace(Tables tables);
    MemoryPlace(const MemoryPlace&) = delete;
    MemoryPlace& operator=(const MemoryPlace&) = delete;
    ~MemoryPlace();

    const QString& location() const { return m_location; }

    /// Each throws BadInput when there is no such place, or no such table in it.
    static QStringList namesAt(const QString& location);
    static std::shared_ptr<const Dataset> tableAt(const QString& location, const QString& name);

private:
    QString m_location;
};

} // namespace understudy
