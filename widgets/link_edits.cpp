#include "widgets/link_edits.h"

#include "core/base/error.h"
#include "core/workflow/linked/join.h"
#include "core/workflow/linked/linked_source.h"
#include "widgets/schema_edits.h"

#include <algorithm>

namespace understudy {
namespace {

QStringList columnsIn(const Source& source, const QString& table) {
    return tableOf(source, table).data->outline().columns;
}

QString seenKey(const LinkProposal& seen, const QString& table) {
    const auto found = seen.keys.find(table);
    return found == seen.keys.end() ? QString() : found->second;
}

/// The child's column and the parent's that were seen to join, in either direction. They are empty
/// if none were.
std::pair<QString, QString> seenJoin(const LinkProposal& seen, const QString& child,
                                     const QString& parent, const QString& column) {
    for (const KeyMatch& match : seen.matches) {
        if (match.table == child && match.target == parent &&
            (column.isEmpty() || column == match.column))
            return {match.column, match.targetColumn};
    }
    for (const KeyMatch& match : seen.matches) {
        if (match.table == parent && match.target == child &&
            (column.isEmpty() || column == match.targetColumn))
            return {match.targetColumn, match.column};
    }
    return {};
}

void fitTable(Links& links, const Source& source, const QString& name) {
    const QStringList own = columnsIn(source, name);
    LinkedTable& table = entryOf(links, name);
    std::erase_if(table.references, [&](const auto& one) { return !own.contains(one.first); });
    fitSchema(table.schema, own + inheritedColumns(source, links, name));
    const QStringList keys = keyColumns(links, table, own);
    std::erase_if(table.schema.columns, [&](const ColumnSpec& spec) {
        return keys.contains(spec.name) && spec.type != ColumnType::Identifier;
    });
}

} // namespace

LinkedTable& entryOf(Links& links, const QString& table) {
    return links.tables[&links.table(table) - links.tables.data()];
}

bool liesBelow(const Links& links, const QString& table, const QString& ancestor) {
    QString name = table;
    // The count ends the walk where the links run in a circle.
    for (std::size_t step = 0; step < links.tables.size() && links.names().contains(name); ++step) {
        name = links.table(name).parent;
        if (name == ancestor)
            return true;
    }
    return false;
}

void leaveOut(Links& links, const QString& table) {
    QStringList gone = links.names();
    gone.removeIf(
        [&](const QString& name) { return name != table && !liesBelow(links, name, table); });
    std::erase_if(links.tables, [&](const LinkedTable& one) { return gone.contains(one.name); });
    for (LinkedTable& other : links.tables)
        std::erase_if(other.references, [&](const auto& one) { return gone.contains(one.second); });
}

void hangFrom(Links& links, const Source& source, const LinkProposal& seen, const QString& table,
              const QString& parent, const QString& column) {
    if (!links.names().contains(parent))
        throw badInput(phrase("\"%1\" is left out, so nothing can hang from it.", parent),
                       phrase("First hang it from a table, or make it public."));
    if (links.names().contains(table) && links.table(table).isPublic)
        leaveOut(links, table);
    if (!links.names().contains(table))
        links.tables.push_back({.name = table, .key = seenKey(seen, table)});
    const QString parentKey = links.table(parent).key;
    auto [foreignKey, parentColumn] = seenJoin(seen, table, parent, column);
    if (foreignKey.isEmpty()) {
        const QStringList own = columnsIn(source, table);
        foreignKey = !column.isEmpty()         ? column
                     : own.contains(parentKey) ? parentKey
                                               : own.value(0);
        const bool isNamesake = columnsIn(source, parent).contains(foreignKey);
        parentColumn = parentKey.isEmpty() && isNamesake ? foreignKey : parentKey;
    }
    LinkedTable& entry = entryOf(links, table);
    entry.parent = parent;
    entry.foreignKey = foreignKey;
    entry.parentColumn = parentColumn == parentKey ? QString() : parentColumn;
    entry.references.erase(foreignKey);
}

void makePublic(Links& links, const LinkProposal& seen, const QString& table) {
    const QString key =
        links.names().contains(table) ? links.table(table).key : seenKey(seen, table);
    leaveOut(links, table);
    links.tables.push_back({.name = table, .key = key, .isPublic = true});
    for (const KeyMatch& match : seen.matches) {
        if (match.target != table || match.targetColumn != key ||
            !links.names().contains(match.table))
            continue;
        LinkedTable& other = entryOf(links, match.table);
        if (!other.isPublic && match.column != other.key && match.column != other.foreignKey)
            other.references[match.column] = table;
    }
}

Links withSchemasOf(Links proposed, const Links& before) {
    for (LinkedTable& table : proposed.tables) {
        if (table.isPublic || !before.names().contains(table.name))
            continue;
        // A column that the proposal drops may link two people, so it stays dropped.
        for (const ColumnSpec& dropped :
             std::exchange(table.schema, before.table(table.name).schema).columns)
            putColumn(table.schema, dropped);
    }
    return proposed;
}

Source withoutPrivateRecords(Source source, const Links& links) {
    for (Source& table : source.tables) {
        if (!links.names().contains(table.name) || links.table(table.name).isPublic)
            continue;
        Dataset empty{.dialect = table.data->dialect};
        for (const TextColumn& column : table.data->columns)
            empty.columns.push_back(TextColumn::fromCells(column.name, {}));
        table.data = std::make_shared<const Dataset>(std::move(empty));
    }
    return source;
}

QStringList inheritedColumns(const Source& source, const Links& links, const QString& table) {
    checkLinks(links);
    QStringList names;
    for (const JoinedTable& joined : joinPlainTables(withoutPrivateRecords(source, links), links)) {
        if (joined.name == table)
            names = joined.inherited;
    }
    for (const QString& other : links.names())
        names.removeIf([&](const QString& name) { return name.endsWith(childCountName(other)); });
    return names;
}

void fitLinks(Links& links, const Source& source) {
    for (const QString& name : links.names()) {
        if (std::ranges::count(source.tables, name, &Source::name) == 0)
            leaveOut(links, name);
    }
    if (!links.names().contains(links.person)) {
        links = {};
        return;
    }
    try {
        checkLinks(links);
        for (const LinkedTable* table : links.privateTables())
            fitTable(links, source, table->name);
    } catch (const Error& error) {
        // Links that are refused keep their schemas while the holder mends them.
        if (error.kind() != Error::Kind::BadInput)
            throw;
    }
}

} // namespace understudy
