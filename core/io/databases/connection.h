#pragma once

#include "core/base/error.h"

#include <QSqlDatabase>
#include <QSqlQuery>

namespace understudy {

/// One transaction on a database, which is rolled back unless it is committed. Its calls throw
/// BadInput with the database's own words.
class SqlConnection {
public:
    enum class Kind { Sqlite, Postgres, Odbc };
    enum class Access { Read, Write };

    struct Table {
        QString name;
        QString quoted; ///< For a statement.
        bool isView = false;
    };

    SqlConnection(QString location, Access access);
    SqlConnection(const SqlConnection&) = delete;
    SqlConnection& operator=(const SqlConnection&) = delete;
    ~SqlConnection();

    Kind kind() const { return m_kind; }
    const QString& location() const { return m_location; }

    /// A name as a statement must spell it, whatever characters it has.
    QString quoted(QString name) const;

    std::vector<Table> tables() const;
    /// In any case, unless that leaves a doubt. Throws when there is none.
    Table table(const QString& name) const;

    QSqlQuery prepare(const QString& statement) const;
    QSqlQuery run(const QString& statement, const QVariantList& values = {}) const;
    void check(const QSqlError& error) const;
    void commit();

private:
    /// Takes the connection off Qt's list, also when the constructor throws.
    struct Handle {
        QSqlDatabase database;
        ~Handle();
    };

    void addressPostgres();

    QString m_location;
    Kind m_kind;
    Access m_access;
    Handle m_handle;
};

} // namespace understudy
