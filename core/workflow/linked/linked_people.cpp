#include "core/workflow/linked/linked_people.h"

#include "core/base/error.h"
#include "core/data/column_names.h"
#include "core/data/person_ids.h"
#include "core/privacy/ledger/sketch.h"
#include "core/workflow/linked/join.h"
#include "core/workflow/linked/key_search.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/sources/people.h"
#include "core/workflow/sources/side_inputs.h"

#include <algorithm>
#include <unordered_set>

namespace understudy {
namespace {

/// One column of a joined table, in which each person has each of their values once.
Dataset onceForEachPerson(const Dataset& joined, const TextColumn& column) {
    const TextColumn& people = *joined.columnNamed(joinedPerson);
    Dataset own{.columns = {{.name = column.name, .pool = column.pool, .ends = column.ends}}};
    std::unordered_set<std::uint64_t> seen;
    for (std::size_t row = 0; row < joined.size; ++row) {
        if (seen.insert(std::uint64_t{people.codes[row]} << 32 | column.codes[row]).second)
            own.columns.front().codes.push_back(column.codes[row]);
    }
    own.size = seen.size();
    return own;
}

/// Whether most of the ids in the column that has fewer are in the other too.
bool holdsKeys(const TextColumn& column, const TextColumn& known) {
    std::unordered_set<std::string> keys;
    for (std::size_t code = 0; code < known.distinct(); ++code)
        keys.insert(personKey(known.text(code)));
    std::size_t found = 0;
    for (std::size_t code = 0; code < column.distinct(); ++code)
        found += keys.count(personKey(column.text(code)));
    return 2 * found > std::min(column.distinct(), keys.size());
}

Error notPublic(const QString& table, const QString& reason) {
    return badInput(
        phrase("The links call the table \"%1\" public, but %2.", table, reason),
        phrase("A public table is copied whole, without noise. Hang it from its parent, "
               "or leave it out. Nothing was spent."));
}

/// A table that holds a private table's keys is about its people.
void refuseKeysOf(const LinkedTable& other, const LinkedTable& table, const Source& source,
                  const Links& links) {
    const TextColumn* keys = tableOf(source, other.name).data->columnNamed(other.key);
    QStringList names{other.key};
    for (const LinkedTable* child : links.childrenOf(other.name))
        names << child->foreignKey;
    for (const TextColumn& column : tableOf(source, table.name).data->columns) {
        // Two tables may each call their key "id", and each count from 1.
        const bool isOwnKey = column.name == table.key && links.isReferredTo(table.name);
        if (keys != nullptr && !isOwnKey &&
            (names.contains(column.name) || speaksOf(column.name, other.name)) &&
            holdsKeys(column, *keys))
            throw notPublic(table.name, phrase("its column \"%1\" holds keys of \"%2\"",
                                               column.name, other.name));
    }
}

/// A look-up table's rows are shared. One with a row for each person describes that person.
void refusePersonalLookUps(const Source& source, const Links& links) {
    constexpr std::ptrdiff_t fewestPersonal = 20;
    if (std::ranges::none_of(links.tables, &LinkedTable::isPublic))
        return;
    for (const JoinedTable& joined : joinPlainTables(source, links)) {
        for (const auto& [name, target] : links.table(joined.name).references) {
            const TextColumn* column = joined.data->columnNamed(name);
            if (column == nullptr || !links.table(target).isPublic)
                continue;
            const TextColumn held = onceForEachPerson(*joined.data, *column).columns.front();
            const std::vector<std::size_t> people = countTexts(held);
            const std::ptrdiff_t personal = std::ranges::count(people, 1);
            const auto shared = std::ranges::count_if(people, [](auto count) { return count > 1; });
            if (personal >= fewestPersonal && personal > 20 * shared)
                throw notPublic(target, phrase("nearly every row that \"%1\" of \"%2\" points to "
                                               "is one person's alone",
                                               name, joined.name));
        }
    }
}

} // namespace

void requireWholePeople(const Source& source, const Links& links, const Progress& progress) {
    const QString& key = links.table(links.person).key;
    if (namedLikePeoplesOwnId(key))
        return;
    // Under a table of patients, a name is a namesake's, and an id further down is a doctor's.
    const bool holdsPeople = isNamedAfterPeople(links.person);
    for (const JoinedTable& joined : joinPlainTables(source, links)) {
        const LinkedTable& table = links.table(joined.name);
        const QStringList own = tableOf(source, table.name).data->outline().columns;
        const QStringList keys = keyColumns(links, table, own);
        for (const QString& name : own) {
            if (keys.contains(name) || table.references.contains(name) ||
                table.schema.specOf(name).type ||
                (holdsPeople && (table.name != links.person || !namedLikePersonId(name))))
                continue;
            const Dataset held = onceForEachPerson(*joined.data, *joined.data->columnNamed(name));
            const auto repeated = findRepeatedPeople(held, progress).showToHolder();
            if (repeated && repeated->isPlain)
                throw badInput(
                    phrase("\"%1\" of \"%2\" seems to hold people, some under several rows of "
                           "\"%3\". A guarantee for each such row would not protect them.",
                           name, table.name, links.person),
                    phrase("Make a table with one row for each \"%1\" the people's. If those are "
                           "not the people to protect, declare that column's type in the schema "
                           "of \"%2\". Nothing was spent.",
                           name, table.name));
        }
    }
}

void requirePublicTables(const Source& source, const Links& links, const Ledger& ledger) {
    for (const LinkedTable& table : links.tables) {
        if (!table.isPublic)
            continue;
        const Source& own = tableOf(source, table.name);
        for (const LinkedTable* other : links.privateTables()) {
            const DataIdentity& theirs = tableOf(source, other->name).identity;
            if (own.identity.fingerprint == theirs.fingerprint ||
                shareRecords(*own.identity.records, *theirs.records))
                throw notPublic(table.name, phrase("it shares records with \"%1\"", other->name));
        }
        for (const LinkedTable* other : links.privateTables())
            refuseKeysOf(*other, table, source, links);
        if (wasExported(own.location))
            throw notPublic(table.name, phrase("it is a synthetic result of Understudy"));
        // By its records alone, since a workbook's sheets share their file.
        const Account account = ledger.account(
            {.fingerprint = own.identity.fingerprint, .records = own.identity.records});
        const auto charges =
            std::ranges::count(account.entries, LedgerEntry::Kind::Charge, &LedgerEntry::kind);
        if (!account.practice && (account.cap || charges > 0))
            throw notPublic(table.name, phrase("the ledger knows it as private data"));
    }
    refusePersonalLookUps(source, links);
}

} // namespace understudy
