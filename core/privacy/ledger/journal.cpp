#include "core/privacy/ledger/journal.h"

#include "core/base/error.h"

#include <QCryptographicHash>
#include <QFileInfo>
#include <QRandomGenerator>
#include <QSqlDatabase>
#include <QSqlError>
#include <QSqlQuery>
#include <QTemporaryFile>

#include <array>
#include <atomic>

namespace understudy {
namespace {

constexpr int applicationId = 0x55535459; // "USTY"
constexpr int formatVersion = 2;

Error damaged(const QString& file, const QString& detail) {
    return failure(
        phrase("The ledger %1 is damaged (%2), so private runs are stopped.", file, detail),
        phrase("Restore it from a backup. Moving it away starts an empty ledger, which "
               "forgets what was spent."));
}

QByteArray chained(const QByteArray& before, const QByteArray& line) {
    return QCryptographicHash::hash(before + line, QCryptographicHash::Sha256).toHex();
}

} // namespace

class Journal::Connection {
public:
    /// Errors name `ledger`, which differs from `file` while a new one is being made.
    Connection(const QString& file, QString ledger) : m_ledger(std::move(ledger)) {
        static std::atomic<quint64> connections = 0;
        m_database =
            QSqlDatabase::addDatabase("QSQLITE", "ledger" + QString::number(++connections));
        m_database.setDatabaseName(file);
        m_database.setConnectOptions("QSQLITE_BUSY_TIMEOUT=60000");
        m_database.open();
    }
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    /// Closing rolls back a transaction that was not committed.
    ~Connection() {
        const QString name = m_database.connectionName();
        m_database = {};
        QSqlDatabase::removeDatabase(name);
    }

    QSqlQuery run(const QString& statement, const QVariantList& values = {}) const {
        if (!m_database.isOpen())
            fail(m_database.lastError());
        QSqlQuery query(m_database);
        query.setForwardOnly(true);
        if (!query.prepare(statement))
            fail(query.lastError());
        for (const QVariant& value : values)
            query.addBindValue(value);
        if (!query.exec())
            fail(query.lastError());
        return query;
    }

    QVariant value(const QString& statement, const QVariantList& values = {}) const {
        QSqlQuery query = run(statement, values);
        return query.next() ? query.value(0) : QVariant();
    }

    [[noreturn]] void fail(const QSqlError& error) const {
        constexpr int sqlError = 1;
        constexpr int corrupt = 11;
        constexpr int notADatabase = 26;
        const int code = error.nativeErrorCode().toInt() & 0xff;
        if (code == sqlError || code == corrupt || code == notADatabase)
            throw damaged(m_ledger, error.databaseText());
        throw failure(phrase("Cannot use the ledger %1: %2.", m_ledger, error.databaseText()),
                      phrase("Check that its disk has room and that you may write there. Nothing "
                             "was spent."));
    }

private:
    QString m_ledger;
    QSqlDatabase m_database;
};

Journal::Journal(QString file, Access access) : m_file(std::move(file)) {
    const QFileInfo info(m_file);
    if (!info.exists()) {
        if (info.isSymLink())
            throw damaged(m_file, phrase("it is a link to a file that is gone"));
        if (access == Access::Read)
            return;
        create();
    }
    m_connection = std::make_unique<Connection>(m_file, m_file);
    m_connection->run("PRAGMA synchronous = EXTRA");
    m_connection->run(access == Access::Append ? "BEGIN IMMEDIATE" : "BEGIN");
    read();
    if (access == Access::Append && m_salt.isEmpty())
        upgrade();
}

Journal::~Journal() = default;

void Journal::create() const {
    // A ledger appears whole or not at all, so an empty or partial file always means damage.
    QTemporaryFile draft(m_file + ".XXXXXX");
    if (draft.open()) {
        draft.close();
        const Connection connection(draft.fileName(), m_file);
        connection.run("BEGIN");
        connection.run(QStringLiteral("PRAGMA application_id = %1").arg(applicationId));
        connection.run("PRAGMA user_version = 1");
        connection.run("CREATE TABLE lines (id INTEGER PRIMARY KEY, line TEXT NOT NULL, "
                       "hash TEXT NOT NULL)");
        connection.run("COMMIT");
    }
    // Renaming never replaces a ledger that another process made meanwhile.
    if (!draft.fileName().isEmpty() && draft.rename(m_file))
        draft.setAutoRemove(false);
    else if (!QFileInfo::exists(m_file))
        throw failure(phrase("Cannot create the ledger %1: %2.", m_file, draft.errorString()),
                      phrase("Set UNDERSTUDY_HOME to a folder that you can write."));
}

void Journal::read() {
    if (m_connection->value("PRAGMA application_id").toInt() != applicationId)
        throw damaged(m_file, phrase("it is empty, or not a ledger"));
    const int version = m_connection->value("PRAGMA user_version").toInt();
    if (version > formatVersion)
        throw failure(phrase("The ledger %1 comes from a newer version of Understudy.", m_file),
                      phrase("Update Understudy."));
    if (m_connection->value("PRAGMA quick_check").toString() != "ok")
        throw damaged(m_file, phrase("its pages do not fit together"));
    QSqlQuery rows = m_connection->run("SELECT line, hash FROM lines ORDER BY id");
    while (rows.next()) {
        m_lines.push_back(rows.value(0).toString().toUtf8());
        m_lastHash = chained(m_lastHash, m_lines.back());
        if (rows.value(1).toString().toLatin1() != m_lastHash)
            throw damaged(m_file, phrase("entry %1 has been changed", m_lines.size()));
    }
    if (rows.lastError().isValid())
        m_connection->fail(rows.lastError());
    if (version < 2)
        return;
    if (m_connection->value("SELECT hash FROM head").toString().toLatin1() != m_lastHash)
        throw damaged(m_file, phrase("entries after number %1 have been removed", m_lines.size()));
    m_salt = m_connection->value("SELECT salt FROM head").toByteArray();
    if (m_salt.isEmpty())
        throw damaged(m_file, phrase("its key is gone"));
}

/// Version 2 adds the head and the attachments, and leaves the lines as they are.
void Journal::upgrade() {
    std::array<quint32, 8> salt{};
    QRandomGenerator::system()->fillRange(salt.data(), salt.size());
    m_salt = QByteArray(reinterpret_cast<const char*>(salt.data()), sizeof salt);
    m_connection->run("CREATE TABLE head (hash TEXT, salt BLOB NOT NULL)");
    m_connection->run("CREATE TABLE attachments (name TEXT PRIMARY KEY, content BLOB NOT NULL)");
    m_connection->run("INSERT INTO head VALUES (?, ?)", {QString::fromLatin1(m_lastHash), m_salt});
    m_connection->run(QStringLiteral("PRAGMA user_version = %1").arg(formatVersion));
}

QStringList Journal::attachmentNames() const {
    QStringList names;
    if (m_salt.isEmpty())
        return names;
    for (QSqlQuery rows = m_connection->run("SELECT name FROM attachments"); rows.next();)
        names << rows.value(0).toString();
    return names;
}

QByteArray Journal::attachment(const QString& name) const {
    return m_connection->value("SELECT content FROM attachments WHERE name = ?", {name})
        .toByteArray();
}

void Journal::append(const QByteArray& line) {
    m_lastHash = chained(m_lastHash, line);
    m_connection->run("INSERT INTO lines (line, hash) VALUES (?, ?)",
                      {QString::fromUtf8(line), QString::fromLatin1(m_lastHash)});
    m_connection->run("UPDATE head SET hash = ?", {QString::fromLatin1(m_lastHash)});
    m_lines.push_back(line);
}

void Journal::attach(const QString& name, const QByteArray& content) {
    m_connection->run("INSERT OR REPLACE INTO attachments VALUES (?, ?)", {name, content});
}

void Journal::commit() {
    m_connection->run("COMMIT");
}

} // namespace understudy
