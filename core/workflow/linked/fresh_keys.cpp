#include "core/workflow/linked/fresh_keys.h"

#include "core/base/packing.h"
#include "core/data/id_pattern.h"
#include "core/data/rules/rules.h"
#include "core/workflow/linked/join.h"

#include <algorithm>
#include <numeric>

namespace understudy {
namespace {

QStringList namesIn(const Domain& domain) {
    QStringList names;
    for (const Column& column : domain.columns)
        names << column.name;
    return names;
}

class KeyMaker {
public:
    KeyMaker(const Links& links, std::vector<DrawnTable>& tables)
        : m_links(links), m_tables(tables) {}

    void fill(DrawnTable& drawn) {
        const LinkedTable& table = m_links.table(drawn.name);
        for (const QString& name : keyColumns(m_links, table, namesIn(drawn.domain))) {
            const QString ancestor = ancestorReferredTo(m_links, table, name);
            if (name == table.foreignKey)
                copyFrom(table.parent, m_links.joinedColumn(table), drawn, name);
            else if (!ancestor.isEmpty())
                copyFrom(ancestor, m_links.table(ancestor).key, drawn, name);
            else
                makeIds(drawn, name);
        }
    }

    /// A column that only points to children is empty in a row that has none.
    void clearWithoutChildren(DrawnTable& drawn) {
        std::map<QString, std::vector<char>> pointers;
        const LinkedTable& table = m_links.table(drawn.name);
        for (const LinkedTable* child : m_links.childrenOf(drawn.name)) {
            const QString name = m_links.joinedColumn(*child);
            if (name == table.key || name == table.foreignKey || !child->isOneToOne())
                continue;
            pointers[name].resize(drawn.records.size);
            for (const std::size_t parent : named(child->name).records.people)
                pointers[name][parent] = 1;
        }
        for (const auto& [name, hasChild] : pointers) {
            std::vector<double>& cells = drawn.records.columns[indexIn(drawn, name)];
            for (std::size_t row = 0; row < cells.size(); ++row)
                cells[row] = hasChild[row] != 0 ? cells[row] : std::nan("");
        }
    }

private:
    DrawnTable& named(const QString& name) {
        return *std::ranges::find(m_tables, name, &DrawnTable::name);
    }
    static std::size_t indexIn(const DrawnTable& drawn, const QString& name) {
        const std::size_t index = indexOf(drawn.domain.columns, name);
        requireSound(index < drawn.domain.columns.size());
        return index;
    }

    void makeIds(DrawnTable& drawn, const QString& name) {
        const std::size_t index = indexIn(drawn, name);
        Column& column = drawn.domain.columns[index];
        const FreshIds ids(column);
        if (!ids.suffice(drawn.records.size))
            throw badInput(
                phrase("The pattern \"%1\" gives \"%2\" only %3 different ids, which is too "
                       "few for %4 rows.",
                       column.pattern, name, ids.size(), drawn.records.size),
                phrase("Draw fewer people."));
        // Each key of text has ids of its own, so that a join on the wrong column finds nothing.
        const QString prefix = column.perPerson || !column.pattern.isEmpty()
                                   ? QString()
                                   : QString("SYN%1-").arg(++m_keys);
        const bool isNumbered =
            column.pattern.isEmpty() && drawn.domain.dialect.forms.value(name).holdsNumbers();
        column = {.name = name};
        for (std::size_t row = 0; row < drawn.records.size; ++row) {
            const QString id = QString::fromStdString(ids(row));
            column.values << (isNumbered         ? QString::number(row + 1)
                              : prefix.isEmpty() ? id
                                                 : prefix + id.mid(3));
        }
        drawn.records.columns[index].resize(drawn.records.size);
        std::iota(drawn.records.columns[index].begin(), drawn.records.columns[index].end(), 0);
    }

    void copyFrom(const QString& ancestor, const QString& key, DrawnTable& drawn,
                  const QString& name) {
        std::vector<std::size_t> rows = drawn.records.people;
        for (QString above = m_links.table(drawn.name).parent; above != ancestor;
             above = m_links.table(above).parent) {
            const std::vector<std::size_t>& parents = named(above).records.people;
            for (std::size_t& row : rows)
                row = parents[row];
        }
        const DrawnTable& source = named(ancestor);
        const std::size_t from = indexIn(source, key);
        const std::size_t index = indexIn(drawn, name);
        drawn.domain.columns[index] = {.name = name, .values = source.domain.columns[from].values};
        for (const std::size_t row : rows)
            drawn.records.columns[index].push_back(source.records.columns[from][row]);
    }

    const Links& m_links;
    std::vector<DrawnTable>& m_tables;
    int m_keys = 0;
};

} // namespace

Domain exportedDomain(const Links& links, const LinkedTable& table, Domain joined) {
    const QStringList keys = keyColumns(links, table, namesIn(joined));
    QStringList added{joinedPerson, joinedParent};
    for (const LinkedTable* child : links.childrenOf(table.name))
        added << childCountName(child->name);
    for (Column& column : joined.columns) {
        if (column.inherited || added.contains(column.name))
            column = {.name = column.name, .type = ColumnType::Drop};
        else if (keys.contains(column.name))
            column = {.name = column.name,
                      .type = ColumnType::Identifier,
                      .nullable = false,
                      .pattern = table.schema.specOf(column.name).pattern.value_or(QString()),
                      .perPerson = table.name == links.person && column.name == table.key};
        column.formula = column.lookedUpFrom = QString();
        column.gap.reset();
    }
    joined.rules.clear();
    return joined;
}

void addFreshKeys(const Links& links, std::vector<DrawnTable>& tables) {
    KeyMaker maker(links, tables);
    for (DrawnTable& table : tables)
        maker.fill(table);
    for (DrawnTable& table : tables) {
        maker.clearWithoutChildren(table);
        for (std::size_t index = 0; index < table.domain.columns.size(); ++index) {
            if (!table.domain.columns[index].isModelled())
                table.records.columns[index] = {};
        }
    }
}

std::vector<NamedStream::ForeignKey> foreignKeysOf(const Links& links, const LinkedTable& table,
                                                   const Domain& exported) {
    std::vector<NamedStream::ForeignKey> keys;
    if (table.isPublic)
        return keys;
    if (!table.parent.isEmpty() && links.joinedColumn(table) == links.table(table.parent).key)
        keys.push_back({table.foreignKey, table.parent, links.joinedColumn(table)});
    for (const LinkedTable* child : links.childrenOf(table.name)) {
        if (links.joinedColumn(*child) != table.key && child->isOneToOne())
            keys.push_back({links.joinedColumn(*child), child->name, child->key});
    }
    for (const Column& column : exported.columns) {
        const auto stated = table.references.find(column.name);
        const QString target = stated != table.references.end()
                                   ? stated->second
                                   : ancestorReferredTo(links, table, column.name);
        if (!target.isEmpty() && column.type != ColumnType::Drop && column.name != table.foreignKey)
            keys.push_back({column.name, target, links.table(target).key});
    }
    return keys;
}

} // namespace understudy
