#include "app/gui/shell/opened_data.h"

#include "core/base/error.h"
#include "core/io/table_sets.h"
#include "core/workflow/linked/linked_source.h"

namespace understudy {
namespace {

OpenedData readTables(const QString& location, const ReadOptions& options, const Links& known,
                      const Progress& progress) {
    const QStringList names = tableNames(location);
    const auto count = static_cast<double>(names.size());
    OpenedData opened;
    for (qsizetype index = 0; index < names.size(); ++index) {
        try {
            Source one = openTables(location, {names[index]}, options,
                                    progress.part(index / count, (index + 1) / count));
            if (opened.source.tables.empty())
                opened.source = std::move(one);
            else
                opened.source.tables.push_back(std::move(one.tables.front()));
        } catch (const Error& error) {
            if (error.kind() != Error::Kind::BadInput || known.names().contains(names[index]))
                throw;
            opened.unread << phrase("\"%1\" is left out, since it cannot be read. %2", names[index],
                                    error.message());
        }
    }
    // With nothing to show, the engine says what is wrong.
    return opened.source.tables.empty() ? OpenedData{openTables(location, {}, options)} : opened;
}

HolderOnly<LinkProposal> firstProposal(const Source& source) {
    try {
        return proposeLinks(source);
    } catch (const Error& error) {
        if (error.kind() != Error::Kind::BadInput)
            throw;
        // No table looks like one of people, so the holder starts from the first.
        return proposeLinks(source, source.tables.front().name);
    }
}

} // namespace

OpenedData openData(const QString& location, const ReadOptions& options, bool asLinked,
                    const Links& known, const Progress& progress) {
    OpenedData opened = asLinked && !isPracticeLocation(location)
                            ? readTables(location, options, known, progress)
                            : OpenedData{openSource(location, options, progress)};
    std::vector<DataIdentity> tables;
    tables.reserve(opened.source.tables.size());
    for (const Source& table : opened.source.tables)
        tables.push_back(table.identity);
    if (!tables.empty())
        opened.proposal = firstProposal(opened.source);
    try {
        // The first look compares the records with every sketch, so it is taken here.
        (void)Ledger().account(tables.empty() ? opened.source.identity : identityOf(tables));
    } catch (const Error&) {
        // The session shows the problem when it reads the account.
    }
    return opened;
}

Source underLinks(Source source, const Links& links) {
    try {
        return withLinks(source, links);
    } catch (const Error&) {
        const Source& people = tableOf(source, links.person);
        source.data = people.data;
        source.identity = identityOf(std::vector{people.identity});
        return source;
    }
}

} // namespace understudy
