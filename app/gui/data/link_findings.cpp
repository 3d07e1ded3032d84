#include "app/gui/data/link_findings.h"

#include "core/workflow/linked/join.h"
#include "core/workflow/linked/linked_checks.h"
#include "core/workflow/linked/linked_people.h"
#include "widgets/link_edits.h"
#include "widgets/parts.h"

#include <algorithm>

namespace understudy {
namespace {

QString warningOf(const JoinedTable& joined, bool holdsPeople) {
    QStringList parts;
    if (joined.shared > 0)
        parts << phrase("Shared rows: %1", countText(joined.shared));
    if (joined.orphans > 0)
        parts << (holdsPeople ? phrase("No key: %1", countText(joined.orphans))
                              : phrase("Orphans: %1", countText(joined.orphans)));
    if (joined.disputed > 0)
        parts << phrase("Disputed rows: %1", countText(joined.disputed));
    if (joined.repeated > 0)
        parts << phrase("Repeats: %1", countText(joined.repeated));
    return parts.join(", ");
}

TableGraph::Table boxOf(const Source& table, const Links& links, const LinkProposal& seen) {
    using Role = TableGraph::Role;
    const QString rows = countText(table.data->size);
    TableGraph::Table box{.name = table.name,
                          .caption = phrase("Left out · %1 rows", rows),
                          .columns = table.data->outline().columns};
    for (const KeyMatch& match : seen.matches) {
        if (match.table == table.name)
            box.likelyLinks << match.column;
    }
    if (!links.names().contains(table.name))
        return box;
    const LinkedTable& linked = links.table(table.name);
    box.key = linked.key;
    box.order = linked.order;
    box.role = table.name == links.person ? Role::People
               : linked.isPublic          ? Role::Public
                                          : Role::Private;
    box.caption = box.role == Role::People   ? phrase("The people · %1 rows", rows)
                  : box.role == Role::Public ? phrase("Public · %1 rows", rows)
                  : linked.isOneToOne()      ? phrase("One to one · %1 rows", rows)
                                             : phrase("%1 rows", rows);
    return box;
}

} // namespace

HolderOnly<LinkFindings> examineLinks(const Source& source, const Links& links,
                                      const Ledger& ledger) {
    LinkFindings findings;
    try {
        checkLinks(links);
        for (const JoinedTable& joined : joinPlainTables(source, links))
            findings.warnings[joined.name] = warningOf(joined, joined.name == links.person);
        findings.notes = checkKeys(source, links).showToHolder();
        if (!source.practice)
            requirePublicTables(source, links, ledger);
        (void)prepare(withoutPrivateRecords(source, links), {.links = links});
    } catch (const Error& error) {
        findings.refusal = error;
    }
    return HolderOnly(std::move(findings));
}

QStringList describeLeftOut(const Source& source, const Links& links, const LinkProposal& seen) {
    const QStringList linked = links.names();
    QStringList sentences;
    for (const Source& table : source.tables) {
        if (linked.contains(table.name))
            continue;
        const bool isShared = std::ranges::any_of(seen.matches, [&](const KeyMatch& match) {
            return match.target == table.name && !match.isOneToOne && linked.contains(match.table);
        });
        sentences << (isShared ? phrase("\"%1\" is left out. Several rows point to each of its "
                                        "own. If it is a look-up table that anyone may see, make "
                                        "it public.",
                                        table.name)
                               : phrase("\"%1\" is left out.", table.name));
    }
    for (const KeyMatch& match : seen.matches) {
        if (linked.contains(match.table) && linked.contains(match.target) &&
            !links.table(match.target).isPublic &&
            links.table(match.table).schema.specOf(match.column).type == ColumnType::Drop)
            sentences << phrase("\"%1\" of \"%2\" is dropped. It points to other rows of \"%3\", "
                                "and so may link two people.",
                                match.column, match.table, match.target);
    }
    return sentences;
}

TableGraph graphOf(const Source& source, const Links& links, const LinkProposal& seen,
                   const LinkFindings& findings, bool areProposed) {
    TableGraph graph;
    for (const Source& table : source.tables) {
        graph.tables.push_back(boxOf(table, links, seen));
        if (const auto warned = findings.warnings.find(table.name);
            warned != findings.warnings.end())
            graph.tables.back().warning = warned->second;
    }
    const QStringList linked = links.names();
    for (const LinkedTable& table : links.tables) {
        if (linked.contains(table.parent))
            graph.links.push_back({table.name, table.foreignKey, table.parent,
                                   links.joinedColumn(table), false, areProposed});
        for (const auto& [column, target] : table.references) {
            if (linked.contains(target))
                graph.links.push_back(
                    {table.name, column, target, links.table(target).key, true, areProposed});
        }
    }
    return graph;
}

} // namespace understudy
