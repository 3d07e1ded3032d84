#include "app/gui/data/table_look.h"

#include "core/workflow/linked/join.h"
#include "core/workflow/linked/linked_source.h"
#include "widgets/link_edits.h"
#include "widgets/schema_edits.h"

namespace understudy {
namespace {

/// What the ancestor that owns it declares of a column such as "patients.born".
ColumnSpec specOfInherited(const Links& links, const QString& table, const QString& column) {
    for (const LinkedTable& above : links.tables) {
        const QString prefix = inheritedName(above.name, {});
        if (!column.startsWith(prefix) || !liesBelow(links, table, above.name))
            continue;
        ColumnSpec spec = asGrouped(above.schema.specOf(column.mid(prefix.size())));
        spec.name = column;
        spec.since.clear();
        return spec;
    }
    return {column};
}

QStringList keysIn(const Source& source, const LinkedTable& table) {
    const TextColumn* column = tableOf(source, table.name).data->columnNamed(table.key);
    QStringList keys;
    for (std::size_t code = 0; column != nullptr && code < column->distinct(); ++code)
        keys << QString::fromUtf8(QByteArrayView(column->text(code))).trimmed();
    keys.removeAll(QString());
    keys.removeDuplicates();
    return keys;
}

} // namespace

Inspection TableSubject::ownPart(Inspection inspection) const {
    while (!inspection.columns.empty() && added.contains(inspection.columns.back().column.name)) {
        for (const Concern& concern : inspection.columns.back().concerns)
            inspection.warnings.removeOne(concern.sentence);
        inspection.columns.pop_back();
    }
    std::erase_if(inspection.concerns,
                  [this](const Concern& concern) { return added.contains(concern.column); });
    return inspection;
}

Schema TableLook::withLinkedFacts(Schema schema) const {
    if (links.empty())
        return schema;
    const LinkedTable& table = links.table(name);
    for (const QString& key :
         keyColumns(links, table, tableOf(source, name).data->outline().columns))
        putColumn(schema, withType(schema.specOf(key), ColumnType::Identifier));
    for (const auto& [column, target] : table.references) {
        if (!links.table(target).isPublic || schema.specOf(column).type == ColumnType::Drop)
            continue;
        ColumnSpec spec = withType(schema.specOf(column), ColumnType::Category);
        spec.values = keysIn(source, links.table(target));
        putColumn(schema, spec);
    }
    return schema;
}

TableSubject TableLook::subject(Request own) const {
    if (links.empty())
        return {source, std::move(own)};
    const LinkedTable& table = links.table(name);
    Links line = links;
    std::erase_if(line.tables, [&](const LinkedTable& other) {
        return !other.isPublic && other.name != name && !liesBelow(links, name, other.name);
    });
    entryOf(line, name).schema = {};
    TableSubject joined{tableOf(source, name), std::move(own)};
    const QStringList columns = joined.source.data->outline().columns;
    joined.source.data = joinTables(source, line).back().data;
    joined.source.practice = source.practice;
    joined.added = joined.source.data->outline().columns.mid(columns.size());
    joined.request.unit = {joinedPerson, name == links.person ? 1 : table.maxRows};

    Schema& schema = joined.request.schema;
    schema = withLinkedFacts(std::move(schema));
    const QStringList inherited = inheritedColumns(source, links, name);
    for (const QString& column : joined.added)
        putColumn(schema, inherited.contains(column) ? specOfInherited(links, name, column)
                                                     : ColumnSpec{column, ColumnType::Drop});
    return joined;
}

} // namespace understudy
