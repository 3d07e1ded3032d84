#include "core/workflow/linked/linked_source.h"

#include "core/base/error.h"
#include "core/io/places.h"
#include "core/io/table_sets.h"

#include <QFileInfo>

#include <algorithm>

namespace understudy {
namespace {

Source withPrivateTables(Source source, const QStringList& names) {
    std::vector<DataIdentity> identities;
    for (const QString& name : names)
        identities.push_back(tableOf(source, name).identity);
    source.data = tableOf(source, names.front()).data;
    source.identity = identityOf(std::move(identities));
    return source;
}

/// A first line that could be a record is the header if it holds the columns that the links name,
/// since the holder wrote those names. A public table has no line to protect.
Source openTable(TablePlace place, const LinkedTable& table, const Progress& progress) {
    try {
        return openSource(place.file, place.options, progress);
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::BadInput || place.options.headerLine)
            throw;
        place.options.headerLine = 1;
        Source source = openSource(place.file, place.options, progress);
        const QString& named = table.key.isEmpty() ? table.foreignKey : table.key;
        if (named.isEmpty() ? !table.isPublic : source.data->columnNamed(named) == nullptr)
            throw;
        return source;
    }
}

} // namespace

Source openTables(const QString& location, const QStringList& names, const ReadOptions& options,
                  const Progress& progress) {
    Links links;
    for (const QString& name : names.isEmpty() ? tableNames(location) : names)
        links.tables.push_back({name});
    return openTablesOf(location, links, options, progress);
}

Source openTablesOf(const QString& location, const Links& links, const ReadOptions& options,
                    const Progress& progress) {
    if (isPracticeLocation(location))
        return openSource(location);
    const QStringList wanted = links.names();
    if (wanted.isEmpty())
        throw badInput(phrase("%1 holds no tables to link.", location),
                       phrase("Give a folder of tables, a workbook or a database."));
    Source source{.name = nameOfLocation(location),
                  .location = settledLocation(location),
                  .readOptions = options};
    const auto count = static_cast<double>(wanted.size());
    for (qsizetype i = 0; i < wanted.size(); ++i) {
        source.tables.push_back(openTable(findTable(location, wanted[i], options), links.tables[i],
                                          progress.part(i / count, (i + 1) / count)));
        source.tables.back().name = wanted[i];
    }
    return withPrivateTables(std::move(source), wanted);
}

Source withLinks(Source source, const Links& links) {
    checkLinks(links);
    QStringList names;
    for (const LinkedTable* table : links.privateTables())
        names << table->name;
    for (const QString& name : links.names())
        (void)tableOf(source, name);
    return withPrivateTables(std::move(source), names);
}

Source openLinked(const QString& location, const Links& links, const ReadOptions& options,
                  const Progress& progress) {
    return withLinks(openTablesOf(location, links, options, progress), links);
}

const Source& tableOf(const Source& source, const QString& name) {
    const auto found = std::ranges::find(source.tables, name, &Source::name);
    if (found == source.tables.end())
        throw badInput(
            phrase("The links name the table \"%1\", which %2 lacks.", name, source.name),
            phrase("Open the folder, workbook or database that holds all the tables."));
    return *found;
}

} // namespace understudy
