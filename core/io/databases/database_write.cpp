#include "core/io/databases/connection.h"
#include "core/io/databases/database.h"
#include "core/io/places.h"
#include "core/io/staging_folder.h"
#include "core/io/typed/cell_spelling.h"
#include "core/io/typed/typed_stream.h"

#include <QFileInfo>
#include <QSqlError>

namespace understudy {
namespace {

QString sqlTypeOf(const WrittenField& field, SqlConnection::Kind kind) {
    const ColumnForm& form = field.form;
    const bool isPostgres = kind == SqlConnection::Kind::Postgres;
    const bool isSqlite = kind == SqlConnection::Kind::Sqlite;
    const int bits = form.bits + (form.isUnsigned ? 1 : 0);
    switch (form.storage) {
    case Storage::Boolean:
        return isPostgres || isSqlite ? "BOOLEAN" : "SMALLINT";
    case Storage::Integer:
        return isSqlite ? "INTEGER" : bits <= 16 ? "SMALLINT" : bits <= 32 ? "INTEGER" : "BIGINT";
    case Storage::Real:
        return isSqlite || form.bits == 32 ? "REAL" : "DOUBLE PRECISION";
    case Storage::Decimal:
        return form.digits == 0
                   ? (isPostgres ? "NUMERIC" : "DOUBLE PRECISION")
                   : QStringLiteral("NUMERIC(%1, %2)").arg(form.digits).arg(form.scale);
    case Storage::Date:
        return "DATE";
    case Storage::DateTime:
        return form.timeZone.isEmpty() ? "TIMESTAMP" : "TIMESTAMP WITH TIME ZONE";
    case Storage::Time:
        return "TIME";
    case Storage::Duration:
        return "INTERVAL";
    default:
        return isPostgres || isSqlite ? "TEXT"
                                      : QStringLiteral("VARCHAR(%1)").arg(field.longestText);
    }
}

QVariant boundValue(const WrittenField& field, const TypedCells& cells, std::size_t row,
                    bool hasBooleans) {
    const ColumnForm& form = field.form;
    if (cells.states[row] != TypedCells::present)
        return QVariant(QMetaType::fromType<QString>());
    if (form.storage == Storage::Text)
        return QString::fromStdString(cells.text(field, row));
    if (!cells.reals.empty())
        return cells.reals[row];
    const std::int64_t count = cells.integers[row];
    const std::int64_t unit = ticksInSecond(form.scale);
    switch (form.storage) {
    case Storage::Date:
        return QString::fromStdString(spellDate(count));
    case Storage::DateTime: {
        const std::int64_t days = floorDivide(count, 86'400 * unit);
        return QString::fromStdString(spellDate(days) + ' ' +
                                      spellDuration(count - days * 86'400 * unit, form.scale) +
                                      (form.timeZone.isEmpty() ? "" : "+00"));
    }
    case Storage::Time:
    case Storage::Duration:
        return QString::fromStdString(spellDuration(count, form.scale));
    default:
        return form.storage == Storage::Boolean && hasBooleans ? QVariant(count != 0)
                                                               : QVariant(qlonglong{count});
    }
}

void insertRows(const SqlConnection& database, const QString& table, TypedStream& stream,
                const Progress& progress) {
    // A statement for many rows saves round trips. The oldest SQLite takes this many values.
    constexpr std::size_t mostValues = 999;
    const std::vector<WrittenField>& fields = stream.fields();
    const std::size_t atOnce = std::max<std::size_t>(1, mostValues / fields.size());
    const QString tuple = '(' + QStringList(std::ssize(fields), "?").join(',') + ')';
    const auto statementFor = [&](std::size_t rows) {
        return database.prepare("INSERT INTO " + database.quoted(table) + " VALUES " +
                                QStringList(static_cast<qsizetype>(rows), tuple).join(','));
    };
    const bool hasBooleans = database.kind() == SqlConnection::Kind::Postgres;
    stream.forEachBatch(progress, [&](const std::vector<TypedCells>& cells, std::size_t rows) {
        QSqlQuery insert = statementFor(std::min(atOnce, rows));
        for (std::size_t first = 0; first < rows; first += atOnce) {
            progress.checkpoint();
            const std::size_t count = std::min(atOnce, rows - first);
            if (first > 0 && count < atOnce)
                insert = statementFor(count);
            for (std::size_t place = 0; place < count * fields.size(); ++place) {
                const std::size_t index = place % fields.size();
                insert.bindValue(static_cast<int>(place),
                                 boundValue(fields[index], cells[index],
                                            first + place / fields.size(), hasBooleans));
            }
            if (!insert.exec())
                database.check(insert.lastError());
        }
    });
}

QStringList foreignKeyClauses(const SqlConnection& database, const NamedStream& table) {
    QStringList clauses;
    for (const NamedStream::ForeignKey& key : table.foreignKeys)
        clauses << QStringLiteral("FOREIGN KEY (%1) REFERENCES %2 (%3)")
                       .arg(database.quoted(key.column), database.quoted(key.table),
                            database.quoted(key.tableColumn));
    return clauses;
}

QStringList addTable(const SqlConnection& database, const NamedStream& table,
                     const Progress& progress) {
    const SqlConnection::Kind kind = database.kind();
    const bool isPostgres = kind == SqlConnection::Kind::Postgres;
    TypedStream stream(table.stream, {.dates = kind != SqlConnection::Kind::Sqlite,
                                      .durations = isPostgres,
                                      .zones = isPostgres});
    QStringList warnings = stream.warnings();
    QStringList parts;
    for (const WrittenField& field : stream.fields()) {
        parts << database.quoted(field.name) + ' ' + sqlTypeOf(field, kind) +
                     (field.name == table.key ? " PRIMARY KEY" : "");
        if (field.usesMissingCodes)
            warnings << phrase("The codes for missing values in \"%1\" are written as NULL.",
                               field.name);
    }
    // SQLite cannot add them later, and a server wants the table that they point to first.
    if (kind == SqlConnection::Kind::Sqlite)
        parts << foreignKeyClauses(database, table);
    database.run("CREATE TABLE " + database.quoted(table.name) + " (" + parts.join(", ") + ')');
    insertRows(database, table.name, stream, progress);
    return warnings;
}

void requireNew(const SqlConnection& database, const QStringList& names) {
    constexpr qsizetype longestInPostgres = 63;
    const QString remedy = phrase("Give another name with --out-table. In it, * stands for a "
                                  "table's own name, as in synthetic_*.");
    for (const SqlConnection::Table& table : database.tables()) {
        if (names.contains(table.name, Qt::CaseInsensitive))
            throw badInput(phrase("%1 already has a table \"%2\", and none is ever replaced.",
                                  database.location(), table.name),
                           remedy);
    }
    for (const QString& name : names) {
        if (names.count(name) > 1 || (database.kind() == SqlConnection::Kind::Postgres &&
                                      name.toUtf8().size() > longestInPostgres))
            throw badInput(phrase("The tables cannot be called \"%1\".", name), remedy);
    }
}

QStringList addTables(const QString& location, const std::vector<NamedStream>& tables,
                      const Progress& progress) {
    SqlConnection database(location, SqlConnection::Access::Write);
    QStringList names;
    for (const NamedStream& table : tables)
        names << table.name;
    requireNew(database, names);
    QStringList warnings;
    const auto count = static_cast<double>(tables.size());
    for (std::size_t i = 0; i < tables.size(); ++i)
        warnings << addTable(database, tables[i], progress.part(i / count, (i + 1) / count));
    // Few drivers behind ODBC agree on how to add one.
    for (const NamedStream& table : tables) {
        for (const QString& clause : database.kind() == SqlConnection::Kind::Postgres
                                         ? foreignKeyClauses(database, table)
                                         : QStringList())
            database.run("ALTER TABLE " + database.quoted(table.name) + " ADD " + clause);
    }
    database.commit();
    return warnings;
}

bool isNewFile(const QString& location) {
    return isFileLocation(location) && !QFileInfo::exists(location);
}

} // namespace

void checkNewTables(const QString& location, const QStringList& names) {
    if (isNewFile(location))
        return;
    const SqlConnection database(location, SqlConnection::Access::Write);
    requireNew(database, names);
    // Only PostgreSQL and SQLite are sure to take a trial back.
    if (database.kind() != SqlConnection::Kind::Odbc)
        database.run("CREATE TABLE " + database.quoted(names.front()) + " (trial INTEGER)");
}

QStringList writeDatabase(const QString& location, const std::vector<NamedStream>& tables,
                          const Progress& progress) {
    if (!isNewFile(location))
        return addTables(location, tables, progress);
    QStringList warnings;
    writeStaged(location, [&](const QString& temporary) {
        warnings = addTables(temporary, tables, progress);
    });
    return warnings;
}

} // namespace understudy
