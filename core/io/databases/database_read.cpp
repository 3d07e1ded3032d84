#include "core/io/databases/connection.h"
#include "core/io/databases/database.h"
#include "core/io/typed/typed_table.h"

#include <QDateTime>
#include <QRegularExpression>
#include <QSqlError>
#include <QSqlField>
#include <QSqlRecord>
#include <QTimeZone>

namespace understudy {
namespace {

using SqlKind = SqlConnection::Kind;

/// A statement, and the forms of the columns that it gives.
struct SqlSelection {
    QString statement;
    std::vector<TypedField> fields;
};

/// By SQLite's rules of affinity. A column may still hold cells of any type.
ColumnForm sqliteForm(const QString& declared) {
    const auto has = [&](const char* pattern) {
        return declared.contains(
            QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption));
    };
    return {.storage = has("INT")              ? Storage::Integer
                       : has("CHAR|CLOB|TEXT") ? Storage::Text
                       : has("REAL|FLOA|DOUB") ? Storage::Real
                                               : Storage::Unknown,
            .isEnforced = false};
}

/// Qt takes a query's types from its first row, and drops the quotes inside its names, so a table's
/// own declarations are read.
SqlSelection sqliteSelection(const SqlConnection& database, const QString& query,
                             const QString& table) {
    SqlSelection selection{query};
    if (!table.isEmpty()) {
        for (QSqlQuery rows = database.run(
                 "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden <> 1", {table});
             rows.next();)
            selection.fields.push_back(
                {rows.value(0).toString(), sqliteForm(rows.value(1).toString())});
        return selection;
    }
    const QSqlRecord record = database.run("SELECT * FROM (" + query + "\n) LIMIT 0").record();
    for (int index = 0; index < record.count(); ++index)
        selection.fields.push_back({record.fieldName(index), sqliteForm({})});
    return selection;
}

ColumnForm postgresForm(const QString& type, const QSqlField& field, const QString& zone) {
    static const QMap<QString, ColumnForm> plain{
        {"boolean", {Storage::Boolean}},
        {"smallint", {.storage = Storage::Integer, .bits = 16}},
        {"integer", {.storage = Storage::Integer, .bits = 32}},
        {"bigint", {Storage::Integer}},
        {"real", {.storage = Storage::Real, .bits = 32}},
        {"double precision", {Storage::Real}},
        {"date", {Storage::Date}},
        {"timestamp without time zone", {.storage = Storage::DateTime, .scale = 6}},
        {"time without time zone", {.storage = Storage::Time, .scale = 6}},
        {"interval", {.storage = Storage::Duration, .scale = 6}}};
    if (type == "timestamp with time zone")
        return {.storage = Storage::DateTime, .scale = 6, .timeZone = zone};
    if (type == "numeric" && field.length() > 0)
        return {.storage = Storage::Decimal,
                .digits = field.length(),
                .scale = std::clamp(field.precision(), 0, field.length())};
    return plain.value(type, {type == "numeric" ? Storage::Decimal : Storage::Text});
}

/// The server turns times into counts, since Qt would move them to this computer's zone and drop
/// their microseconds.
QString postgresExpression(const QString& column, Storage storage) {
    const QString ticks = "(extract(epoch FROM %1) * 1000000)::bigint";
    const QString finite = "CASE WHEN isfinite(%1) THEN ";
    const QString expression =
        storage == Storage::Date   ? finite + "%1 - DATE '1970-01-01' END"
        : storage == Storage::Time ? ticks
        : storage == Storage::DateTime || storage == Storage::Duration ? finite + ticks + " END"
        : storage == Storage::Boolean || storage == Storage::Integer   ? "%1"
                                                                       : "%1::text";
    return expression.arg(column);
}

SqlSelection postgresSelection(const SqlConnection& database, const QString& query) {
    const QString from = " FROM (" + query + "\n) AS chosen";
    const QSqlRecord record = database.run("SELECT *" + from + " LIMIT 0").record();
    QStringList aliases;
    QStringList asked{"current_setting('TimeZone')"};
    for (int index = 0; index < record.count(); ++index) {
        aliases << 'c' + QString::number(index);
        asked << QStringLiteral("format_type(%1, NULL)").arg(record.field(index).typeID());
    }
    QSqlQuery types = database.run("SELECT " + asked.join(", "));
    types.next();
    const QString zone = types.value(0).toString();
    SqlSelection selection;
    QStringList expressions;
    for (int index = 0; index < record.count(); ++index) {
        const ColumnForm form =
            postgresForm(types.value(index + 1).toString(), record.field(index),
                         QTimeZone::isTimeZoneIdAvailable(zone.toUtf8()) ? zone : "UTC");
        selection.fields.push_back({record.fieldName(index), form});
        expressions << postgresExpression(aliases[index], form.storage);
    }
    selection.statement =
        "SELECT " + expressions.join(", ") + from + " (" + aliases.join(", ") + ')';
    return selection;
}

ColumnForm odbcForm(const QSqlField& field) {
    switch (field.metaType().id()) {
    case QMetaType::Bool:
        return {Storage::Boolean};
    case QMetaType::Short:
    case QMetaType::UShort:
    case QMetaType::Int:
    case QMetaType::UInt:
    case QMetaType::LongLong:
    case QMetaType::ULongLong:
        return {Storage::Integer};
    case QMetaType::Double:
        return {Storage::Real};
    case QMetaType::QDate:
        return {Storage::Date};
    case QMetaType::QDateTime:
        return {.storage = Storage::DateTime, .scale = 3};
    case QMetaType::QTime:
        return {.storage = Storage::Time, .scale = 3};
    default:
        return {Storage::Text};
    }
}

void addValue(const QVariant& value, TypedColumnBuilder& column) {
    const auto daysOf = [](QDate date) { return QDate(1970, 1, 1).daysTo(date); };
    const Storage storage = column.form().storage;
    if (value.isNull())
        return column.addMissing();
    switch (value.typeId()) {
    case QMetaType::QString:
        // Servers give such numbers as text, with all the zeros of their scale.
        if (storage == Storage::Real || storage == Storage::Decimal) {
            bool isNumber = false;
            const double number = value.toDouble(&isNumber);
            if (isNumber && !(std::abs(number) >= 0x1p53))
                return column.addReal(number);
        }
        return column.addText(value.toString().toStdString());
    case QMetaType::QByteArray:
        return column.addText(value.toByteArray().toHex().toStdString());
    case QMetaType::Double:
        return column.addReal(value.toDouble());
    case QMetaType::QDate:
        return column.addInteger(daysOf(value.toDate()));
    case QMetaType::QTime:
        return column.addInteger(value.toTime().msecsSinceStartOfDay());
    case QMetaType::QDateTime:
        return column.addInteger(daysOf(value.toDateTime().date()) * 86'400'000 +
                                 value.toDateTime().time().msecsSinceStartOfDay());
    default:
        return column.addInteger(value.toLongLong());
    }
}

SqlConnection::Table onlyTable(const SqlConnection& database) {
    std::vector<SqlConnection::Table> tables = database.tables();
    if (tables.size() > 1 && !std::ranges::all_of(tables, &SqlConnection::Table::isView))
        std::erase_if(tables, [](const SqlConnection::Table& table) { return table.isView; });
    if (tables.empty())
        throw badInput(phrase("%1 has no tables.", database.location()), phrase("Check its name."));
    QStringList names;
    for (const SqlConnection::Table& table : tables)
        names << '"' + table.name + '"';
    if (tables.size() > 1)
        throw badInput(phrase("%1 has several tables.", database.location()),
                       phrase("Give --links, or choose one with --table: %1.", names.join(", ")));
    return tables.front();
}

/// Statements for a table's key, and for its foreign keys: column, table and that table's column.
std::pair<QString, QString> keyStatements(SqlKind kind) {
    if (kind == SqlKind::Sqlite)
        return {"SELECT min(name) FROM pragma_table_info(?) WHERE pk > 0 GROUP BY '' HAVING "
                "count(*) = 1",
                "SELECT \"from\", \"table\", \"to\" FROM pragma_foreign_key_list(?) GROUP BY id "
                "HAVING count(*) = 1"};
    if (kind == SqlKind::Postgres) {
        const QString from = " FROM pg_constraint JOIN pg_attribute own ON own.attrelid = conrelid "
                             "AND own.attnum = conkey[1] ";
        const QString where =
            "WHERE conrelid = CAST(? AS regclass) AND cardinality(conkey) = 1 AND contype = ";
        return {"SELECT own.attname" + from + where + "'p'",
                "SELECT own.attname, CASE WHEN pg_table_is_visible(confrelid) THEN "
                "CAST(relname AS text) ELSE nspname || '.' || relname END, other.attname" +
                    from +
                    "JOIN pg_attribute other ON other.attrelid = confrelid AND other.attnum = "
                    "confkey[1] JOIN pg_class c ON c.oid = confrelid JOIN pg_namespace n ON n.oid "
                    "= relnamespace " +
                    where + "'f'"};
    }
    return {"SELECT min(u.column_name) FROM information_schema.table_constraints c JOIN "
            "information_schema.key_column_usage u ON u.constraint_name = c.constraint_name AND "
            "u.table_name = c.table_name WHERE c.constraint_type = 'PRIMARY KEY' AND c.table_name "
            "= ? HAVING count(*) = 1",
            "SELECT min(own.column_name), min(other.table_name), min(other.column_name) FROM "
            "information_schema.referential_constraints r JOIN information_schema.key_column_usage "
            "own ON own.constraint_name = r.constraint_name JOIN "
            "information_schema.key_column_usage other ON other.constraint_name = "
            "r.unique_constraint_name WHERE own.table_name = ? GROUP BY r.constraint_name HAVING "
            "count(*) = 1"};
}

} // namespace

QStringList databaseTables(const QString& location, bool withViews) {
    QStringList names;
    for (const SqlConnection::Table& table :
         SqlConnection(location, SqlConnection::Access::Read).tables()) {
        if (withViews || !table.isView)
            names << table.name;
    }
    return names;
}

Dataset readDatabase(const QString& location, const ReadOptions& options,
                     const Progress& progress) {
    const SqlConnection database(location, SqlConnection::Access::Read);
    SqlConnection::Table table;
    if (options.query.isEmpty())
        table = options.sheet.isEmpty() ? onlyTable(database) : database.table(options.sheet);
    const QString query = table.name.isEmpty()
                              ? QString(options.query).remove(QRegularExpression(R"([\s;]+$)"))
                              : "SELECT * FROM " + table.quoted;
    SqlSelection selection = database.kind() == SqlKind::Sqlite
                                 ? sqliteSelection(database, query, table.name)
                             : database.kind() == SqlKind::Postgres
                                 ? postgresSelection(database, query)
                                 : SqlSelection{"SELECT * FROM (" + query + "\n) chosen"};
    QSqlQuery rows = database.run(selection.statement);
    const QSqlRecord record = rows.record();
    for (int index = 0; database.kind() == SqlKind::Odbc && index < record.count(); ++index)
        selection.fields.push_back({record.fieldName(index), odbcForm(record.field(index))});

    TypedTableBuilder builder(table.name.isEmpty() ? phrase("The query's result")
                                                   : phrase("The table \"%1\"", table.name));
    const std::vector<TypedColumnBuilder*> columns = builder.begin(selection.fields);
    constexpr std::size_t rowsBetweenChecks = 4096;
    for (std::size_t row = 0; rows.next(); ++row) {
        if (row % rowsBetweenChecks == 0) {
            progress.report(phrase("Reading"), 0);
            builder.checkSize();
        }
        for (int index = 0; index < std::ssize(columns); ++index)
            addValue(rows.value(index), *columns[index]);
    }
    database.check(rows.lastError());
    Dataset data = builder.finish(false);
    data.dialect.table = table.name;
    data.dialect.isQuery = table.name.isEmpty();
    if (data.dialect.isQuery)
        data.notes << phrase(
            "ε is about the rows of this query. Each must follow from one person's "
            "data alone: no rank, limit, maximum or mean over other people.");
    return data;
}

NamedStream declaredKeys(const QString& location, const QString& table) {
    const SqlConnection database(location, SqlConnection::Access::Read);
    const auto [ofKey, ofForeignKeys] = keyStatements(database.kind());
    const SqlConnection::Table found = database.table(table);
    const QString name = database.kind() == SqlKind::Postgres ? found.quoted : found.name;
    NamedStream keys{.name = table};
    try {
        for (QSqlQuery own = database.run(ofKey, {name}); own.next();)
            keys.key = own.value(0).toString();
        for (QSqlQuery foreign = database.run(ofForeignKeys, {name}); foreign.next();)
            keys.foreignKeys.push_back({foreign.value(0).toString(), foreign.value(1).toString(),
                                        foreign.value(2).toString()});
    } catch (const Error&) {
        // Not every ODBC source has an information schema. Its keys are then found from the cells.
        if (database.kind() != SqlKind::Odbc)
            throw;
    }
    return keys;
}

} // namespace understudy
