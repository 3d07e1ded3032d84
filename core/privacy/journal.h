#pragma once

#include <QString>

#include <memory>
#include <vector>

class QSqlDatabase;

namespace understudy {

/// One transaction on the ledger's file: a list of texts that only grows, kept in SQLite.
///
/// Each line carries a hash of itself and the line before, so damage is noticed. Opening throws
/// when the file is damaged or newer, and leaves it untouched.
class Journal {
public:
    enum class Access { Read, Append };

    /// To append, it waits for other writers, and creates the file if there is none.
    Journal(QString file, Access access);
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;
    ~Journal();

    const std::vector<QByteArray>& lines() const { return m_lines; }
    /// Adds a line and ends the transaction. The line is on disk when this returns.
    void commit(const QByteArray& line);

private:
    class Connection;

    void create() const;
    void read();

    QString m_file;
    std::unique_ptr<Connection> m_connection;
    std::vector<QByteArray> m_lines;
    QByteArray m_lastHash;
};

} // namespace understudy
