#include "core/io/databases/connection.h"

#include "core/io/databases/database.h"
#include "core/io/places.h"
#include "core/io/streams.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <QSqlDriver>
#include <QSqlError>
#include <QUrlQuery>
#include <QUuid>

#include <mutex>

namespace understudy {
namespace {

struct Passwords {
    std::mutex mutex;
    QHash<QString, QString> byLocation;
};

Passwords& passwords() {
    static Passwords known;
    return known;
}

QString passwordFor(const QString& location) {
    const std::scoped_lock lock(passwords().mutex);
    return passwords().byLocation.value(location, qEnvironmentVariable("UNDERSTUDY_DB_PASSWORD"));
}

SqlConnection::Kind kindOf(const QString& location) {
    return !isServerLocation(location)    ? SqlConnection::Kind::Sqlite
           : location.startsWith("odbc:") ? SqlConnection::Kind::Odbc
                                          : SqlConnection::Kind::Postgres;
}

QSqlDatabase newDatabase(SqlConnection::Kind kind) {
    const auto index = static_cast<int>(kind);
    const QString driver = QStringList{"QSQLITE", "QPSQL", "QODBC"}[index];
    if (!QSqlDatabase::isDriverAvailable(driver))
        throw badInput(phrase("Qt's driver %1 for this database is not installed.", driver),
                       phrase("Install the package libqt6sql6-%1.", driver.mid(1).toLower()));
    return QSqlDatabase::addDatabase(driver, QUuid::createUuid().toString());
}

} // namespace

bool isDatabase(const QString& location) {
    return isServerLocation(location) ||
           databaseExtensions().contains(QFileInfo(location).suffix().toLower());
}

void rememberPassword(const QString& location, const QString& password) {
    const std::scoped_lock lock(passwords().mutex);
    passwords().byLocation[location] = password;
}

SqlConnection::Handle::~Handle() {
    const QString name = database.connectionName();
    database = {};
    QSqlDatabase::removeDatabase(name);
}

SqlConnection::SqlConnection(QString location, Access access)
    : m_location(std::move(location)),
      m_kind(kindOf(m_location)),
      m_access(access),
      m_handle{newDatabase(m_kind)} {
    refusePassword(m_location);
    QSqlDatabase& database = m_handle.database;
    const bool reads = access == Access::Read;
    if (m_kind == Kind::Sqlite) {
        if (reads)
            (void)openBytes(m_location); // For its messages on a file that is missing or empty.
        database.setDatabaseName(QFileInfo(m_location).absoluteFilePath());
        database.setConnectOptions(reads ? "QSQLITE_OPEN_READONLY" : "");
    } else if (m_kind == Kind::Odbc) {
        database.setDatabaseName(m_location.mid(QStringView(u"odbc:").size()));
        database.setConnectOptions(QStringLiteral("SQL_ATTR_LOGIN_TIMEOUT=10") +
                                   (reads ? ";SQL_ATTR_ACCESS_MODE=SQL_MODE_READ_ONLY" : ""));
    } else {
        addressPostgres();
    }
    if (m_kind != Kind::Sqlite)
        database.setPassword(passwordFor(m_location));
    if (!database.open())
        throw badInput(phrase("Cannot open the database %1: %2", m_location,
                              database.lastError().databaseText().simplified()),
                       m_kind == Kind::Sqlite
                           ? phrase("Check the name and its permissions.")
                           : phrase("Check the address. A password goes in UNDERSTUDY_DB_PASSWORD "
                                    "or ~/.pgpass, or in the window's Connect dialog."));
    database.transaction();
    if (m_kind == Kind::Postgres && reads)
        run("SET TRANSACTION READ ONLY");
}

SqlConnection::~SqlConnection() {
    m_handle.database.rollback();
}

void SqlConnection::addressPostgres() {
    const QUrl url(m_location);
    static const QRegularExpression plainOption(R"(^\w+=[^;'\\]*$)");
    QStringList options{"connect_timeout='10'"};
    bool isSound = url.isValid();
    for (const auto& [key, value] : QUrlQuery(url).queryItems(QUrl::FullyDecoded)) {
        isSound = isSound && QString(key + '=' + value).contains(plainOption);
        options << key + "='" + value + '\'';
    }
    if (!isSound)
        throw badInput(phrase("%1 is no address of a database.", m_location),
                       phrase("Write it as postgresql://USER@HOST:PORT/DATABASE."));
    QSqlDatabase& database = m_handle.database;
    database.setHostName(url.host());
    database.setPort(url.port());
    database.setUserName(url.userName());
    database.setDatabaseName(url.path().mid(1));
    database.setConnectOptions(options.join(';'));
}

QString SqlConnection::quoted(QString name) const {
    // The driver knows the database's quote, but passes a name that looks quoted as it is.
    const QString example =
        m_handle.database.driver()->escapeIdentifier("a", QSqlDriver::FieldName);
    const QString quote = example.size() == 3 ? example.left(1) : "\"";
    return quote + name.replace(quote, quote + quote) + quote;
}

std::vector<SqlConnection::Table> SqlConnection::tables() const {
    std::vector<Table> found;
    if (m_kind == Kind::Odbc) {
        for (const QSql::TableType type : {QSql::Tables, QSql::Views}) {
            for (const QString& name : m_handle.database.tables(type))
                found.push_back({name, quoted(name), type == QSql::Views});
        }
        return found;
    }
    QSqlQuery rows = run(
        m_kind == Kind::Sqlite
            ? "SELECT name, NULL, type = 'view' FROM sqlite_master WHERE type IN ('table', "
              "'view') AND substr(name, 1, 7) <> 'sqlite_'"
            : "SELECT CASE WHEN pg_table_is_visible(c.oid) THEN relname::text ELSE nspname || "
              "'.' || relname END, c.oid::regclass::text, relkind IN ('v', 'm') OR "
              "relispartition FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE "
              "relkind IN ('r', 'p', 'f', 'v', 'm') AND nspname !~ '^pg_' AND nspname <> "
              "'information_schema' ORDER BY c.oid");
    while (rows.next()) {
        const QString name = rows.value(0).toString();
        found.push_back({name, rows.isNull(1) ? quoted(name) : rows.value(1).toString(),
                         rows.value(2).toBool()});
    }
    return found;
}

SqlConnection::Table SqlConnection::table(const QString& name) const {
    std::vector<Table> alike;
    QStringList names;
    for (const Table& table : tables()) {
        if (table.name == name)
            return table;
        if (table.name.compare(name, Qt::CaseInsensitive) == 0)
            alike.push_back(table);
        names << '"' + table.name + '"';
    }
    if (alike.size() != 1)
        throw badInput(phrase("%1 has no table \"%2\".", m_location, name),
                       phrase("Give --table one of: %1.", names.join(", ")));
    return alike.front();
}

QSqlQuery SqlConnection::prepare(const QString& statement) const {
    QSqlQuery query(m_handle.database);
    query.setForwardOnly(true);
    query.prepare(statement);
    check(query.lastError());
    return query;
}

QSqlQuery SqlConnection::run(const QString& statement, const QVariantList& values) const {
    QSqlQuery query = values.isEmpty() ? QSqlQuery(m_handle.database) : prepare(statement);
    query.setForwardOnly(true);
    query.setNumericalPrecisionPolicy(QSql::HighPrecision);
    for (const QVariant& value : values)
        query.addBindValue(value);
    if (!(values.isEmpty() ? query.exec(statement) : query.exec()))
        check(query.lastError());
    return query;
}

void SqlConnection::check(const QSqlError& error) const {
    if (!error.isValid())
        return;
    // Further lines repeat the statement.
    const QString words =
        (error.databaseText().isEmpty() ? error.driverText() : error.databaseText())
            .section('\n', 0, 0)
            .simplified();
    if (m_access == Access::Write)
        throw badInput(phrase("Cannot write to the database %1: %2.", m_location, words),
                       phrase("Choose one in which you may make tables."));
    throw badInput(phrase("Cannot read the database %1: %2.", m_location, words),
                   phrase("Check that it is whole, that you may read it, and any query."));
}

void SqlConnection::commit() {
    if (!m_handle.database.commit())
        check(m_handle.database.lastError());
}

} // namespace understudy
