#include "core/workflow/linked/key_search.h"

#include "core/data/column_names.h"
#include "core/data/person_ids.h"
#include "core/io/databases/database.h"

#include <algorithm>
#include <unordered_set>

namespace understudy {
namespace {

/// A few slips do not hide a key or a link.
constexpr double leastUnique = 0.98;
constexpr double leastJoined = 0.9;

/// The ways in which a column may speak of a table: "patients" as "patient", "studies" as "study".
QStringList spellingsOf(const QString& table) {
    const QString word = wordsOf(table).join("");
    QStringList all{word};
    if (word.endsWith('s'))
        all << word.chopped(1);
    if (word.endsWith("es"))
        all << word.chopped(2);
    if (word.endsWith("ies"))
        all << word.chopped(3) + 'y';
    all.removeAll(QString());
    return all;
}

bool isNearlyUnique(const TextColumn& column, bool mayBeEmpty) {
    const TextColumn ids = personIds(column);
    const std::vector<std::size_t> counts = countTexts(ids);
    std::size_t distinct = 0;
    std::size_t empty = 0;
    for (std::size_t code = 0; code < counts.size(); ++code)
        (ids.text(code).empty() ? empty : distinct) += ids.text(code).empty() ? counts[code]
                                                       : counts[code] > 0     ? 1
                                                                              : 0;
    return distinct > 0 && distinct >= leastUnique * static_cast<double>(column.codes.size() -
                                                                         (mayBeEmpty ? empty : 0));
}

bool isNearlyFull(const TextColumn& column) {
    const TextColumn ids = personIds(column);
    const auto filled = std::ranges::count_if(
        ids.codes, [&](std::uint32_t code) { return !ids.text(code).empty(); });
    return filled >= leastUnique * static_cast<double>(ids.codes.size());
}

/// The unique column that is most like the table's own id; empty when none is named like an id.
QString likelyKey(const Source& table) {
    QString best;
    int bestRank = 0;
    for (const TextColumn& column : table.data->columns) {
        const bool isFirst = &column == table.data->columns.data();
        const int rank = speaksOf(column.name, table.name)           ? 4
                         : wordsOf(column.name) == QStringList{"id"} ? 3
                         : namedLikeIdentifier(column.name)          ? 2
                         : isFirst && (namedLikeCode(column.name) ||
                                       column.name.endsWith("id", Qt::CaseInsensitive))
                             ? 1
                             : 0;
        if (rank > bestRank && isNearlyUnique(column, false)) {
            best = column.name;
            bestRank = rank;
        }
    }
    return best;
}

bool joins(const TextColumn& column, const TextColumn& key) {
    std::unordered_set<std::string> keys;
    for (std::size_t code = 0; code < key.distinct(); ++code)
        keys.insert(personKey(key.text(code)));
    const std::vector<std::size_t> counts = countTexts(column);
    double filled = 0;
    double found = 0;
    std::size_t foundKeys = 0;
    for (std::size_t code = 0; code < counts.size(); ++code) {
        const std::string id = personKey(column.text(code));
        filled += id.empty() ? 0 : counts[code];
        if (!id.empty() && counts[code] > 0 && keys.contains(id)) {
            found += counts[code];
            ++foundKeys;
        }
    }
    // Keys are counted, so that one person's many rows propose nothing.
    constexpr std::size_t fewestKeys = 20;
    return foundKeys >= std::clamp<std::size_t>(keys.size() / 2, 1, fewestKeys) &&
           found >= leastJoined * filled;
}

/// Such as the id of a spouse or a matched case: few rows share one, and it names no other table.
bool mayReferToItself(const Source& source, const Source& table, const TextColumn& column,
                      const QString& key) {
    return column.name != key && namedLikeIdentifier(column.name) && !namedLikeThing(column.name) &&
           20 * column.distinct() > table.data->size &&
           std::ranges::none_of(source.tables, [&](const Source& other) {
               return &other != &table && speaksOf(column.name, other.name);
           });
}

/// Numbers that count from 1 lie within any longer such run, so the names have to agree too.
bool mayReferTo(const Source& table, const QString& column, const QString& ownKey,
                const Source& target, const QString& key) {
    if (speaksOf(column, target.name))
        return true;
    if (wordsOf(column) != wordsOf(key))
        return false;
    // Of two tables with one row for each such id, the one that the id is named after is the
    // parent.
    return column != ownKey ||
           (wordsOf(column) != QStringList{"id"} && !speaksOf(column, table.name) &&
            std::pair(target.data->size, &table) > std::pair(table.data->size, &target));
}

} // namespace

bool speaksOf(const QString& column, const QString& table) {
    const QString name = wordsOf(column).join("");
    return std::ranges::any_of(spellingsOf(table), [&](const QString& word) {
        return name == word ||
               (name.contains(word) && word.size() > 2 &&
                (namedLikeIdentifier(column) || namedLikeCode(column) || name.endsWith("id")));
    });
}

bool isNamedAfterPeople(const QString& table) {
    return wordsOf(table) == QStringList{"people"} ||
           std::ranges::any_of(spellingsOf(table), namedLikePerson);
}

void findKeys(const Source& source, LinkProposal& proposal) {
    std::map<QString, std::vector<NamedStream::ForeignKey>> declared;
    for (const Source& table : source.tables) {
        const NamedStream stated =
            isDatabase(source.location) ? declaredKeys(source.location, table.name) : NamedStream();
        declared[table.name] = stated.foreignKeys;
        if (const QString key = stated.key.isEmpty() ? likelyKey(table) : stated.key;
            !key.isEmpty())
            proposal.keys[table.name] = key;
    }
    const auto keyOf = [&](const Source& table) {
        const auto found = proposal.keys.find(table.name);
        return found == proposal.keys.end() ? QString() : found->second;
    };
    for (const Source& table : source.tables) {
        for (const TextColumn& column : table.data->columns) {
            const auto stated = std::ranges::find(declared[table.name], column.name,
                                                  &NamedStream::ForeignKey::column);
            const bool isStated = stated != declared[table.name].end();
            for (const Source& target : source.tables) {
                const QString key = isStated && !stated->tableColumn.isEmpty() ? stated->tableColumn
                                                                               : keyOf(target);
                const TextColumn* keys = key.isEmpty() ? nullptr : target.data->columnNamed(key);
                if (keys != nullptr &&
                    (isStated ? stated->table.compare(target.name, Qt::CaseInsensitive) == 0
                              : (&table == &target
                                     ? mayReferToItself(source, table, column, key)
                                     : mayReferTo(table, column.name, keyOf(table), target, key)) &&
                                    joins(column, *keys)))
                    proposal.matches.push_back({table.name, column.name, target.name, key,
                                                isNearlyUnique(column, true),
                                                isNearlyFull(column)});
            }
        }
    }
}

} // namespace understudy
