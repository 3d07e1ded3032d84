#include "core/workflow/linked/join.h"

#include "core/base/error.h"
#include "core/data/person_ids.h"
#include "core/data/spelling.h"
#include "core/workflow/linked/linked_source.h"
#include "core/workflow/sources/preparation.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace understudy {
namespace {

constexpr std::size_t noParent = SIZE_MAX;
constexpr std::size_t severalPeople = SIZE_MAX - 1;

const TextColumn& linkColumn(const Dataset& data, const QString& table, const QString& name) {
    const TextColumn* column = data.columnNamed(name);
    if (column == nullptr)
        throw badInput(
            phrase("The links name the column \"%1\", which the table \"%2\" lacks.", name, table),
            phrase("Its columns are: %1.", data.outline().columns.join(", ")));
    return *column;
}

/// Each row's cell is that of its parent.
TextColumn handedDown(const TextColumn& column, QString name,
                      const std::vector<std::size_t>& parents) {
    TextColumn result{.name = std::move(name), .pool = column.pool, .ends = column.ends};
    result.codes.reserve(parents.size());
    for (const std::size_t parent : parents)
        result.codes.push_back(column.codes[parent]);
    return result;
}

template <class Change>
TextColumn withTexts(const TextColumn& column, Change change) {
    TextColumn result{.name = column.name};
    std::unordered_map<std::string, std::uint32_t> known;
    std::vector<std::uint32_t> codes;
    for (std::size_t code = 0; code < column.distinct(); ++code) {
        const auto [entry, isNew] = known.try_emplace(change(column.text(code)));
        if (isNew)
            entry->second = result.addText(entry->first);
        codes.push_back(entry->second);
    }
    result.codes.reserve(column.codes.size());
    for (const std::uint32_t code : column.codes)
        result.codes.push_back(codes[code]);
    return result;
}

TextColumn asKeys(const TextColumn& column) {
    return withTexts(column, personKey);
}

TextColumn columnOfNumbers(QString name, const std::vector<std::size_t>& numbers) {
    TextColumn column{.name = std::move(name)};
    std::unordered_map<std::size_t, std::uint32_t> codes;
    for (const std::size_t number : numbers) {
        const auto [known, isNew] = codes.try_emplace(number);
        if (isNew)
            known->second = column.addText(std::to_string(number));
        column.codes.push_back(known->second);
    }
    return column;
}

class TableJoin {
public:
    TableJoin(const Source& source, const Links& links, bool prepares)
        : m_links(links), m_prepares(prepares) {
        for (const LinkedTable* table : links.privateTables())
            add(*table, *tableOf(source, table->name).data);
        for (const Part& child : m_parts) {
            if (child.table->name != links.person)
                countChildren(child);
        }
        for (Part& part : m_parts)
            complete(part);
    }

    std::vector<JoinedTable> results() {
        std::vector<JoinedTable> tables;
        for (Part& part : m_parts) {
            part.result.data = std::make_shared<const Dataset>(std::move(part.data));
            tables.push_back(std::move(part.result));
        }
        return tables;
    }

private:
    struct Part {
        const LinkedTable* table = nullptr;
        Dataset data;
        std::vector<std::size_t> parents; ///< For each row; in the people's table, its own index.
        TextColumn people;
        JoinedTable result;
    };

    Part& partOf(const QString& name) {
        return *std::ranges::find(m_parts, name, [](const Part& part) { return part.table->name; });
    }

    /// The rows of the people's table that have a key, each key once.
    static std::vector<std::size_t> distinctPeople(const TextColumn& ids, JoinedTable& result) {
        std::vector<char> seen(ids.distinct());
        std::vector<std::size_t> rows;
        for (std::size_t row = 0; row < ids.codes.size(); ++row) {
            if (ids.cell(row).empty())
                ++result.orphans;
            else if (std::exchange(seen[ids.codes[row]], 1) != 0)
                ++result.repeated;
            else
                rows.push_back(row);
        }
        return rows;
    }

    /// For each text of a foreign key, the first of the parent's rows with that key.
    std::vector<std::size_t> parentsByText(const LinkedTable& table, const TextColumn& foreign) {
        Part& parent = partOf(table.parent);
        const TextColumn& keys = linkColumn(parent.data, table.parent, m_links.joinedColumn(table));
        std::unordered_map<std::string, std::size_t> rows(keys.distinct());
        std::size_t repeated = 0;
        for (std::size_t row = 0; row < parent.data.size; ++row) {
            const auto [first, isNew] = rows.try_emplace(personKey(keys.cell(row)), row);
            if (isNew || first->first.empty() || first->second == severalPeople)
                continue;
            if (parent.people.codes[first->second] == parent.people.codes[row])
                ++repeated;
            else
                first->second = severalPeople;
        }
        parent.result.repeated = std::max(parent.result.repeated, repeated);
        rows.erase(std::string());
        std::vector<std::size_t> parents;
        for (std::size_t code = 0; code < foreign.distinct(); ++code) {
            const auto found = rows.find(personKey(foreign.text(code)));
            parents.push_back(found == rows.end() ? noParent : found->second);
        }
        return parents;
    }

    /// A column that holds an ancestor's key, beside that key for each row of the parent.
    struct Claim {
        TextColumn stated;
        TextColumn joined;
    };
    std::vector<Claim> claimsIn(const Dataset& data, const LinkedTable& table) {
        std::vector<Claim> claims;
        for (const TextColumn& column : data.columns) {
            const QString ancestor = ancestorReferredTo(m_links, table, column.name);
            if (ancestor.isEmpty())
                continue;
            const Part* above = &partOf(table.parent);
            std::vector<std::size_t> rows(above->data.size);
            std::iota(rows.begin(), rows.end(), 0);
            for (; above->table->name != ancestor; above = &partOf(above->table->parent)) {
                for (std::size_t& row : rows)
                    row = above->parents[row];
            }
            const TextColumn& keys = linkColumn(above->data, ancestor, above->table->key);
            claims.push_back({asKeys(column), handedDown(asKeys(keys), {}, rows)});
        }
        return claims;
    }

    /// The rows that have a parent, which goes into `part`.
    std::vector<std::size_t> rowsWithParent(const Dataset& data, Part& part) {
        const LinkedTable& table = *part.table;
        const TextColumn& foreign = linkColumn(data, table.name, table.foreignKey);
        const std::vector<std::size_t> parents = parentsByText(table, foreign);
        const std::vector<Claim> claims = claimsIn(data, table);
        std::vector<char> hasChild(partOf(table.parent).data.size);
        std::vector<std::size_t> rows;
        for (std::size_t row = 0; row < data.size; ++row) {
            const std::size_t parent = parents[foreign.codes[row]];
            if (parent == noParent) {
                ++part.result.orphans;
            } else if (parent == severalPeople) {
                ++part.result.shared;
            } else if (std::ranges::any_of(claims, [&](const Claim& claim) {
                           return !claim.stated.cell(row).empty() &&
                                  claim.stated.cell(row) != claim.joined.cell(parent);
                       })) {
                ++part.result.disputed;
            } else if (std::exchange(hasChild[parent], 1) != 0 && table.isOneToOne()) {
                ++part.result.repeated;
            } else {
                rows.push_back(row);
                part.parents.push_back(parent);
            }
        }
        return rows;
    }

    static void addColumn(Part& part, TextColumn column) {
        if (part.data.columnNamed(column.name) != nullptr)
            throw badInput(
                phrase("The table \"%1\" has a column \"%2\", a name that linking needs.",
                       part.table->name, column.name),
                phrase("Rename that column."));
        part.data.columns.push_back(std::move(column));
    }
    void handDown(const Part& parent, const TextColumn& column, Part& part) const {
        const QString name = parent.result.inherited.contains(column.name)
                                 ? column.name
                                 : inheritedName(parent.table->name, column.name);
        TextColumn cells = handedDown(column, name, part.parents);
        if (parent.data.dialect.decimalMark != part.data.dialect.decimalMark)
            cells = withTexts(cells, [&](std::string_view text) {
                return respelt(text, parent.data.dialect, part.data.dialect);
            });
        addColumn(part, std::move(cells));
        part.result.inherited << name;
    }

    void inherit(Part& part) {
        const Part& parent = partOf(part.table->parent);
        const QStringList keys = keyColumns(m_links, *parent.table, parent.data.outline().columns);
        for (const TextColumn& column : parent.data.columns) {
            const ColumnSpec spec = parent.table->schema.specOf(column.name);
            if (!keys.contains(column.name) && spec.formula.isEmpty() &&
                spec.type != ColumnType::Drop && spec.type != ColumnType::Identifier &&
                spec.type != ColumnType::Text)
                handDown(parent, column, part);
        }
    }

    void prepare(Part& part) const {
        Schema schema = part.table->schema;
        for (const LinkedTable* above = part.table; above->name != m_links.person;) {
            above = &m_links.table(above->parent);
            for (const ColumnSpec& spec : above->schema.columns) {
                const QString name = inheritedName(above->name, spec.name);
                if (!part.result.inherited.contains(name))
                    continue;
                ColumnSpec& own = schema.columns.emplace_back(asGrouped(spec));
                own.name = name;
                own.since.clear();
            }
        }
        const auto all = std::make_shared<const Dataset>(std::move(part.data));
        // The same filter on no records checks it.
        (void)preparedData(std::make_shared<const Dataset>(all->select({})), schema);
        const QString keep = std::exchange(schema.keep, {});
        part.data = *preparedData(all, schema);
        if (keep.isEmpty())
            return;
        const std::vector<char> keeps = recordsWhere(*all, schema, Expression(keep));
        std::vector<std::size_t> rows;
        for (std::size_t row = 0; row < keeps.size(); ++row) {
            if (keeps[row] == 0)
                continue;
            part.parents[rows.size()] = part.parents[row];
            rows.push_back(row);
        }
        part.parents.resize(rows.size());
        part.data = part.data.select(rows);
    }

    void add(const LinkedTable& table, const Dataset& data) {
        for (const QString& name : {table.key, table.order}) {
            if (!name.isEmpty())
                (void)linkColumn(data, table.name, name);
        }
        for (const auto& [name, target] : table.references) {
            if (m_prepares)
                (void)linkColumn(data, table.name, name);
        }
        Part part{.table = &table, .result = {table.name}};
        const bool isTop = table.name == m_links.person;
        const TextColumn ids =
            isTop ? personIds(linkColumn(data, table.name, table.key)) : TextColumn();
        if (isTop)
            part.parents = distinctPeople(ids, part.result);
        part.data = data.select(isTop ? part.parents : rowsWithParent(data, part));
        if (!isTop)
            inherit(part);
        if (m_prepares)
            prepare(part);
        part.people =
            handedDown(isTop ? ids : partOf(table.parent).people, joinedPerson, part.parents);
        m_parts.push_back(std::move(part));
    }

    void countChildren(const Part& child) {
        Part& parent = partOf(child.table->parent);
        std::vector<std::size_t> counts(parent.data.size);
        for (const std::size_t row : child.parents)
            ++counts[row];
        addColumn(parent, columnOfNumbers(childCountName(child.table->name), counts));
    }

    /// These come after the filter, which must not read a row's place in the file.
    void complete(Part& part) {
        const LinkedTable& table = *part.table;
        if (table.name != m_links.person) {
            const Part& parent = partOf(table.parent);
            for (const LinkedTable* sibling : m_links.childrenOf(table.parent)) {
                if (sibling != &table)
                    handDown(parent, *parent.data.columnNamed(childCountName(sibling->name)), part);
            }
            addColumn(part, columnOfNumbers(part.data.parentColumn = joinedParent, part.parents));
        }
        part.data.personColumn = joinedPerson;
        addColumn(part, std::move(part.people));
    }

    const Links& m_links;
    bool m_prepares;
    std::vector<Part> m_parts;
};

} // namespace

QString childCountName(const QString& child) {
    return "(rows in " + child + ')';
}

QString inheritedName(const QString& table, const QString& column) {
    return table + '.' + column;
}

std::string respelt(std::string_view cell, const Dialect& parent, const Dialect& child) {
    std::string text(cell);
    if (parent.decimalMark != child.decimalMark && readNumber(cell, parent.decimalMark)) {
        for (char& c : text)
            c = c == '.' ? ',' : c == ',' ? '.' : c;
    }
    return text;
}

QString ancestorReferredTo(const Links& links, const LinkedTable& table, const QString& column) {
    if (const auto stated = table.references.find(column); stated != table.references.end())
        return links.table(stated->second).isPublic ? QString() : stated->second;
    if (table.name == links.person || column == table.key || column == table.foreignKey)
        return {};
    for (const LinkedTable* above = &links.table(table.parent); above->name != links.person;
         above = &links.table(above->parent)) {
        if (column == above->foreignKey && column.compare("id", Qt::CaseInsensitive) != 0 &&
            links.joinedColumn(*above) == links.table(above->parent).key)
            return above->parent;
    }
    return {};
}

QStringList keyColumns(const Links& links, const LinkedTable& table, const QStringList& columns) {
    QStringList joined{table.key, table.foreignKey};
    for (const LinkedTable* child : links.childrenOf(table.name))
        joined << links.joinedColumn(*child);
    QStringList keys;
    std::ranges::copy_if(columns, std::back_inserter(keys), [&](const QString& name) {
        return joined.contains(name) || !ancestorReferredTo(links, table, name).isEmpty();
    });
    return keys;
}

std::vector<JoinedTable> joinTables(const Source& source, const Links& links) {
    return TableJoin(source, links, true).results();
}

std::vector<JoinedTable> joinPlainTables(const Source& source, const Links& links) {
    return TableJoin(source, links, false).results();
}

Source withPeople(Source source, const Links& links, Dataset people) {
    source.data = std::ranges::find(source.tables, links.person, &Source::name)->data =
        std::make_shared<const Dataset>(std::move(people));
    return source;
}

} // namespace understudy
