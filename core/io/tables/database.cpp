#include "core/io/tables/database.h"

#include "core/data/cells.h"
#include "core/data/id_pattern.h"
#include "core/io/streams.h"

#include <QFileInfo>
#include <QSqlError>
#include <QSqlQuery>
#include <QSqlRecord>
#include <QUuid>

#include <algorithm>

namespace understudy {
namespace {

/// SQLite's mark for the program that a file belongs to: "UNDS".
constexpr int applicationId = 0x554e4453;

QString sqlName(QString name) {
    return '"' + name.replace('"', "\"\"") + '"';
}

class SqliteFile {
public:
    SqliteFile(const QString& path, bool writes)
        : m_path(path),
          m_writes(writes),
          m_database(QSqlDatabase::addDatabase("QSQLITE", QUuid::createUuid().toString())) {
        m_database.setDatabaseName(QFileInfo(path).absoluteFilePath());
        m_database.setConnectOptions(writes ? "" : "QSQLITE_OPEN_READONLY");
        m_database.open();
    }
    SqliteFile(const SqliteFile&) = delete;
    SqliteFile& operator=(const SqliteFile&) = delete;
    ~SqliteFile() {
        const QString name = m_database.connectionName();
        m_database = {};
        QSqlDatabase::removeDatabase(name);
    }

    QSqlQuery prepare(const QString& statement) const {
        if (!m_database.isOpen())
            check(m_database.lastError());
        QSqlQuery query(m_database);
        query.setForwardOnly(true);
        query.prepare(statement);
        check(query.lastError());
        return query;
    }
    QSqlQuery run(const QString& statement, const QVariantList& values = {}) const {
        QSqlQuery query = prepare(statement);
        for (const QVariant& value : values)
            query.addBindValue(value);
        query.exec();
        check(query.lastError());
        return query;
    }
    void check(const QSqlError& error) const {
        if (error.isValid())
            throw m_writes
                ? cannotWrite(m_path, error.databaseText())
                : badInput(phrase("Cannot read the database %1: %2.", m_path, error.databaseText()),
                           phrase("Give a whole SQLite file."));
    }

private:
    QString m_path;
    bool m_writes;
    QSqlDatabase m_database;
};

class DatabaseBook final : public Workbook {
public:
    explicit DatabaseBook(const QString& path) : m_file(path, false) {
        QSqlQuery names = m_file.run("SELECT name FROM sqlite_master WHERE type = 'table' AND "
                                     "substr(name, 1, 7) <> 'sqlite_'");
        while (names.next())
            m_sheets.push_back({names.value(0).toString()});
    }

    std::vector<Sheet> sheets() const override { return m_sheets; }

    QStringList read(std::size_t sheet, const RowSink& sink, const Progress& progress) override {
        QSqlQuery rows = m_file.run("SELECT * FROM " + sqlName(m_sheets[sheet].name));
        const QSqlRecord fields = rows.record();
        std::vector<std::string> cells;
        for (std::size_t line = 1; line == 1 || rows.next(); ++line) {
            progress.checkpoint();
            cells.resize(fields.count());
            for (int field = 0; field < fields.count(); ++field)
                cells[field] = textOf(line == 1 ? fields.fieldName(field) : rows.value(field));
            if (!sink(line, cells))
                break;
        }
        m_file.check(rows.lastError());
        return {};
    }

private:
    static std::string textOf(const QVariant& value) {
        if (value.isNull())
            return {};
        if (value.typeId() == QMetaType::QByteArray)
            return value.toByteArray().toHex().toStdString();
        return (value.typeId() == QMetaType::Double ? QString::number(value.toDouble(), 'g', 15)
                                                    : value.toString())
            .toStdString();
    }

    SqliteFile m_file;
    std::vector<Sheet> m_sheets;
};

QString sqlTypeOf(const Column& column) {
    const auto areAll = [&](const auto& isPlain) {
        return !column.values.isEmpty() && std::ranges::all_of(column.values, isPlain);
    };
    if ((column.type == ColumnType::Integer && column.pattern.isEmpty()) ||
        areAll([](const QString& text) { return QString::number(text.toLongLong()) == text; }))
        return "INTEGER";
    if ((column.type == ColumnType::Real && column.pattern.isEmpty()) ||
        areAll(
            [](const QString& text) { return QString::number(text.toDouble(), 'g', 15) == text; }))
        return "REAL";
    return "TEXT";
}

QString definitionOf(const NamedStream& table, const std::vector<std::size_t>& written) {
    QStringList parts;
    for (const std::size_t index : written) {
        const Column& column = table.stream.domain.columns[index];
        parts << sqlName(column.name) + ' ' + sqlTypeOf(column) +
                     (column.name == table.key ? " PRIMARY KEY" : "");
    }
    for (const NamedStream::ForeignKey& key : table.foreignKeys)
        parts << QString("FOREIGN KEY (%1) REFERENCES %2 (%3)")
                     .arg(sqlName(key.column), sqlName(key.table), sqlName(key.tableColumn));
    return QString("CREATE TABLE %1 (%2)").arg(sqlName(table.name), parts.join(", "));
}

void writeDatabaseTable(const SqliteFile& file, const NamedStream& table,
                        const Progress& progress) {
    const std::vector<Column>& columns = table.stream.domain.columns;
    std::vector<std::size_t> written;
    std::vector<CellCodec> codecs;
    std::vector<FreshIds> ids;
    for (std::size_t index = 0; index < columns.size(); ++index) {
        if (columns[index].type == ColumnType::Drop)
            continue;
        written.push_back(index);
        codecs.emplace_back(columns[index], Dialect());
        ids.emplace_back(columns[index]);
    }
    file.run(definitionOf(table, written));
    QSqlQuery insert = file.prepare(
        QString("INSERT INTO %1 VALUES (%2)")
            .arg(sqlName(table.name), QStringList(std::ssize(written), "?").join(',')));
    table.stream.forEachBatch(progress, [&](const Records& records, std::size_t first) {
        for (std::size_t row = 0; row < records.size; ++row) {
            for (int place = 0; place < std::ssize(written); ++place) {
                const std::size_t index = written[place];
                const QString text = columns[index].type == ColumnType::Identifier
                                         ? QString::fromStdString(ids[place](records, row, first))
                                     : columns[index].isModelled()
                                         ? codecs[place].format(records.columns[index][row],
                                                                records.offsetOf(index, row))
                                         : QString();
                insert.bindValue(place, text.isEmpty() ? QVariant() : text);
            }
            if (!insert.exec())
                file.check(insert.lastError());
        }
    });
}

} // namespace

bool hasDatabaseName(const QString& path) {
    return databaseExtensions().contains(QFileInfo(path).suffix().toLower());
}

std::unique_ptr<Workbook> openDatabase(const QString& path) {
    return std::make_unique<DatabaseBook>(path);
}

NamedStream declaredKeys(const QString& path, const QString& table) {
    const SqliteFile file(path, false);
    NamedStream keys{.name = table};
    QSqlQuery own = file.run("SELECT min(name) FROM pragma_table_info(?) WHERE pk > 0 GROUP BY '' "
                             "HAVING count(*) = 1",
                             {table});
    if (own.next())
        keys.key = own.value(0).toString();
    QSqlQuery foreign =
        file.run("SELECT \"from\", \"table\", \"to\" FROM pragma_foreign_key_list(?) "
                 "GROUP BY id HAVING count(*) = 1",
                 {table});
    while (foreign.next())
        keys.foreignKeys.push_back({foreign.value(0).toString(), foreign.value(1).toString(),
                                    foreign.value(2).toString()});
    return keys;
}

void checkDatabaseReplaceable(const QString& path) {
    if (!QFileInfo::exists(path))
        return;
    const SqliteFile file(path, false);
    if (QSqlQuery id = file.run("PRAGMA application_id");
        !id.next() || id.value(0) != applicationId)
        throw badInput(phrase("%1 is a database that Understudy did not write.", path),
                       phrase("Give the name of a new file."));
}

void writeDatabase(const QString& path, const std::vector<NamedStream>& tables,
                   const Progress& progress) {
    const SqliteFile file(path, true);
    file.run(QString("PRAGMA application_id = %1").arg(applicationId));
    file.run("BEGIN");
    for (std::size_t i = 0; i < tables.size(); ++i)
        writeDatabaseTable(
            file, tables[i],
            progress.part(static_cast<double>(i) / tables.size(), (i + 1.0) / tables.size()));
    file.run("COMMIT");
}

} // namespace understudy
