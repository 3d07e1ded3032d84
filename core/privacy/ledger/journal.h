#pragma once

#include <QStringList>

#include <memory>
#include <vector>

class QSqlDatabase;

namespace understudy {

/// One transaction on the ledger's file: a list of texts that only grows, kept in SQLite, and named
/// attachments beside it.
///
/// Each line carries a hash of itself and the line before, and the last hash is kept apart, so a
/// line that was changed or removed is noticed. Opening throws when the file is damaged or newer,
/// and leaves it untouched.
class Journal {
public:
    enum class Access { Read, Append };

    /// To append, it waits for other writers, and creates the file if there is none.
    Journal(QString file, Access access);
    Journal(const Journal&) = delete;
    Journal& operator=(const Journal&) = delete;
    ~Journal();

    const std::vector<QByteArray>& lines() const { return m_lines; }
    /// Random bytes that differ between ledgers; empty while a ledger of version 1 is only read.
    const QByteArray& salt() const { return m_salt; }
    QStringList attachmentNames() const;
    QByteArray attachment(const QString& name) const;

    void append(const QByteArray& line);
    void attach(const QString& name, const QByteArray& content);
    /// Ends the transaction. What was added is on disk when this returns, and lost without it.
    void commit();

private:
    class Connection;

    void create() const;
    void read();
    void upgrade();

    QString m_file;
    std::unique_ptr<Connection> m_connection;
    std::vector<QByteArray> m_lines;
    QByteArray m_lastHash;
    QByteArray m_salt;
};

} // namespace understudy
