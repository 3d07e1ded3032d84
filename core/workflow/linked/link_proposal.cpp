#include "core/workflow/linked/link_proposal.h"

#include "core/base/error.h"
#include "core/data/column_names.h"
#include "core/workflow/linked/join.h"
#include "core/workflow/linked/key_search.h"
#include "core/workflow/linked/linked_source.h"

#include <algorithm>

namespace understudy {
namespace {

/// A smaller table is taken for a look-up, unless it is named after people.
constexpr std::size_t fewestPeople = 200;
/// An order is proposed where this many parents have several rows.
constexpr std::ptrdiff_t fewestHistories = 20;

QString keyIn(const LinkProposal& proposal, const QString& table) {
    const auto found = proposal.keys.find(table);
    return found == proposal.keys.end() ? QString() : found->second;
}

/// All that hangs from one table. A table hangs from the deepest one that all its rows point to,
/// and a table that is pointed to hangs from the pointer only if no two rows point to the same one.
Links treeUnder(const QString& person, const LinkProposal& proposal,
                const QStringList& publicTables) {
    Links links{person, {{.name = person, .key = keyIn(proposal, person)}}};
    const auto isOpen = [&](const QString& name) {
        return !links.names().contains(name) && !publicTables.contains(name);
    };
    for (std::size_t done = 0; done < links.tables.size(); ++done) {
        const LinkedTable parent = links.tables[done];
        for (const KeyMatch& match : proposal.matches) {
            const auto hangsDeeper = [&](const KeyMatch& other) {
                return other.table == match.table && other.target != parent.name &&
                       other.target != match.table && other.isFull &&
                       std::ranges::any_of(proposal.matches, [&](const KeyMatch& up) {
                           return up.table == other.target && up.target == parent.name &&
                                  !publicTables.contains(up.table);
                       });
            };
            if (match.target == parent.name && isOpen(match.table) &&
                std::ranges::none_of(proposal.matches, hangsDeeper))
                links.tables.push_back({.name = match.table,
                                        .key = keyIn(proposal, match.table),
                                        .parent = parent.name,
                                        .foreignKey = match.column,
                                        .parentColumn = match.targetColumn == parent.key
                                                            ? QString()
                                                            : match.targetColumn});
            else if (match.table == parent.name && match.isOneToOne && isOpen(match.target))
                links.tables.push_back(
                    {.name = match.target,
                     .key = match.targetColumn,
                     .parent = parent.name,
                     .foreignKey = match.targetColumn,
                     .parentColumn = match.column == parent.key ? QString() : match.column});
        }
    }
    return links;
}

/// Of the tables under which most rows hang: one that is named after people, or else the topmost.
QString likelyPeople(const Source& source, const LinkProposal& proposal,
                     const QStringList& publicTables) {
    std::map<QString, double> rowsUnder;
    double most = 0;
    for (const Source& table : source.tables) {
        if (keyIn(proposal, table.name).isEmpty() || publicTables.contains(table.name) ||
            (table.data->size < fewestPeople && !isNamedAfterPeople(table.name)))
            continue;
        for (const QString& name : treeUnder(table.name, proposal, publicTables).names())
            rowsUnder[table.name] += static_cast<double>(tableOf(source, name).data->size);
        most = std::max(most, rowsUnder[table.name]);
    }
    std::erase_if(rowsUnder, [&](const auto& one) { return one.second < 0.8 * most; });
    if (rowsUnder.empty())
        throw badInput(
            phrase("No table of %1 has a column that tells its people apart.", source.name),
            phrase("Write the file of links by hand, with that column as the \"key\"."));
    return std::ranges::max_element(
               rowsUnder, {},
               [&](const auto& one) {
                   return std::tuple(isNamedAfterPeople(one.first), one.second,
                                     -static_cast<double>(tableOf(source, one.first).data->size));
               })
        ->first;
}

QString likelyOrder(const Dataset& data) {
    for (const TextColumn& column : data.columns) {
        const QStringList words = wordsOf(column.name);
        const QStringList ordinal{"date", "day",  "days", "time",    "timestamp",
                                  "year", "wave", "seq",  "sequence"};
        if (!namedLikeTrait(column.name) &&
            std::ranges::any_of(words, [&](const QString& word) { return ordinal.contains(word); }))
            return column.name;
    }
    return {};
}

bool hangsFrom(const Links& links, const LinkedTable& table, const QString& ancestor) {
    return !table.parent.isEmpty() &&
           (table.parent == ancestor || hangsFrom(links, links.table(table.parent), ancestor));
}

/// Settles the matches that are no link to a parent or a child.
void settleOtherMatches(LinkedTable& table, const Source& source, LinkProposal& proposal) {
    const Links& links = proposal.links;
    const QStringList columns = tableOf(source, table.name).data->outline().columns;
    for (const KeyMatch& match : proposal.matches) {
        if (match.table != table.name || keyColumns(links, table, columns).contains(match.column) ||
            table.references.contains(match.column) || table.schema.specOf(match.column).type)
            continue;
        if (!links.names().contains(match.target)) {
            proposal.lookUps << match.target;
        } else if (links.table(match.target).isPublic || hangsFrom(links, table, match.target)) {
            table.references[match.column] = match.target;
        } else {
            table.schema.columns.push_back({.name = match.column, .type = ColumnType::Drop});
            proposal.notes << phrase(
                "\"%1\" of \"%2\" points to other rows of \"%3\", and so may link "
                "two people. It is dropped.",
                match.column, table.name, match.target);
        }
    }
}

} // namespace

HolderOnly<LinkProposal> proposeLinks(const Source& source, const QString& person,
                                      const QStringList& publicTables) {
    LinkProposal proposal;
    findKeys(source, proposal);
    for (const QString& name : person.isEmpty() ? publicTables : publicTables + QStringList{person})
        (void)tableOf(source, name);
    Links& links = proposal.links;
    links = treeUnder(person.isEmpty() ? likelyPeople(source, proposal, publicTables) : person,
                      proposal, publicTables);
    for (const QString& name : publicTables)
        links.tables.push_back({.name = name, .key = keyIn(proposal, name), .isPublic = true});
    for (LinkedTable& table : links.tables) {
        if (table.isPublic)
            continue;
        settleOtherMatches(table, source, proposal);
        const Dataset& data = *tableOf(source, table.name).data;
        if (!table.parent.isEmpty() && !table.isOneToOne() &&
            std::ranges::count_if(countTexts(*data.columnNamed(table.foreignKey)),
                                  [](std::size_t rows) { return rows > 1; }) >= fewestHistories)
            table.order = likelyOrder(data);
    }
    proposal.lookUps.removeDuplicates();
    for (const Source& table : source.tables) {
        if (proposal.lookUps.contains(table.name))
            proposal.notes << phrase(
                "\"%1\" is left out, since several people share each of its rows. "
                "If it is a public look-up table, declare it public.",
                table.name);
        else if (!links.names().contains(table.name))
            proposal.notes << phrase("\"%1\" is left out, since nothing shows whose rows it holds.",
                                     table.name);
    }
    return HolderOnly(std::move(proposal));
}

} // namespace understudy
